"""From what a user names (a file, a frame, a dataset, a study file) to data and settings."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.config.brought import Brought
from harness.config.options import Settings
from harness.config.paths import builtin_folder, is_named_source, refuse_remote, uncompressed
from harness.errors import SettingsError, unknown

ALIASES = {"20newsgroups": "newsgroups:all"}
PATH_OPTIONS = ("out", "search_spaces", "test")


@dataclass(frozen=True)
class Request:
    """One dataset to study. `home` is where the user's `search_spaces/` would be."""

    name: str
    data: Any
    settings: Settings
    home: Path
    is_declared: bool = False  # in a study's or a dataset's file
    brought: Brought = field(default_factory=Brought)


def declared_datasets(home: Path) -> dict[str, Path]:
    """The built-in dataset files and the user's, which replace those of the same name."""
    folders = [builtin_folder("datasets"), home / "datasets"]
    return {
        path.stem: path for folder in folders for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))
    }


def read_toml(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path}: {error}") from error
    paths = {key: content[key] for key in PATH_OPTIONS if isinstance(content.get(key), str)}
    return content | {key: path.parent / Path(value).expanduser() for key, value in paths.items()}


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` wins; tables merge key by key, and columns to drop add up."""
    result = dict(base)
    for key, value in over.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping) and "low" not in value:
            value = merged(base[key], value)
        elif key == "drop" and key in base:
            value = [n for v in (base[key], value) for n in ([v] if isinstance(v, str) else v)]
        result[key] = value
    return result


def requests_for(data: Any, options: Mapping[str, Any], home: Path = Path()) -> list[Request]:
    """Later options win: a dataset's file, a study's top level, its entry, then the caller."""
    if not isinstance(data, str | Path):
        return [_request("data", data, options, home)]
    refuse_remote(str(data))
    data = ALIASES.get(str(data), str(data))
    path, declared = home / Path(data).expanduser(), declared_datasets(home)
    if is_named_source(data):
        return [_request(data.replace(":", "_"), data, options, home)]
    if data in declared and not path.is_file():
        return _declared(declared[data], options, home)
    if path.suffix.lower() == ".toml" and path.is_file():
        return _declared(path, options, path.parent)
    if not path.exists():
        is_bare = not path.suffix and len(Path(data).parts) == 1
        nearby = [each.name for each in path.parent.glob("*") if each.suffix == path.suffix]
        if not (is_bare or nearby):
            raise SettingsError(f"There is no file {str(path)!r}.")
        raise SettingsError(
            unknown("dataset", data, declared) if is_bare else unknown("file", path.name, nearby)
        )
    return [_request(uncompressed(path.resolve()).stem, path, options, home)]


def _request(name: str, data: Any, options: Mapping[str, Any], home: Path) -> Request:
    settings = Settings.parse(options)
    return Request(settings.name or name, data, settings, home)


def _declared(path: Path, options: Mapping[str, Any], home: Path) -> list[Request]:
    return [replace(request, is_declared=True) for request in _from_toml(path, options, home)]


def _from_toml(path: Path, options: Mapping[str, Any], home: Path) -> list[Request]:
    content = read_toml(path)
    content.pop("description", None)
    entries, source = content.pop("datasets", None), content.pop("data", None)
    if isinstance(source, str) and entries is None:
        if not is_named_source(source) and (path.parent / source).exists():
            source = str((path.parent / source).resolve())
        if declared_datasets(home).get(source) == path:
            raise SettingsError(f"{path} names itself as its data.")
        named = {"name": path.stem} if path.stem != "study" else {}
        return requests_for(source, merged(named | content, options), home)
    if not (isinstance(entries, list) and entries and source is None):
        raise SettingsError(f'{path} needs either `data = "..."` or a list of `datasets`.')
    found = []
    for entry in entries:
        own = dict(entry) if isinstance(entry, dict) else {"data": entry}
        if not isinstance(source := own.pop("data", None), str):
            raise SettingsError(f'Each of the datasets in {path} needs `data = "..."`.')
        found += requests_for(source, merged(merged(content, own), options), home)
    return found
