"""Turn a study's `space` table into nodes that replace declared ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from harness.base.calls import Constructor, Plain, imported
from harness.base.deferred import parameters_of
from harness.errors import SettingsError, unknown
from harness.space.catalog import EVERY_FAMILY, Catalog
from harness.space.instances import Written
from harness.space.nodes import Choice, Float, Int, Range, Step, Sweep, child, label_of
from harness.tasks.estimators import CLASS_WEIGHTS

MOST_SWEPT = 32  # values of a range


@cache
def parameters(constructor: Constructor | str) -> dict[str, object]:
    """A constructor's parameters and their defaults, with those that it passes up in **kwargs."""
    if isinstance(constructor, str):
        try:
            constructor = imported(constructor)
        except Exception:  # the trials that use it will fail, and say why
            return {}
    found: dict[str, object] = {}
    for owner in getattr(constructor, "__mro__", [constructor]):
        if owner is object:
            break
        if owner is not constructor and "__init__" not in vars(owner):  # a mixin
            continue
        listed = parameters_of(owner)
        found = {p.name: p.default for p in listed if p.kind is not p.VAR_KEYWORD} | found
        if all(p.kind is not p.VAR_KEYWORD for p in listed):
            break
    return found


def settable(step: Step) -> dict[str, object]:
    """Its parameters or, if it stands for an estimator object, that object's."""
    written = step.params.get("estimator")
    if isinstance(written, Written):
        return dict.fromkeys(written.estimator.get_params(), "as given")
    return parameters(step.constructor)


def parameter_names(catalog: Catalog, family: str) -> set[str]:
    """Every name that a study may set for a family."""
    names = set(catalog.stages_of(family))
    for name, node in catalog.nodes_of(family):
        if isinstance(node, Step):
            names.update(child(name, p) for p in (*settable(node), *node.params))
    keywords = catalog.families[family].keywords
    return names | set(keywords() if keywords else ())


def flattened(table: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        is_value = re.search(CLASS_WEIGHTS, key)
        if isinstance(value, Mapping) and not (is_value or {"low", "high"} & set(value)):
            flat |= flattened(value, child(prefix, key))
        else:
            flat[child(prefix, key)] = value
    return flat


def overrides_by_family(
    space: Mapping[str, Mapping[str, object]], catalog: Catalog
) -> dict[str, dict[str, object]]:
    """Check every name, and give each family the settings that apply to it."""
    if not space:
        return {family: {} for family in catalog.families}
    tables = [EVERY_FAMILY, *catalog.families, *catalog.broken, *catalog.left_out]
    for name in space:
        if name not in tables:
            raise SettingsError(unknown("family in space", name, tables))
    names = {family: parameter_names(catalog, family) for family in catalog.families}
    shared = flattened(space.get(EVERY_FAMILY, {}))
    anywhere = sorted(set(catalog.stages).union(*names.values()))
    for name in shared:
        if name not in anywhere:
            raise SettingsError(unknown("parameter", name, anywhere))
    found = {}
    for family, valid in names.items():
        own = flattened(space.get(family, {}))
        for name in own:
            if name not in valid:
                raise SettingsError(unknown(f"{family} parameter", name, sorted(valid)))
        found[family] = {name: value for name, value in shared.items() if name in valid} | own
        _check_values(found[family], catalog)
    return found


def _check_values(overrides: Mapping[str, object], catalog: Catalog) -> None:
    for name, given in overrides.items():
        node = replacement(name, given, None)
        if name in catalog.stages:
            options = catalog.stages[name].options
            for option in node.values if isinstance(node, Choice) else [given]:
                if not isinstance(option, str) or option not in options:
                    raise SettingsError(unknown(f"option of {name}", option, options))


def _plain(value: object, declared: object) -> object:
    if isinstance(declared, Choice):  # a step or function is asked for by its name
        for each in declared.values:
            if isinstance(value, str) and label_of(each) == value:
                return each
    if isinstance(value, list | tuple):
        return tuple(value)
    return None if isinstance(value, str) and value == "None" else value  # TOML has no null


def replacement(name: str, given: object, declared: object, is_exhaustive: bool = False) -> Range:
    """A value fixes a parameter, a list gives its choices, and low and high give its range."""
    if isinstance(given, Mapping) and not re.search(CLASS_WEIGHTS, name):
        node = _range(name, given, declared)
        if is_exhaustive or not isinstance(declared, Sweep):
            return node
        given = _swept_values(node)
    if not isinstance(given, list):
        return Choice(_plain(given, declared))
    if not given:
        raise SettingsError(f"The list of values for {name!r} is empty.")
    values = [_plain(value, declared) for value in given]
    if not isinstance(declared, Sweep):
        return Choice(*values)
    return Sweep(*_in_order_of(declared, values), via=declared.via)


def _swept_values(node: Float) -> list[Plain]:
    if not isinstance(node, Int):
        return list(node.spread(MOST_SWEPT))
    if node.high - node.low < MOST_SWEPT:
        return list(range(int(node.low), int(node.high) + 1))
    return list(replace(node, log=node.low > 0).spread(MOST_SWEPT))  # counts matter by their ratio


def _in_order_of(declared: Sweep, values: list[object]) -> Sequence[object]:
    """A sweep walks in one direction."""
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(numbers) < len(values):
        return values
    usual = [value for value in declared.values if isinstance(value, int | float)]
    return sorted(numbers, reverse=len(usual) > 1 and usual[0] > usual[-1])


def _range(name: str, given: Mapping[str, object], declared: object) -> Float:
    for key in given:
        if key not in ("low", "high", "log"):
            raise SettingsError(f"In {name!r}: {unknown('key', key, ['low', 'high', 'log'])}")
    low, high = given.get("low"), given.get("high")
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        raise SettingsError(f"The range of {name!r} needs a number for both low and high.")
    is_real = isinstance(getattr(declared, "default", declared), float)
    kind = Int if isinstance(low, int) and isinstance(high, int) and not is_real else Float
    return kind(low, high, bool(given.get("log")))
