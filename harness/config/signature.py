"""Show the options in a function's signature and docstring, for `help` and tab completion."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from harness.config.options import GROUPS

WIDTH = 96


def listing_options[F: Callable[..., Any]](function: F) -> F:
    """For a function that takes the settings as `**options`."""
    fields = {name: field for group in GROUPS for name, field in group.model_fields.items()}
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
        for name, field in fields.items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *options])
    sections = [inspect.cleandoc(function.__doc__ or "")]
    for group in GROUPS:
        lines = [_line(name, field.description or "") for name, field in group.model_fields.items()]
        sections.append("\n".join([f"{group.__doc__}:", *lines]))
    function.__doc__ = "\n\n".join(sections)
    return function


def _line(name: str, description: str) -> str:
    text = description.replace("{metrics}", "one that `harness list` names")
    return textwrap.fill(
        f"{name}: {text}", WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
