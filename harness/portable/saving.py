"""Pickle a script's model so that any Python with the same libraries loads it.

`pickle` would name the script's helpers, which the loading process lacks, and `cloudpickle` would
store their bytecode, which crashes other Pythons. These store the script's text.
"""

import pickle
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any


class SourcePickler(pickle.Pickler):
    """Stores this file's code as text, so that the model loads without it, on any Python."""

    def reducer_override(self, value: object) -> Any:
        if value is self:  # it unpickles as the names that this file defines
            names = {"__name__": "exported", "__source__": Path(__file__).read_text("utf-8")}
            return eval, ("exec(__source__) or globals()", names)
        is_ours = callable(value) and getattr(value, "__module__", None) == __name__
        name = getattr(value, "__qualname__", "<")
        return (eval, (name, self)) if is_ours and "<" not in name else NotImplemented


def code_named(name: str, within: CodeType) -> Iterator[CodeType]:
    if within.co_qualname == name:
        yield within
    for constant in within.co_consts:
        if isinstance(constant, CodeType):
            yield from code_named(name, constant)


def inner_function(
    script: dict[str, str], name: str, place: int, cells: list[object]
) -> FunctionType:
    code = list(code_named(name, compile(script["__source__"], "exported", "exec")))[place]
    return FunctionType(code, script, closure=tuple(map(CellType, cells)))


class ClosurePickler(SourcePickler):
    """Also stores lambdas and inner functions, by their place in the text."""

    def reducer_override(self, value: object) -> Any:
        is_ours = isinstance(value, FunctionType) and value.__globals__ is globals()
        if not (isinstance(value, FunctionType) and is_ours and "<" in value.__code__.co_qualname):
            return super().reducer_override(value)
        name, whole = value.__code__.co_qualname, compile(Path(__file__).read_bytes(), "", "exec")
        place = list(code_named(name, whole)).index(value.__code__)
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = {"__defaults__": value.__defaults__, "__kwdefaults__": value.__kwdefaults__}
        return inner_function, (self, name, place, cells), (vars(value), defaults)
