"""Every row that was read is either used, or left out for a stated reason."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Reason = Literal[
    "empty",
    "repeated_header",
    "footnote",
    "total",
    "where_false",
    "where_unknown",
    "zero_count",
    "zero_weight",
    "no_decision",
]


@dataclass(frozen=True)
class GroupCount:
    by: tuple[str]
    group: tuple[str | None]
    people: float


@dataclass(frozen=True)
class LeftOut:
    reason: Reason
    rows: int
    first: int | None  # its number; DuckDB and Spark have none
    people: float | None = None  # where the rows are people, and can be counted
    groups: tuple[GroupCount, ...] | None = None  # of each group column that can be read in these rows


@dataclass(frozen=True)
class Rows:
    read: int
    used: int
    left_out: tuple[LeftOut, ...]

    @classmethod
    def of(cls, used: int, left_out: Iterable[LeftOut]) -> "Rows":
        reasons = tuple(left_out)
        return cls(used + sum(each.rows for each in reasons), used, reasons)

    def without_groups(self) -> "Rows":
        return replace(self, left_out=tuple(replace(each, groups=None) for each in self.left_out))
