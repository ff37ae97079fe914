"""All that the page and `board.plots` ask of a task, each thing computed once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import ClassVar

from harness.base.blame import FamilyFault
from harness.data.dataset import Dataset
from harness.errors import RunError
from harness.present.report import tree
from harness.present.report.blocks import Block, Branch, Charts, Foldout, Section, Table, Text
from harness.present.report.charts import Chart
from harness.present.report.refit import Refit
from harness.present.report.reliance import Reliance
from harness.present.report.wording import counted, for_others, listed, quote, sentences
from harness.store.scored import ScoredFold, scored_folds
from harness.store.stored import StoredRun
from harness.tasks.truth import Truth

type Drawing = Callable[[], Chart | None]


class Examiner(ABC):
    reliance_type: ClassVar[type[Reliance]]
    outcomes_type: ClassVar[type[tree.Outcomes]]

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.reliance = cache(lambda family: self.reliance_type(Refit(run, family)))

    @abstractmethod
    def question(self) -> str:
        """What is predicted, for someone who has not seen the data."""

    @abstractmethod
    def predicted(self) -> str:
        """The same, for a paper."""

    @abstractmethod
    def finishing(self) -> list[str]:
        """For a paper: what was done to the target or to the models' outputs."""

    @abstractmethod
    def from_predictions(self, family: str, dataset: Dataset | None) -> list[Section]:
        """The sections that every row of the leaderboard gets."""

    def metric_name(self) -> str:
        metric = self.run.metric
        options = listed(f"{n} = {getattr(self.run.settings, n):g}" for n in metric.options)
        return f"{metric.name} ({options})" if options else metric.name

    def on_metric(self) -> list[str]:
        """What else a reader needs to understand a score."""
        return []

    def warning(self, family: str) -> str:
        """A fault that its score hides."""
        return ""

    def _maps(self, family: str) -> list[Drawing]:
        return []

    @cached_property
    def folds(self) -> list[ScoredFold]:
        """Those of the first repeat, in which a row is scored once."""
        return [fold for fold in scored_folds(self.run) if fold.repeat == 0]

    @cached_property
    def truth(self) -> Truth:
        return Truth.joined([fold.truth for fold in self.folds])

    @property
    def has_scored_every_row(self) -> bool:
        """If not, as under a hold-out split, the scored rows do not describe the table."""
        return bool(self.run.ranked) and len(self.truth) == self.run.metadata["rows"]

    @property
    def _scored_rows(self) -> str:
        which = " of the first repeat" if self.run.settings.repeats > 1 else ""
        return f"the {counted(len(self.truth), 'scored row')}{which}"

    def _errors(self, summary: str, charts: Charts, title: str, worst: Table | None) -> Section:
        weight = self.run.target.weight
        words = sentences(
            summary,
            "Each was predicted by a model that was neither tuned nor trained on it.",
            f"The figures weigh each row by {quote(weight.column)}." if weight else "",
        )
        blocks: list[Block] = [Text(words), charts]
        if worst:
            note = Text("Rows are counted from 0, without the header.", "note")
            blocks.append(Foldout(title, [worst, note]))
        return Section("Where it goes wrong", blocks)

    def from_refit(self, family: str) -> Section | None:
        """What takes the training data and some fits, and so is shown for the leader alone."""
        blocks = available(
            lambda: self.reliance(family).columns(),
            lambda: self.reliance(family).words(),
            *self._maps(family),
        )
        return Section("What it relies on", blocks) if blocks else None

    @cached_property
    def tree(self) -> tuple[str, Branch] | None:
        return tree.tuned_tree(self.run, self.outcomes_type)

    def tree_section(self) -> Section | None:
        if self.tree is None:
            return None
        family, root = self.tree
        note = (
            f"The final recipe of {family}, fitted on {root.condition}. Each line shows the rows "
            f"that meet its condition and those above it, and {self.outcomes_type.meaning}"
            f"{', by weight' if self.run.target.weight else ''}."
        )
        blocks: list[Block] = [Text(note, "note"), tree.top_of(root)]
        if root.depth > tree.TOP:
            blocks.append(Foldout(f"The same tree, to a depth of {root.depth}", [root]))
        return Section(tree.TITLE, blocks)


def available(*drawings: Drawing) -> list[Block]:
    """The charts that can be drawn with the code at hand, and why the others cannot."""
    charts, errors = [], []
    for draw in drawings:
        try:
            charts.append(draw())
        except (RunError, FamilyFault) as error:
            errors.append(error)
    shown = Charts.of(charts)
    notes = left_out("Some figures are", errors)
    return [shown, *notes] if shown.charts else [*notes]


def left_out(what: str, errors: Iterable[Exception]) -> list[Text]:
    reasons = dict.fromkeys(for_others(str(error)) for error in errors)
    return [Text(f"{what} left out. {reason}", "note") for reason in reasons]
