"""Cope with what Python evaluates late in a user's code: annotations and lazy imports."""

import inspect
import types
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable, Iterable
from typing import Any

import cloudpickle

LAZY_IMPORT = getattr(types, "LazyImportType", ())  # from Python 3.15


def parameters_of(function: Callable[..., Any]) -> Iterable[inspect.Parameter]:
    """Even if an annotation names what is imported only for type checkers."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()


class CodePickler(cloudpickle.Pickler):
    """cloudpickle alone fails at a lazy import, and at an annotation that cannot be evaluated."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ForwardRef):  # as in a dataclass's field
            return str, (value.__forward_arg__,)
        return super().reducer_override(value)

    def _dynamic_function_reduce(self, function: types.FunctionType) -> Any:
        try:
            get_annotations(function)
        except NameError:
            function.__annotations__ = get_annotations(function, format=Format.STRING)
        for name in cloudpickle.cloudpickle._extract_code_globals(function.__code__):
            if isinstance(function.__globals__.get(name), LAZY_IMPORT):
                eval(name, function.__globals__)  # the first use of a name imports it
        return super()._dynamic_function_reduce(function)
