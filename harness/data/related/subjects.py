"""Tell a column that names subjects from one that holds categories.

Holding out any informative category lowers a score, so a lower score alone proves nothing. A
column is asked about only if there is also a sign that new rows will come from new values.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Ys
from harness.data.copies import MOST_RANK_DISAGREEMENT, disagreement
from harness.data.related.probe import MATERIAL, Relation
from harness.data.related.ruler import FINGERPRINT, Ruler, count_fingerprints
from harness.data.roles import Role
from harness.portable.columns import BLANKS

SUBJECT_NAME = re.compile(
    r"(\w+ )?(subject|subj|patient|participant|person|individual|respondent|user|customer|client"
    r"|member|account|student|employee|player|speaker|writer|author|sender|donor|animal|mouse"
    r"|household|family|device|machine|session|specimen|患者|病人|用户|客户|受试者)"
    r" ?(id|no|nr|num|number|code|key|name|编号)?"
)
ID_NAME = re.compile(r"(.* )?(id|[pus]id|[gu]uid|mrn)|id .*|.*编号")
CATEGORY_NAME = re.compile(
    r"(.* )?(state|country|county|region|province|district|city|town|zip|zipcode|postcode|postal"
    r"|shop|store|branch|product|brand|category|type|department|hour|day|week|month|year)( .*)?"
)
STEM = r"^(.*\d)\D+\d+(?:\.\w+|\D*)$"  # the patient13 of patient13_slice5.png
LAST_NUMBER = r"(\d+)(?:\.\w+|\D*)$"
FEWEST_SUBJECTS = 10
FEWEST_NAMED_SUBJECTS = 4
FEW_ROWS_EACH = 20
REPEATED_SHARE = 0.2
COLUMNS_AT_EACH_END = 30
STANDARD_ERRORS = 2  # fewer than usual, as the column has shown a sign of its own
PAIRS = 300
LARGEST_SHARE = 0.2
ROWS_READ = 20_000
FAINT_FINGERPRINT = 0.6
STRAY_LABELS = 0.02


def words_of(name: str) -> str:
    """patientID and Patient_Id are both "patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


@dataclass(frozen=True)
class Subjects:
    """`shared` says what their rows have in common, if that is not just the column `name`."""

    name: str
    relation: Relation
    have_one_label: bool
    shared: str = ""
    margin: float = MATERIAL


def possible_subjects(
    table: pd.DataFrame, prepared: pd.DataFrame, roles: list[Role], y: Ys, ruler: Ruler
) -> Iterator[Subjects]:
    """The columns that may name subjects, features or not, those named like one first."""
    for role in _worth_a_look(roles):
        cells = prepared[role.name] if role.name in prepared else table[role.name]
        if role.kind in ("date", "ordinal") or is_measured(table[role.name]) or is_measured(cells):
            continue
        column = _Column(role, _codes(cells), y, ruler, _is_number(role, cells))
        if relation := column.relation():
            yield Subjects(role.name, relation, column.has_one_label_each)
        elif role.kind == "identifier" and pd.api.types.is_string_dtype(cells):
            for where, part in _parts_of(cells):
                column = _Column(role, _codes(part), y, ruler, is_number=False)
                if column.sizes.size and (relation := column.relation()):
                    shared = f"{where} of {role.name!r}"
                    yield Subjects(role.name, relation, column.has_one_label_each, shared)


