"""What a study fixes about a table before it fits anything."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from harness.data.roles import Role
from harness.portable import checks, columns
from harness.portable.columns import Conversion
from harness.tasks.choose import stored_target
from harness.tasks.target import Target

DATE_PARTS = ("month", "weekday", "weekend", "hour")


@dataclass(frozen=True)
class Schema:
    """The target, each column's role, and the declared orders and constructed features.

    `missing` are the spellings that a delivered pipeline blanks, as reading did for the search.
    """

    target: Target
    roles: list[Role]
    orders: dict[str, list[str]]
    features: dict[str, dict[str, Any]]
    missing: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        roles = [Role(**role) for role in stored["roles"]]
        return cls(stored_target(stored["target"]), roles, stored["orders"], stored["features"])

    @cached_property
    def verbatim(self) -> list[str]:
        """Columns to read as text, so that 007 stays 007 and 1.234 can be a thousand."""
        return [self.target.column] + [
            role.name
            for role in self.roles
            if role.kind in ("categorical", "ordinal", "text", "identifier", "date")
            or "." in (role.symbols or "")
        ]

    def names(self, *kinds: str) -> list[str]:
        return [role.name for role in self.roles if role.kind in kinds]

    def prepared_from(self, name: str) -> list[str]:
        """The prepared columns that one column of the table gives or has a part in."""
        return [f"{name} {part}" for part in DATE_PARTS] if name in self.names("date") else [name]

    @cached_property
    def conversions(self) -> list[Conversion]:
        """The steps of a delivered pipeline's `prepare`, which may be given any table."""
        return self._checks() + self._converting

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
            return checks.check_dates, [], {"pattern": role.spelling}
        if not role.holds_numbers or (role.is_lenient and role.symbols is None):
            return None  # with `symbols` unrecorded, its training cells may not pass
        options = {"symbols": role.allowed_symbols, "lenient": role.is_lenient}
        given = {name: value for name, value in options.items() if value}
        return checks.check_numbers, [], _decimal_option([role]) | given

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
        return found + [self._constructed(name, spec) for name, spec in self.features.items()]

    @staticmethod
    def _grouping(role: Role) -> tuple[str, str]:
        return role.kind, role.name if role.kind == "ordinal" else role.spelling

    def _conversion(self, role: Role, names: list[str]) -> Conversion:
        if role.kind == "numeric":
            return columns.as_numbers, names, _decimal_option([role])
        if role.kind == "ordinal":
            return columns.as_ranks, names, {"order": self.orders[role.name]}
        if role.kind == "date":
            return columns.as_date_parts, names, {"pattern": role.spelling}
        if role.holds_numbers:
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
            + [f"{name} {part}" for name in self.names("date") for part in DATE_PARTS]
            + [name for name in self.features if name not in binned],
            "categorical": self.names("categorical") + binned,
            "text": self.names("text"),
        }

    def prepare(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rows of the training table, which need no checks."""
        return columns.prepare(table, self._converting)


def feature_inputs(spec: dict[str, Any]) -> list[str]:
    return list(spec.get("ratio") or [spec.get("log") or spec["bins"]])


def _decimal_option(roles: list[Role]) -> dict[str, Any]:
    return {"decimal": ","} if any(role.spelling == "," for role in roles) else {}
