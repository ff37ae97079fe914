"""Decide the classes, and which of two is positive."""

import unicodedata
from dataclasses import replace

import pandas as pd

from harness.config import limits
from harness.config.options import ColumnOptions
from harness.errors import DataError, SettingsError, quoted, unknown
from harness.portable.cells import MISSING, TRUTHS, decimal_marks, parse_levels, present
from harness.portable.columns import as_labels
from harness.tasks.classification.target import Classes
from harness.tasks.column import TargetColumn

POSITIVE_WORDS = ("1", "yes", "true")
FEWEST_TO_BE_SPARSE = 10


def settle_classes(given: TargetColumn, options: ColumnOptions, notes: list[str]) -> Classes:
    column, is_typed = given.cells, given.is_typed
    respell = _blank_spellings(given.counts, notes)
    counts = given.counts.drop(list(respell))
    _refuse_sparse(given.name, counts)
    respell |= _case_variants(counts, options, notes)
    counts = counts.rename(respell).groupby(level=0).sum()
    kind = _kind(column, counts, is_typed)
    classes = sorted(as_labels(counts.index.to_series(), kind, {}).tolist())
    if len(classes) < 2:
        found = f"only the class {quoted(classes)}" if classes else "no labels"
        raise DataError(f"The target {column.name!r} has {found}. At least two classes are needed.")
    limits.require_within("classes", len(classes))
    sizes = {str(label): int(counts[str(label)]) for label in classes}
    return Classes(str(column.name), kind, respell, classes, _positive(sizes, options.positive))


def respelled(target: Classes, other: TargetColumn) -> Classes:
    """For other data, whose labels must be training's but for case, spacing and truth values."""
    known = {_meaning(name): name for name in target.names}
    if len(known) < target.width:
        known = {}
    respell = _blank_spellings(other.counts, []) | target.respell
    respell = {name: to for name, to in respell.items() if name not in target.names}
    unseen = [name for name in other.counts.index if name not in (*target.names, *respell)]
    if strange := [name for name in unseen if _meaning(name) not in known]:
        raise DataError(
            f"The labels {quoted(strange, 5)} are not among training's: {quoted(target.names)}. "
            "Correct or remove those rows."
        )
    return replace(target, respell=respell | {name: known[_meaning(name)] for name in unseen})


def _meaning(label: str) -> str:
    return str(TRUTHS.get(_folded(label), _folded(label))) if len(label) > 1 else label


def _blank_spellings(counts: pd.Series, notes: list[str]) -> dict[str, str]:
    names = counts.index.to_series()
    blank = names.str.lower().isin(MISSING)
    values = present(names)
    if len(values) > 1 and (decimal_marks(values) or _are_truths(values)):
        blank = ~names.isin(values)  # among numbers or yes and no, so are "-" and "None"
    others = names[~blank]
    if len(others) and others.str.fullmatch("[A-Z]{2,4}").all() and not _are_truths(others):
        blank &= names != "NA"  # among codes such as EU and APAC it is one more code
    if blank.any():
        notes.append(f"The label {quoted(names[blank])} counts as blank.")
    return dict.fromkeys(names[blank], "")


def _are_truths(names: pd.Series) -> bool:
    return bool(names.str.lower().isin(list(TRUTHS)).all())


def _refuse_sparse(name: str, counts: pd.Series) -> None:
    if len(counts) > FEWEST_TO_BE_SPARSE and counts.median() < 2:
        is_numeric = decimal_marks(counts.index.to_series())
        raise DataError(
            f"The target {name!r} {'is continuous' if is_numeric else 'looks like an identifier'}: "
            f"{len(counts):,} values in {counts.sum():,} rows. "
            + ("Give --task regression, or bin it." if is_numeric else "Choose another column.")
        )


def _folded(label: str) -> str:
    """Without what typing or an export adds by accident."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def _case_variants(counts: pd.Series, options: ColumnOptions, notes: list[str]) -> dict[str, str]:
    """Map each rarer spelling of a label to its most common one."""
    usual: dict[str, str] = {}
    for name in sorted(counts.index, key=lambda each: (-counts[each], each)):
        usual.setdefault(_folded(name), name)
    variants = {name: usual[_folded(name)] for name in counts.index if name not in usual.values()}
    if not variants or options.label_case == "keep":
        return {}
    pairs = "; ".join(f"{rare!r} and {common!r}" for rare, common in list(variants.items())[:5])
    if options.label_case is None and not _are_truths(counts.index.to_series()):
        raise DataError(
            f"Some labels differ only in case, width or a full stop: {pairs}. "
            "Use --label-case merge if they are one class, or --label-case keep if not."
        )
    notes.append(f"These labels are one class: {pairs}.")
    return variants


def _kind(column: pd.Series, counts: pd.Series, is_typed: bool) -> str:
    values = pd.factorize(column)[1].tolist()
    stays_text = is_typed and any(isinstance(value, str) for value in values)
    if set(counts.index) <= {"True", "False"} and not stays_text:
        return "bool"
    are_whole = counts.index.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return "int" if are_whole and not stays_text else "str"


def _positive(sizes: dict[str, int], given: str | None) -> int | None:
    names = list(sizes)
    if len(names) > 2:
        if given is not None:
            raise SettingsError(f"--positive needs two classes, but there are {len(names)}.")
        return None
    if given is not None:
        wanted = parse_levels(pd.Series([given.strip()])).iloc[0]
        matches = [name for name in names if name.casefold() == wanted.casefold()]
        if not matches:
            raise SettingsError(unknown("positive label", given, names))
        return names.index(wanted if wanted in matches else matches[0])
    conventional = [name for name in names if name.lower() in POSITIVE_WORDS]
    return names.index(conventional[0] if conventional else min(names[::-1], key=sizes.__getitem__))
