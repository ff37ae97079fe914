"""An object that a user handed over in Python: sent by value, and known by its content."""

import io
import pickle
import sys
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from harness.base.calls import DECLARED_PREFIX
from harness.base.digest import digest
from harness.base.imports import is_versioned
from harness.errors import SettingsError


class Parcel:
    """`what` names it in a message."""

    def __init__(self, value: Any, what: str) -> None:
        self.value, self.what = value, what

    def load(self) -> Any:
        return self.value

    def __reduce__(self) -> tuple[object, ...]:
        return _opened, (by_value(self.value), self.what)

    @property
    def key(self) -> str:
        return self._reading[0]

    @property
    def packages(self) -> set[str]:
        """Those that it refers to, and so needs wherever it goes."""
        return self._reading[1]

    @cached_property
    def _reading(self) -> tuple[str, set[str]]:
        try:
            by_value(self.value)  # the first pickle of a class adds to its attributes
            reader = _Fingerprinter(content := io.BytesIO())
            reader.dump(self.value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise SettingsError(
                f"{self.what} cannot be sent to a worker ({error}). Have it open files, "
                "connections and the like only when it is called."
            ) from error
        return digest(content.getvalue()), set(filter(is_versioned, reader.packages))


def by_value(value: object) -> bytes:
    """A pickle that carries the code of a script, a notebook or a declaration with it."""
    declared = [sys.modules[name] for name in list(sys.modules) if name.startswith(DECLARED_PREFIX)]
    for module in declared:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        for module in declared:
            cloudpickle.unregister_pickle_by_value(module)


def _opened(content: bytes, what: str) -> Parcel:
    return Parcel(pickle.loads(content), what)


class _Fingerprinter(cloudpickle.Pickler):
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
