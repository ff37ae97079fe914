"""Options that are Python objects. A run stores their names, never the objects."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.errors import SettingsError


@dataclass(frozen=True)
class Brought:
    """`form` is how the features came: as a frame, an array or a sparse matrix."""

    families: dict[str, Any] = field(default_factory=dict)
    metric: Any = None
    sampler: Any = None
    test: Any = None
    form: str = "frame"
    index: Any = None  # of the caller's frame

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[dict[str, Any], Brought]:
        """The plain options, and the objects among them."""
        plain, families = dict(options), dict[str, Any]()
        objects = {
            name: plain.pop(name)
            for name in ("metric", "sampler", "test")
            if not isinstance(plain.get(name, ""), str | os.PathLike)
        }
        if "sampler" in objects:
            plain["sampler"] = type(objects["sampler"]).__name__
        if "families" in plain:
            plain["families"], families = _named(plain["families"])
        return plain, cls(families, **objects)


def _named(given: Any) -> tuple[list[str], dict[str, Any]]:
    is_one = hasattr(given, "fit") or (isinstance(given, tuple) and _is_pair(given))
    if isinstance(given, Mapping):
        given = list(given.items())
    elif is_one or isinstance(given, str) or not hasattr(given, "__iter__"):
        given = [given]
    names, objects = [], {}
    for each in given:
        if isinstance(each, str):
            names.append(each)
            continue
        if not _is_pair(each):
            raise SettingsError(
                f'A {type(each).__name__} among the families needs a name: [("mine", model)].'
            )
        name, model = each
        if not name.strip() or name != name.strip() or "," in name or name in objects:
            raise SettingsError(f"Each family needs a name of its own, with no comma: {name!r}.")
        names.append(name)
        objects[name] = model
    if twice := [name for name in objects if names.count(name) > 1]:
        raise SettingsError(f"Two families are called {twice[0]!r}. Give yours another name.")
    return names, objects


def _is_pair(given: object) -> bool:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        return False
    return isinstance(given[0], str) and not isinstance(given[1], str | tuple | list)
