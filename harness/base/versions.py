"""The versions of everything that can change a result."""

import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from harness.base.digest import digest

RELEASE = "0.1.0"
# These only show results, or are declarations, which are hashed one by one.
INERT = ("cli", "results", "present", "stats", "_builtin")
ABSENT = "not installed"
ALWAYS = ("numpy", "pandas", "scipy", "sklearn")
# New releases of these seldom change more than the rounding of a stored recipe's model.
FOUNDATIONS = {"python", "harness", "numpy", "pandas", "scipy"}


@cache
def code_version() -> str:
    """Changes with any file that is not known to leave the numbers alone, wherever it moves."""
    root = Path(__file__).parents[1]
    files = [file for file in root.rglob("*.py") if file.relative_to(root).parts[0] not in INERT]
    return f"{RELEASE}+{digest(*(file.read_text('utf-8') for file in sorted(files)))[:8]}"


def _version(package: str) -> str:
    from harness.base import imports

    if package not in ALWAYS and imports.is_own(package):
        return imports.code_digest(package)
    try:
        module = import_module(package)
    except Exception:  # a broken install raises whatever its code happens to
        return ABSENT
    return str(getattr(module, "__version__", None) or imports.code_digest(package))


@cache
def is_installed(package: str) -> bool:
    """False too for one that is there but does not load."""
    return _version(package) != ABSENT


def how_to_install(package: str) -> str:
    may_lack_a_build = package == "catboost" and sys.version_info >= (3, 15)
    where = ", on Python 3.14 if it has no build for this one yet" if may_lack_a_build else ""
    return f"add it with `pip install {package}`{where}"


def versions(packages: Iterable[str]) -> dict[str, str]:
    """A library's version number, and for a user's own package the digest of its code."""
    found = {"python": ".".join(platform.python_version_tuple()[:2]), "harness": code_version()}
    names = {*ALWAYS, *packages} - {*found, *sys.stdlib_module_names}
    return found | {name: _version(name) for name in sorted(names)}


def packages_of(paths: Iterable[str]) -> set[str]:
    """The libraries behind the paths in a recipe; a declaration's own classes have none."""
    return {path.partition(".")[0] for path in paths if ":" not in path}


def differences(expected: dict[str, str], found: dict[str, str]) -> list[str]:
    return [
        f"{name} {found[name]} instead of {version}"
        if found.get(name, ABSENT) != ABSENT
        else f"no {name} installed"
        for name, version in expected.items()
        if found.get(name) != version
    ]
