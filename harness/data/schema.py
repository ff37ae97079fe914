"""What a study fixes about a table before it fits anything."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from harness.data.nesting import Nesting, is_text, unpacking
from harness.data.roles import Role
from harness.portable import checks, columns, measures
from harness.portable.columns import Conversion
from harness.portable.nested import as_written
from harness.tasks.choose import stored_target
from harness.tasks.target import Target

SEQUENCES = ("parts", "since", "kept_numbers")  # of a role
FORMS = {"tags": columns.as_tags, "shape": columns.as_shapes, "sparse": columns.as_entries}


@dataclass(frozen=True)
class Schema:
    """The target, each column's role, and the declared orders and constructed features.

    `missing` are the spellings that a delivered pipeline blanks, as reading did for the search.
    `nested` columns are unpacked first, and it is their parts that have roles. `whole` has the
    kinds of the columns that a user's own pipeline gets as they were given, beside their parts.
    `guessed_code_page` is the training file's, unless the user named it.
    """

    target: Target
    roles: list[Role]
    orders: dict[str, list[str]]
    features: dict[str, dict[str, Any]]
    missing: list[str] = field(default_factory=list)
    nested: dict[str, Nesting] = field(default_factory=dict)
    whole: dict[str, str] = field(default_factory=dict)
    guessed_code_page: str | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Schema:
        roles = [
            Role(**role | {key: tuple(role[key]) for key in SEQUENCES if key in role})
            for role in stored["roles"]
        ]
        target, nested = stored_target(stored["target"]), stored.get("nested", {})
        orders, features, whole = stored["orders"], stored["features"], stored.get("whole", {})
        guessed = stored.get("guessed_code_page")
        return cls(target, roles, orders, features, [], nested, whole, guessed)

    @cached_property
    def verbatim(self) -> list[str]:
        """Columns to read as text, so that 007 stays 007 and 1.234 can be a thousand."""
        return [self.target.column] + [
            role.name
            for role in self.roles
            if role.kind in ("categorical", "ordinal", "text", "identifier", "date")
            or role.form == "duration"
            or "." in (role.symbols or "")
        ]

    def names(self, *kinds: str) -> list[str]:
        return [role.name for role in self.roles if role.kind in kinds]

    def prepared_from(self, name: str) -> list[str]:
        """The prepared columns that one column of the table gives or has a part in."""
        made = [each for each, sources in self.from_dates.items() if name in sources]
        return made or [name]

    @cached_property
    def from_dates(self) -> dict[str, tuple[str, ...]]:
        """The prepared columns that dates give, each with the dates that it is made from."""
        dates = [role for role in self.roles if role.kind == "date"]
        parts = {f"{role.name} {part}": (role.name,) for role in dates for part in role.parts}
        pairs = [(role.name, other) for role in dates for other in role.since]
        return parts | {" since ".join(pair): pair for pair in pairs}

    @cached_property
    def unpacking_steps(self) -> list[Conversion]:
        """The steps that put several columns in the place of one."""
        return [unpacking(n, each) for n, each in self.nested.items() if each["holds"] != "tags"]

    @cached_property
    def _respelling(self) -> list[Conversion]:
        """The steps that sort a column's tags, or make numbers of its amounts or durations."""
        built_on = {name for spec in self.features.values() for name in feature_inputs(spec)}
        found: list[Conversion] = []
        for role in (role for role in self.roles if role.is_feature or role.name in built_on):
            options: dict[str, object] = {"name": role.name}
            if role.form == "tags":
                found.append(unpacking(role.name, self.nested[role.name]))
            elif role.form == "duration":
                found.append((measures.read_durations, [], options | {"pattern": role.spelling}))
            elif role.form == "amount":
                options |= ({"unit": role.unit} if role.unit else {}) | _number_options(role)
                found.append((measures.read_amounts, [], options))
        return found

    def unpacked(self, table: pd.DataFrame) -> pd.DataFrame:
        """With a column for each role. Its other cells stay as written, for users' pipelines."""
        kept = {n: as_written(table[n]) for n in self.whole if n in self.nested and n in table}
        table = columns.made_plain(table, self.unpacking_steps, self.missing).assign(**kept)
        for name in (name for name in self.nested if name in table):
            if not is_text(table[name]):  # lists of tags cannot be hashed or stored
                table = columns.made_plain(table, [unpacking(name, self.nested[name])], [])
        return table

    def source_of(self, name: str) -> str:
        """The column of a file that a role's column is, or was unpacked from."""
        outer = (each for each in self.nested if name.startswith((f"{each}.", f"{each}[")))
        return next(outer, name)

    def respelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return columns.made_plain(table, self._respelling, self.missing)

    @cached_property
    def conversions(self) -> list[Conversion]:
        """The steps of a delivered pipeline's `prepare`, which may be given any table."""
        return self.unpacking_steps + self._respelling + self._checks() + self._converting

    def _checks(self) -> list[Conversion]:
        found: dict[str, Conversion] = {}
        inputs = set(self.inputs)
        for role in self.roles:
            if role.name in inputs and (check := self._check(role)):
                found.setdefault(repr((check[0], check[2])), check)[1].append(role.name)
        return list(found.values())

    def _check(self, role: Role) -> Conversion | None:
        if role.kind == "ordinal":
            return checks.check_order, [], {"order": self.orders[role.name]}
        if role.kind == "date":
            padded = {} if role.is_padded is None else {"padded": role.is_padded}
            return checks.check_dates, [], {"pattern": role.spelling, **padded}
        if role.kind in ("categorical", "text") and self.guessed_code_page and not role.spelling:
            return checks.check_letters, [], {"code_page": self.guessed_code_page}
        if role.is_yes_or_no:
            return checks.check_truths, [], {}
        if role.form or not role.holds_numbers or (role.is_lenient and role.symbols is None):
            return None  # with `symbols` unrecorded, its training cells may not pass
        return (
            checks.check_numbers,
            [],
            _number_options(role) | ({"truths": True} if role.truths else {}),
        )

    @cached_property
    def _converting(self) -> list[Conversion]:
        used = sorted(
            (role for role in self.roles if role.is_feature),
            key=lambda role: role.kind != "numeric",
        )
        found: list[Conversion] = []
        for key in dict.fromkeys(map(self._grouping, used)):
            roles = [role for role in used if self._grouping(role) == key]
            found.append(self._conversion(roles[0], [role.name for role in roles]))
        patterns = {role.name: role.spelling for role in used}
        for pair in (each for each in self.from_dates.values() if len(each) == 2):
            found.append((columns.as_gap, list(pair), {"patterns": [patterns[n] for n in pair]}))
        return found + [self._constructed(name, spec) for name, spec in self.features.items()]

    @staticmethod
    def _grouping(role: Role) -> tuple[object, ...]:
        if role.kind == "numeric" and role.form:
            return role.kind, "."
        if role.kind == "numeric":
            return role.kind, role.spelling
        return (
            role.kind,
            role.name if role.kind == "ordinal" else role.spelling,
            role.form,
            role.parts,
            role.kept_numbers,
        )

    def _conversion(self, role: Role, names: list[str]) -> Conversion:
        if role.kind == "numeric":
            return columns.as_numbers, names, {} if role.form else _decimal_option([role])
        if role.kind == "ordinal":
            return columns.as_ranks, names, {"order": self.orders[role.name]}
        if role.kind == "date":
            return (
                columns.as_date_parts,
                names,
                {"pattern": role.spelling, "parts": list(role.parts)},
            )
        if role.form in FORMS:
            kept = {"kept": list(role.kept_numbers)} if role.kept_numbers else {}
            return FORMS[role.form], names, kept
        if role.holds_numbers or role.form:
            return columns.as_marks, names, _decimal_option([role])
        if role.spelling:
            return columns.as_codes, names, {"width": len(role.spelling)}
        return columns.as_texts if role.kind == "text" else columns.as_levels, names, {}

    def _constructed(self, name: str, spec: dict[str, Any]) -> Conversion:
        inputs = feature_inputs(spec)
        options = {"name": name, **_decimal_option([r for r in self.roles if r.name in inputs])}
        if "bins" in spec:
            options |= {"edges": spec["edges"], "labels": spec["labels"]}
            return columns.as_bins, inputs, options
        return columns.as_ratio if "ratio" in spec else columns.as_log, inputs, options

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that a pipeline reads."""
        return list(dict.fromkeys(name for _, names, _ in self._converting for name in names))

    @cached_property
    def blocks(self) -> dict[str, list[str]]:
        """The prepared columns, by the kind of preprocessing that they get."""
        binned = [name for name, spec in self.features.items() if "bins" in spec]
        return {
            "numeric": self.names("numeric", "ordinal")
            + list(self.from_dates)
            + [name for name in self.features if name not in binned],
            "categorical": self.names("categorical") + binned,
            "text": self.names("text"),
        }

    def prepare(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rows of the training table, or conformed ones, which need no checks."""
        return columns.prepare(self.respelled(table), self._converting)


def feature_inputs(spec: dict[str, Any]) -> list[str]:
    return list(spec.get("ratio") or [spec.get("log") or spec["bins"]])


def _number_options(role: Role) -> dict[str, Any]:
    options = {"symbols": role.allowed_symbols, "lenient": role.is_lenient}
    return _decimal_option([role]) | {name: value for name, value in options.items() if value}


def _decimal_option(roles: list[Role]) -> dict[str, Any]:
    return {"decimal": ","} if any(role.spelling == "," for role in roles) else {}
