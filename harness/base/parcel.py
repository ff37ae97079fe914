"""An object that a user handed over in Python: sent by value, and known by its content."""

import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from harness.base.calls import DECLARED_PREFIX, Constructor, path_of
from harness.base.deferred import CodePickler
from harness.base.digest import digest
from harness.base.imports import is_loose, is_versioned
from harness.errors import SettingsError


class Parcel:
    """`what` names it in a message.

    The user's own modules count and travel as this process holds them, which may not be as their
    files read: after an edit without a reload, or a change to one of their variables.
    """

    def __init__(self, value: Any, what: str) -> None:
        self.value, self.what = value, what

    def load(self) -> Any:
        return self.value

    def __reduce__(self) -> tuple[object, ...]:
        return _opened, (by_value(self.value, self.packages), self.what)

    @property
    def key(self) -> str:
        return self._reading[0]

    @property
    def packages(self) -> set[str]:
        """Those that it refers to, and so needs wherever it goes."""
        return self._reading[1]

    @cached_property
    def _reading(self) -> tuple[str, set[str]]:
        packages: set[str] = set()
        while True:  # one module of the user's may lead to another
            key, found = self._read(packages)
            is_complete = not any(map(is_loose, found - packages))
            packages |= found
            if is_complete:
                return key, packages

    def _read(self, packages: set[str]) -> tuple[str, set[str]]:
        try:
            by_value(self.value, packages)  # the first pickle of a class adds to its attributes
            reader = _Fingerprinter(content := io.BytesIO())
            with _carrying(filter(is_loose, packages)):
                reader.dump(self.value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise SettingsError(
                f"{self.what} cannot be sent to a worker ({error}). Have it open files, "
                "connections and the like only when it is called."
            ) from error
        return digest(content.getvalue()), set(filter(is_versioned, reader.packages))


def by_value(value: object, packages: Iterable[str] = ()) -> bytes:
    """A pickle with the code of a script, a notebook, a declaration and any loose `packages`."""
    declared = [name for name in list(sys.modules) if name.startswith(DECLARED_PREFIX)]
    with _carrying([*declared, *filter(is_loose, packages)]):
        CodePickler(content := io.BytesIO()).dump(value)
    return content.getvalue()


@contextmanager
def _carrying(names: Iterable[str]) -> Iterator[None]:
    added = set(names) - cloudpickle.list_registry_pickle_by_value()
    for name in added:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        yield
    finally:
        for name in added:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def loose_objects(constructors: Iterable[Constructor]) -> dict[str, str]:
    """By path, a key for each that is from a loose module, as this process holds it."""
    loose = (each for each in constructors if is_loose(path_of(each).partition(".")[0]))
    return {path_of(each): Parcel(each, path_of(each)).key for each in loose}


def _opened(content: bytes, what: str) -> Parcel:
    return Parcel(pickle.loads(content), what)


class _Fingerprinter(CodePickler):
    """Leaves out what differs between two processes that define the same thing."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.packages: set[str] = set()

    def persistent_id(self, value: object) -> object:
        if isinstance(value, CodeType):  # without its file and lines, which a notebook makes up
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, set | frozenset) and all(isinstance(each, str) for each in value):
            return sorted(value)
        if isinstance(value, str) and value in cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID:
            return "a class"
        return None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if isinstance(value, ModuleType):
            self.packages.add(value.__name__.partition(".")[0])
        elif reduced is NotImplemented and isinstance(value, type | FunctionType):
            self.packages.add((value.__module__ or "").partition(".")[0])
        return reduced
