"""Turn a study's `space` table into nodes that replace declared ones."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from harness.errors import SettingsError, unknown
from harness.space.catalog import Catalog
from harness.space.nodes import Choice, Float, Int, Step, Sweep, child, label_of

EVERY_FAMILY = "all"


@cache
def parameters(constructor: Any) -> dict[str, Any]:
    """A constructor's parameters and their defaults, with those that it passes up in **kwargs."""
    found: dict[str, Any] = {}
    for owner in getattr(constructor, "__mro__", [constructor]):
        if owner is object:
            break
        listed = inspect.signature(owner).parameters.values()
        found = {p.name: p.default for p in listed if p.kind is not p.VAR_KEYWORD} | found
        if all(p.kind is not p.VAR_KEYWORD for p in listed):
            break
    return found


def parameter_names(catalog: Catalog, family: str) -> set[str]:
    """Every name that a study may set for a family."""
    names = set(catalog.stages_of(family))
    for name, node in catalog.nodes_of(family):
        if isinstance(node, Step):
            names.update(child(name, p) for p in (*parameters(node.constructor), *node.params))
    return names


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and not {"low", "high"} & set(value):
            flat |= _flattened(value, child(prefix, key))
        else:
            flat[child(prefix, key)] = value
    return flat


def overrides_by_family(
    space: Mapping[str, Mapping[str, Any]], catalog: Catalog
) -> dict[str, dict[str, Any]]:
    """Check every name, and give each family the settings that apply to it."""
    tables = [EVERY_FAMILY, *catalog.families, *catalog.broken, *catalog.left_out]
    for name in space:
        if name not in tables:
            raise SettingsError(unknown("family in space", name, tables))
    names = {family: parameter_names(catalog, family) for family in catalog.families}
    shared = _flattened(space.get(EVERY_FAMILY, {}))
    anywhere = sorted(set(catalog.stages).union(*names.values()))
    for name in shared:
        if name not in anywhere:
            raise SettingsError(unknown("parameter", name, anywhere))
    found = {}
    for family, valid in names.items():
        own = _flattened(space.get(family, {}))
        for name in own:
            if name not in valid:
                raise SettingsError(unknown(f"{family} parameter", name, sorted(valid)))
        found[family] = {name: value for name, value in shared.items() if name in valid} | own
        _check_values(found[family], catalog)
    return found


def _check_values(overrides: Mapping[str, Any], catalog: Catalog) -> None:
    for name, given in overrides.items():
        node = replacement(name, given, None)
        if name in catalog.stages:
            options = catalog.stages[name].options
            for option in node.values if isinstance(node, Choice) else [given]:
                if not isinstance(option, str) or option not in options:
                    raise SettingsError(unknown(f"option of {name}", option, options))


def _plain(value: Any, declared: Any) -> Any:
    if isinstance(declared, Choice):  # a step or function is asked for by its name
        for each in declared.values:
            if isinstance(value, str) and label_of(each) == value:
                return each
    if isinstance(value, list | tuple):
        return tuple(value)
    return None if isinstance(value, str) and value == "None" else value  # TOML has no null


def replacement(name: str, given: Any, declared: Any) -> Any:
    """A value fixes a parameter, a list gives its choices, and low and high give its range."""
    if isinstance(given, Mapping):
        node = _range(name, given, declared)
        given = node.grid() if isinstance(declared, Sweep) else None
        if given is None:
            return node
    if not isinstance(given, list | range):
        return Choice(_plain(given, declared))
    if not given:
        raise SettingsError(f"The list of values for {name!r} is empty.")
    values = [_plain(value, declared) for value in given]
    if not isinstance(declared, Sweep):
        return Choice(*values)
    if all(isinstance(value, int | float) for value in values):  # sweeps walk in one direction
        first, last = declared.values[0], declared.values[-1]
        values.sort(reverse=last is not None and first > last)
    return Sweep(*values, via=declared.via, patience=declared.patience)


def _range(name: str, given: Mapping[str, Any], declared: Any) -> Float:
    for key in given:
        if key not in ("low", "high", "log"):
            raise SettingsError(f"In {name!r}: {unknown('key', key, ['low', 'high', 'log'])}")
    low, high = given.get("low"), given.get("high")
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        raise SettingsError(f"The range of {name!r} needs a number for both low and high.")
    is_real = isinstance(getattr(declared, "default", declared), float)
    kind = Int if isinstance(low, int) and isinstance(high, int) and not is_real else Float
    return kind(low, high, bool(given.get("log")))
