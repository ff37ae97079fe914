"""Put some runs on one self-contained page."""

import base64
import gzip
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from threadpoolctl import threadpool_limits

from harness.data.dataset import Dataset
from harness.errors import RunError
from harness.present.report import methods, several, spaces
from harness.present.report.blocks import Section, Table
from harness.present.report.choose import examiner_for
from harness.present.report.family import panel
from harness.present.report.overview import Overview, overview
from harness.present.report.wording import for_others
from harness.store.stored import StoredRun

MOST_BYTES = 10_000_000


def _breakable(name: str) -> Markup:
    """Lets a name such as gradient_boosting wrap in a narrow column."""
    return escape(name).replace("_", Markup("_<wbr>"))


def _packed(panels: Sequence[str]) -> str:
    """Panels are much alike, so they shrink well together. page.js unpacks them."""
    return base64.b64encode(gzip.compress("".join(panels).encode(), mtime=0)).decode()


TEMPLATES = Environment(
    loader=PackageLoader("harness.present.report", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"breakable": _breakable, "packed": _packed}
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


@dataclass(frozen=True)
class View:
    """One run's part of the page. `panels` is HTML, one for each of the `families`."""

    name: str
    overview: Overview
    warning: str
    families: list[str]
    panels: list[Markup]
    absent: str
    tree: Section | None
    methods: list[str]
    spaces: Table


def _view(name: str, run: StoredRun, margin: float) -> View:
    examiner, families = examiner_for(run), list(run.table["family"])
    dataset, absent = _training_data(run)
    template, tree = TEMPLATES.get_template("panel.html"), None
    panels = [
        Markup(template.render(panel=panel(run, examiner, family, dataset), place=place))
        for place, family in enumerate(families)
    ]
    with suppress(RunError):  # its panel says that its declaration is missing
        tree = examiner.tree_section() if dataset else None
    return View(
        name=name,
        overview=overview(run, examiner, margin),
        warning=examiner.warning(run.ranked[0]) if run.ranked else "",
        families=families,
        panels=panels,
        absent=absent,
        tree=tree,
        methods=methods.paragraphs(run, examiner),
        spaces=spaces.every_space(run),
    )


def _training_data(run: StoredRun) -> tuple[Dataset | None, str]:
    """The data, or why it cannot be had."""
    try:
        return run.origin.dataset, ""
    except RunError as error:
        return None, for_others(str(error))


def _by_name(runs: Sequence[StoredRun]) -> dict[str, StoredRun]:
    """Runs of one dataset are told apart by their folders, which are named by time."""
    names = [run.name for run in runs]
    return {
        run.name if names.count(run.name) == 1 else f"{run.name} ({run.folder.name})": run
        for run in runs
    }


def _ever_smaller(views: list[View], front: several.Front | None) -> Iterator[bytes]:
    """The page with each leader's panel in plain HTML; then all packed; then leaders alone."""
    for plain, kept in ((1, None), (0, None), (0, 1)):
        page = TEMPLATES.get_template("page.html")
        yield page.render(views=views, front=front, plain=plain, kept=kept).encode()


def write_page(runs: Sequence[StoredRun], path: Path, margin: float) -> Path:
    named = _by_name(runs)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        views = [_view(name, run, margin) for name, run in named.items()]
    front = several.front(named, margin) if len(named) > 1 else None
    for page in _ever_smaller(views, front):
        if len(page) < MOST_BYTES:
            path.write_bytes(page)
            return path
    raise RunError(
        f"A page of these {len(named)} runs would be over {MOST_BYTES / 1e6:g} MB. "
        "Report on fewer at a time; `harness compare` ranks any number."
    )
