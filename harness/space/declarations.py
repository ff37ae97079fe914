"""Families and stages: the two things that a search-space file can declare."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from harness.errors import SettingsError, unknown
from harness.space.nodes import Step, Test, When

Slot = Literal["numeric", "categorical", "text", "features", "rows"]
Params = Mapping[str, Any]


def always(_: object) -> bool:
    return True


@dataclass(frozen=True)
class Option:
    """One way to do a stage: a Step, a list of them, or None for nothing.

    `when` says where the default search offers it; a study can ask for it anywhere. `needs` says
    where it is possible and safe at all. `excludes` names options of earlier stages that it
    cannot follow, as "stage.option".
    """

    steps: Any
    _: KW_ONLY
    when: Test = always
    needs: Test = always
    excludes: Sequence[str] = ()


@dataclass(frozen=True)
class Stage:
    """A preprocessing slot and its options.

    `on` is what it works on: one kind of column, all `features` side by side, or training `rows`.
    Stages on the same thing run by rising `order`. `default` lists the options searched unless a
    family or a study says otherwise. `families` adds the stage to families that do not name it.
    `first` lists changes for the opening trials to try.
    """

    on: Slot
    options: Mapping[str, Any]
    _: KW_ONLY
    order: int = 50
    default: Sequence[str] | None = None
    families: Sequence[str] | Literal["all"] = ()
    first: Sequence[Params] = ()
    internals: Sequence[str] = ()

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

    `estimator` is a classifier class, or a `When` between Steps. `options` replaces a stage's
    default options. `first` lists the opening trials, each as changes to the best trial so far.
    `cheap` maps parameters to the changes that make a rougher, faster fit for comparing trials.
    `skip` returns the reason why the family does not suit the data, if it does not.
    """

    estimator: Any
    params: Params = field(default_factory=dict)
    stages: Sequence[str] = ("impute", "encode", "scale", "select", "resample")
    _: KW_ONLY
    options: Mapping[str, Any] = field(default_factory=dict)
    first: Sequence[Params] | None = None
    cheap: Callable[[Params], Params] | None = None
    sparse: bool = False
    integer_labels: bool = False
    skip: Test | None = None
    internals: Sequence[str] = ()
    is_one_tree: bool = False
    why_not_on: Callable[[str], str | None] | None = None

    @property
    def model(self) -> Step | When:
        return _with_params(self.estimator, self.params)


def _with_params(node: Any, params: Params) -> Step | When:
    if isinstance(node, When):
        return When(node.test, *(_with_params(n, params) for n in (node.value, node.otherwise)))
    if isinstance(node, Step):
        return Step(node.constructor, **{**params, **node.params})
    if not callable(node):
        raise SettingsError(f"A Family takes a classifier class, not the instance {node!r}.")
    return Step(node, **params)
