"""Reading and writing that pandas has no one call for."""

import re
from pathlib import Path
from typing import Any

import pandas as pd


def read_arff(path: str, encoding: str) -> pd.DataFrame:
    import arff

    # liac-arff has no date type, so dates arrive as text.
    text = Path(path).read_text(encoding)
    text = re.sub(r"""(?im)^(@attribute\s+('.*?'|".*?"|\S+)\s+)date\b.*$""", r"\1string", text)
    content = arff.loads(text)
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])


def text_files(path: str) -> list[Path]:
    files = (file for file in Path(path).rglob("*") if file.is_file())
    return sorted(f for f in files if not any(p[0] == "." for p in f.relative_to(path).parts))


def read_folder(path: str, encoding: str) -> pd.DataFrame:
    """One text a file, labelled by its subfolder."""
    names = [file.relative_to(path) for file in text_files(path)]
    return pd.DataFrame(
        {
            "file": [name.as_posix() for name in names],
            "text": [Path(path, name).read_text(encoding) for name in names],
            "label": [name.parts[0] if len(name.parts) > 1 else "" for name in names],
        }
    )


def read_bundled(name: str) -> pd.DataFrame:
    """A dataset that comes with scikit-learn."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.data.assign(target=bunch.target_names[bunch.target])


def read_openml(data_id: str) -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    bunch = fetch_openml(data_id=int(data_id), as_frame=True, n_retries=1)
    bunch.frame.attrs["target"] = next(iter(bunch.target_names), None)
    return bunch.frame


def read_newsgroups(subset: str) -> pd.DataFrame:
    from sklearn.datasets import fetch_20newsgroups

    bunch = fetch_20newsgroups(subset=subset, shuffle=False, n_retries=1)
    names = [bunch.target_names[index] for index in bunch.target]
    return pd.DataFrame({"text": bunch.data, "newsgroup": names})


def without_filler(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and notes of one cell under a table of three columns or more."""
    filled = table.notna().sum(axis=1)
    is_data = filled > (1 if table.shape[1] > 2 else 0)
    return table[(filled > 0) & is_data[::-1].cummax()[::-1]].reset_index(drop=True)


def write_csv(table: pd.DataFrame, path: Any = None) -> Any:
    """Write CSV in which a spreadsheet will take no text for a formula."""
    formula = r"^(?![-+]?(\d+\.?\d*)?$)([=+\-@\t\r])"
    table = table.rename(columns=lambda name: re.sub(formula, r"'\2", name))
    return table.replace(re.compile(formula), r"'\2", regex=True).to_csv(path, index=False)
