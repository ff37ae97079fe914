"""Where things are, told without importing anything heavy."""

import re
from pathlib import Path

from harness.errors import SettingsError

NAMED_SOURCES = ("sklearn", "openml", "newsgroups")
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")

DATABASES = (".db", ".db3", ".sqlite", ".sqlite3", ".duckdb", ".mdb", ".accdb")
DATABASE_URL = r"(postgres|mysql|mariadb|mssql|oracle|sqlite|duckdb|snowflake|bigquery)[\w+]*:/"


def refuse_remote(data: str) -> None:
    """A message never repeats an address, which may hold a password."""
    if re.match(DATABASE_URL, data) or Path(data).suffix.lower() in DATABASES:
        raise SettingsError(
            "That is a database, and harness reads tables. Save one table or query as CSV or "
            "Parquet, or in Python give the frame from pandas.read_sql(query, connection)."
        )
    if re.match(r"[a-zA-Z][\w+]+://", data):
        raise SettingsError(
            "That is a URL, and a run must find its data again, unchanged. Download the file "
            "first, or in Python give the frame from pandas.read_csv(url)."
        )


def is_named_source(data: str) -> bool:
    return data.partition(":")[0] in NAMED_SOURCES and ":" in data


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def builtin_folder(name: str) -> Path:
    """`search_spaces` or `datasets`: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_builtin" / name
    return installed if installed.is_dir() else package.parent / name
