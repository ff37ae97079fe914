"""What a piece of source imports, directly or not, and whether that is a library or one's own."""

import ast
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path

from harness.base.digest import digest

CODE_SUFFIXES = (".py", ".so", ".pyd")
IMPORTING_FUNCTIONS = ("import_module", "__import__")

# For each of a user's own packages: the digest of its files when it was imported.
_imported: dict[str, str] = {}


def code_files(package: str) -> list[Path]:
    """The files of a top-level module or package, found without importing it."""
    try:
        spec = find_spec(package)
    except ImportError, ValueError:
        return []
    if spec and spec.submodule_search_locations:
        found = (file for root in spec.submodule_search_locations for file in Path(root).rglob("*"))
        return sorted(file for file in found if file.suffix in CODE_SUFFIXES)
    return [Path(spec.origin)] if spec and spec.origin and Path(spec.origin).is_file() else []


def code_digest(package: str) -> str:
    return digest(*(file.read_bytes() for file in code_files(package)))[:8]


def is_own(package: str) -> bool:
    """Whether a package's code can change while its version number does not."""
    try:
        spec = find_spec(package)
    except ImportError, ValueError:
        return False
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    if not place:
        return False
    if not _is_installed(place):
        return True
    for folder in _sites():  # installed, but from a folder or a repository
        for installed in metadata.distributions(name=package, path=[folder]):
            return installed.read_text("direct_url.json") is not None
    return False


def is_loose(package: str) -> bool:
    """Whether it is Python source outside the installed packages, as work in hand is."""
    file = getattr(sys.modules.get(package), "__file__", None)
    folders = getattr(sys.modules.get(package), "__path__", ())
    place = file or next(iter(folders), None)
    if not (isinstance(place, str) and is_versioned(package)) or _is_installed(place):
        return False
    return all(each.suffix == ".py" for each in code_files(package))


def _sites() -> tuple[str, ...]:
    return *site.getsitepackages(), site.getusersitepackages()


def _is_installed(place: str) -> bool:
    return any(Path(place).is_relative_to(folder) for folder in _sites())


def _named_packages(source: str | bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # importing it will say what is wrong
        for node in ast.walk(ast.parse(source)):
            yield from (name.partition(".")[0] for name in _imported_names(node))


def _imported_names(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names=aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module=str(module), level=0):
            return [module]
        case ast.Call(
            func=ast.Name(id=called) | ast.Attribute(attr=called),
            args=[ast.Constant(value=str(name)), *_],
        ) if called in IMPORTING_FUNCTIONS:
            return [name]
    return []


def is_versioned(package: str) -> bool:
    """Python's and harness's own versions are recorded apart."""
    return package not in sys.stdlib_module_names and package not in ("harness", "__main__", "")


def packages_imported_by(source: str, is_followed: bool = True) -> set[str]:
    """The top-level packages that the source imports, followed through the user's own ones."""
    found: set[str] = set()
    sources: list[str | bytes] = [source]
    while sources:
        for package in set(filter(is_versioned, _named_packages(sources.pop()))) - found:
            found.add(package)
            if is_followed and is_own(package):
                sources += [f.read_bytes() for f in code_files(package) if f.suffix == ".py"]
    return found


def own_code_state(source: str) -> dict[str, str]:
    """The digest of each of the user's own packages that the source imports."""
    return {name: code_digest(name) for name in packages_imported_by(source) if is_own(name)}


def forget_if_edited(state: dict[str, str]) -> None:
    """Have these packages imported afresh, unless this process holds them as they now are.

    A notebook or a standing worker would otherwise run old code under the new code's hash.
    """
    if any(name in sys.modules and not _is_current(name, state[name]) for name in state):
        for module in [name for name in sys.modules if name.partition(".")[0] in state]:
            del sys.modules[module]
        invalidate_caches()
    note_imported(state)


def note_imported(state: dict[str, str]) -> None:
    _imported.update(state)


def _is_current(package: str, now: str) -> bool:
    if package in _imported:
        return _imported[package] == now
    import psutil

    started = psutil.Process().create_time()
    return all(file.stat().st_mtime < started for file in code_files(package))
