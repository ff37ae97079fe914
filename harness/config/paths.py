"""Where things are, told without importing anything heavy."""

from pathlib import Path

NAMED_SOURCES = ("sklearn", "openml", "newsgroups")
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


def is_named_source(data: str) -> bool:
    return data.partition(":")[0] in NAMED_SOURCES and ":" in data


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def builtin_folder(name: str) -> Path:
    """`search_spaces` or `datasets`: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_builtin" / name
    return installed if installed.is_dir() else package.parent / name
