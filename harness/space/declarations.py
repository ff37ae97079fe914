"""Families and stages: the two things that a search-space file can declare."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from typing import Any, Literal, get_args

from sklearn.base import RegressorMixin

from harness.base.arrays import Ints, Matrix
from harness.base.calls import Constructor
from harness.base.versions import packages_of
from harness.config.options import TaskName
from harness.errors import SettingsError, unknown
from harness.space.nodes import ByTask, Step, Test, When, branches
from harness.sweeps.data import Memo

Slot = Literal["numeric", "coded", "categorical", "text", "features", "rows", "target"]
type Params = Mapping[str, Any]
# Takes an unfitted step, all rows of its block (a Series of texts, or an array), the training
# rows' positions and a memo.
type StepShortcut = Callable[[Any, Matrix, Ints, Memo], Callable[[Ints], Matrix] | None]

USUAL_STAGES = ("impute", "encode", "encode_numbers", "scale", "select", "resample", "target")


def always(_: object) -> bool:
    return True


@dataclass(frozen=True)
class Option:
    """One way to do a stage: a Step, a list of them, or None for nothing.

    `when` says where the default search offers it; a study can ask for it anywhere. `needs` says
    where it is possible and safe at all. `excludes` names options of earlier stages that it
    cannot follow, as "stage.option".
    """

    steps: object
    _: KW_ONLY
    when: Test = always
    needs: Test = always
    excludes: Sequence[str] = ()


@dataclass(frozen=True)
class Stage:
    """A preprocessing slot and its options.

    `on` is what it works on: one kind of column, all `features` side by side, the training `rows`
    of a classifier, or a regressor's `target`.
    Stages on the same thing run by rising `order`. `default` lists the options searched unless a
    family or a study says otherwise. `families` adds the stage to families that do not name it.
    `first` lists changes for the opening trials to try. With `frame`, its steps get a data frame
    with names and categories. `shortcuts` gives a faster way to search with a step that
    comes first on its columns.
    """

    on: Slot
    options: Mapping[str, object]
    _: KW_ONLY
    order: int = 50
    default: Sequence[str] | None = None
    families: Sequence[str] | Literal["all"] = ()
    first: Sequence[Params] = ()
    frame: bool = False
    shortcuts: Mapping[Constructor, StepShortcut] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.on not in get_args(Slot):
            raise SettingsError(unknown("slot", self.on, get_args(Slot)))
        for name in self.default or ():
            if name not in self.options:
                raise SettingsError(unknown("default option", name, self.options))

    def option(self, name: str) -> Option:
        declared = self.options[name]
        return declared if isinstance(declared, Option) else Option(declared)


@dataclass(frozen=True)
class Family:
    """A kind of model and its open parameters.

    `estimator` is a class, an estimator object, or a `When` or `ByTask` between classes or Steps.
    `options` replaces a stage's default options. `first` lists the opening trials, each as changes
    to the best trial so far, or is a `When` between such lists. `cheap` maps parameters to the
    changes that make a rougher, faster fit for comparing trials. `skip` returns the reason why the
    family does not suit the data, if it does not, and `why_not_on` the same for a device.
    `docs/studies.md` describes the others.
    """

    estimator: object
    params: Params = field(default_factory=dict)
    stages: Sequence[str] = USUAL_STAGES
    _: KW_ONLY
    options: Mapping[str, object] = field(default_factory=dict)
    first: Sequence[Params] | When | None = None
    cheap: Callable[[Params], Params] | None = None
    sparse: bool = False
    frame: bool = False
    integer_labels: bool = False
    untuned_keeps: Sequence[str] = ()
    pace: Literal["quick", "slow"] | None = None
    skip: Test | None = None
    is_one_tree: bool = False
    why_not_on: Callable[[str], str | None] | None = None
    when_named: bool = False
    keywords: Callable[[], Collection[str]] | None = None
    one_sided: Sequence[str] = ()
    raw: bool | None = None
    # Set when an estimator object is turned into Steps.
    as_given: bool = False
    only_for: TaskName | None = None

    @property
    def model(self) -> Step | When:
        return _with_params(self.estimator, self.params)

    @property
    def tasks(self) -> tuple[TaskName, ...]:
        if self.only_for:
            return (self.only_for,)
        nodes = [node for name, node in branches(self.estimator, "") if not name]
        if any(isinstance(node, ByTask) for node in nodes):
            return get_args(TaskName)
        classes = (node.constructor if isinstance(node, Step) else node for node in nodes)
        is_regressor = any(isinstance(c, type) and issubclass(c, RegressorMixin) for c in classes)
        return ("regression",) if is_regressor else ("classification",)

    @property
    def absent_library(self) -> str | None:
        """One that its model is named from by path, and that is not installed."""
        steps = (node for _, node in branches(self.model, "") if isinstance(node, Step))
        paths = (step.constructor for step in steps if isinstance(step.constructor, str))
        return next((name for name in sorted(packages_of(paths)) if not find_spec(name)), None)


def _with_params(node: object, params: Params) -> Step | When:
    if isinstance(node, When):
        return When(node.test, *(_with_params(n, params) for n in (node.value, node.otherwise)))
    if isinstance(node, Step):
        return Step(node.constructor, **{**params, **node.params})
    if not (callable(node) or isinstance(node, str)):
        raise SettingsError(f"A Family takes an estimator or its class, not {node!r}.")
    return Step(node, **params)
