"""Pickle a fitted pipeline for a machine without harness.

Our helpers and a declaration's code go as source, which any Python runs. Only what has no source
to carry, such as a notebook's class, goes as bytecode.
"""

import io
import sys
from itertools import chain
from types import FunctionType
from typing import Any

from harness.base.calls import DECLARED_PREFIX, Constructor
from harness.base.deferred import CodePickler
from harness.recipe.namespace import Namespace


class _Source:
    """Unpickles as the names that its text defines."""

    text = ""

    def __reduce__(self) -> tuple[object, ...]:
        return eval, (
            "exec(__source__) or globals()",
            {"__name__": "saved", "__source__": self.text},
        )


class _Pickler(CodePickler):
    def __init__(self, file: io.BytesIO, names: Namespace, source: _Source) -> None:
        super().__init__(file, protocol=5)
        self.names, self.source = names, source

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and _is_ours(value):
            return eval, (self.names.name_of(value), self.source)
        return super().reducer_override(value)


def _is_ours(value: Constructor) -> bool:
    home = value.__module__ or ""
    is_named = getattr(sys.modules.get(home), value.__qualname__, None) is value
    return is_named and home.startswith(("harness.", DECLARED_PREFIX))


def portable_pickle(model: object) -> bytes:
    names, source = Namespace(), _Source()
    _Pickler(io.BytesIO(), names, source).dump(model)  # to learn what the source must hold
    definitions = [*chain(*names.definitions())]
    source.text = "\n\n\n".join([names.import_lines(), *definitions])
    _Pickler(content := io.BytesIO(), names, source).dump(model)
    return content.getvalue()
