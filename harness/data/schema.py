"""What a study fixes about a table before it fits anything."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from harness.data.roles import Role
from harness.portable import columns
from harness.tasks.classification.target import Target

Conversion = tuple[Any, list[str], dict[str, Any]]
DATE_PARTS = ("month", "weekday", "weekend", "hour")


@dataclass(frozen=True)
class Schema:
    """The target, each column's role, and the declared orders and constructed features."""

    target: Target
    roles: list[Role]
    orders: dict[str, list[str]]
    features: dict[str, dict[str, Any]]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        roles = [Role(**role) for role in stored["roles"]]
        return cls(Target(**stored["target"]), roles, stored["orders"], stored["features"])

    def names(self, *kinds: str) -> list[str]:
        return [role.name for role in self.roles if role.kind in kinds]

    @cached_property
    def conversions(self) -> list[Conversion]:
        """The steps of `prepare`: a function, the columns that it reads, and its arguments."""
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
        return list(dict.fromkeys(name for _, names, _ in self.conversions for name in names))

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
        return columns.prepare(table, self.conversions)


def feature_inputs(spec: dict[str, Any]) -> list[str]:
    return list(spec.get("ratio") or [spec.get("log") or spec["bins"]])


def _decimal_option(roles: list[Role]) -> dict[str, Any]:
    return {"decimal": ","} if any(role.spelling == "," for role in roles) else {}