def _parts_of(identifiers: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """Where in a name such as rec_7_sub15.wav a subject may stand."""
    yield "start", identifiers.str.extract(STEM)[0]
    if identifiers.head(PAIRS).str.count(r"\d+").max() > 1:
        yield "last number", identifiers.str.extract(LAST_NUMBER)[0]
        yield "first number", identifiers.str.extract(r"(\d+)")[0]


def _worth_a_look(roles: list[Role]) -> list[Role]:
    """In a wide table, an identifier that has no telling name stands near one end."""
    words = {role.name: words_of(role.name) for role in roles}
    named = [r for r in roles if SUBJECT_NAME.fullmatch(words[r.name])]
    named += [r for r in roles if ID_NAME.fullmatch(words[r.name])]
    others = [role for role in roles if role.kind != "numeric"]
    ends = COLUMNS_AT_EACH_END
    return list(dict.fromkeys(named[:ends] + others[:ends] + roles[:ends] + roles[-ends:]))


def is_measured(column: pd.Series) -> bool:
    if pd.api.types.is_datetime64_any_dtype(column) or getattr(column.dtype, "ordered", False):
        return True
    if not pd.api.types.is_float_dtype(column):
        return False
    values = column.array[:1000].to_numpy(dtype=float, na_value=np.nan)
    return bool((values > np.floor(values)).any())


def _is_number(role: Role, column: pd.Series) -> bool:
    """Whether its values may be quantities."""
    return role.kind != "identifier" and pd.api.types.is_numeric_dtype(column)


def _codes(column: pd.Series) -> Ints:
    """Numbers keep their order. Blanks are -1."""
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(pd.factorize(column, sort=True)[0])
    return np.asarray(pd.factorize(column.mask(column.isin(BLANKS)))[0])


@dataclass(frozen=True)
class _Column:
    role: Role
    codes: Ints
    y: Ys
    ruler: Ruler
    is_number: bool

    def relation(self) -> Relation | None:
        is_named = bool(SUBJECT_NAME.fullmatch(words_of(self.role.name)))
        repeated = self.sizes[self.sizes > 1]
        fewest = FEWEST_NAMED_SUBJECTS if is_named else FEWEST_SUBJECTS
        if repeated.size < fewest or repeated.sum() < REPEATED_SHARE * self.y.size:
            return None
        keys = np.where(self.codes < 0, self.sizes.size + np.arange(self.y.size), self.codes)
        if is_named or self._is_sampled_by_value() or self._has_a_label_of_its_own():
            return Relation(keys, 0, self.role.is_feature, [self.role.name], STANDARD_ERRORS)
        if not self._leaves_a_fingerprint():
            return None
        # What the value itself tells is fair, as is whatever is constant within it.
        attributes = np.array(self.ruler.names)[~self._within.any(axis=0)]
        return Relation(keys, ignoring=[self.role.name, *attributes])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def _has_few_rows_each(self) -> bool:
        """And is not named like a category, of which there can be many as well."""
        is_category = CATEGORY_NAME.fullmatch(words_of(self.role.name))
        return not is_category and bool(self.sizes.mean() <= FEW_ROWS_EACH)

    @property
    def _is_in_runs(self) -> bool:
        return bool(np.count_nonzero(np.diff(self.codes[self.codes >= 0])) < self.sizes.size)

    @property
    def _has_equal_sizes(self) -> bool:
        """Rows drawn one by one would give sizes whose variance is at least their mean."""
        return bool(self.sizes.var() < 0.25 * (self.sizes.mean() - 1))

    def _is_sampled_by_value(self) -> bool:
        """The values were chosen first, and a few rows then recorded for each."""
        if not self._has_few_rows_each:
            return False
        if ID_NAME.fullmatch(words_of(self.role.name)):
            return True
        is_listed = self._is_in_runs and float(self.sizes.mean()) <= FEW_ROWS_EACH / 2
        return not self.is_number and (is_listed or self._has_equal_sizes)

    @cached_property
    def has_one_label_each(self) -> bool:
        values = pd.factorize(self.y)[0] if self.y.dtype == float else self.y
        return self._labels_agree(values, STRAY_LABELS) and self._labels_jump()

    def _has_a_label_of_its_own(self) -> bool:
        """A category with many rows may nearly fix a quantity too, as a product does its price."""
        if self.y.dtype == float and self._has_few_rows_each:
            return self._labels_agree(self.y, MOST_RANK_DISAGREEMENT) and self._labels_jump()
        return self.has_one_label_each

    def _labels_agree(self, y: Ys, most: float) -> bool:
        rows, same, _ = self._pairs
        return rows.size >= FEWEST_SUBJECTS and disagreement(y, rows, same) <= most

    def _labels_jump(self) -> bool:
        """A quantity that decides the label does so by a few cuts, and not value by value."""
        if not self.is_number or (self._is_in_runs and self._has_equal_sizes):
            return True
        rows, _, neighbouring = self._pairs
        return disagreement(self.y, rows, neighbouring) > 0.5

    def _leaves_a_fingerprint(self) -> bool:
        """Other measurements vary within a value, but so little that they give it away."""
        if self.sizes.max() > LARGEST_SHARE * self.y.size:
            return False
        rows, same, neighbouring = self._pairs
        # A quantity has correlates too, but they are alike for neighbouring values as well.
        between = self.ruler.differences(rows, neighbouring)
        is_abrupt = (
            between.mean(axis=0) > self.ruler.differences(rows, np.roll(same, 1)).mean(axis=0) / 2
        )
        limit = FAINT_FINGERPRINT if self._has_few_rows_each and not self.is_number else FINGERPRINT
        return count_fingerprints(self._within[:, is_abrupt], between[:, is_abrupt], limit) >= 2

    @cached_property
    def _within(self) -> Floats:
        return self.ruler.differences(*self._pairs[:2])

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Ints]:
        """Some rows, each with another of the same value and one of a neighbouring value."""
        random = np.random.default_rng(0)
        values = np.flatnonzero(self.sizes > 1)
        values = np.sort(random.choice(values, min(values.size, PAIRS), replace=False))
        neighbours = np.abs(values - 1)
        rows = np.flatnonzero(np.isin(self.codes, [values, neighbours]))
        rows = random.choice(rows, min(rows.size, ROWS_READ), replace=False)
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        codes = self.codes[rows]
        # Each value gives about as many pairs, so that a common one, such as zero, decides nothing.
        place = np.arange(rows.size) - np.searchsorted(codes, codes)
        is_paired = (
            (np.roll(codes, 1) == codes) & (place <= PAIRS // values.size) & np.isin(codes, values)
        )
        chosen = random.permutation(np.flatnonzero(is_paired))
        beside = np.searchsorted(codes, np.abs(codes[chosen] - 1)).clip(max=rows.size - 1)
        return rows[chosen], rows[chosen - 1], rows[beside]
