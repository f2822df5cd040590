"""What a sweep finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from welfair._base.notes import Note
from welfair._parity import metrics
from welfair._parity.metrics import SELECTION_RATE, ByMetric
from welfair._parity.tally import Name
from welfair._table.ledger import Rows
from welfair._table.table import Utilities
from welfair._welfare.alpha.ranges import ParityAlpha

ByAlpha = tuple[float | None, ...]
ParityAlphas = Sequence[Mapping[str, ParityAlpha]]  # by table and parity


@dataclass(frozen=True)
class GroupSweep(ByMetric[ByAlpha]):
    group: Name
    people: float
    by_metric: Mapping[str, ByAlpha]
    reason: str | None = None  # for any rate that is undefined

    @property
    def selection_rate(self) -> ByAlpha:
        return self.by_metric[SELECTION_RATE.name]


@dataclass(frozen=True)
class RateTable:
    by: Name
    unknown: float
    groups: tuple[GroupSweep, ...]


@dataclass(frozen=True, kw_only=True)
class SweepRates:
    """The quick part of a sweep. Each alpha's welfare, and the alphas of each parity, take more passes."""

    people: float
    rows: Rows
    places: float
    function: str
    parameter: str | None  # what `alphas` holds values of
    alphas: tuple[float, ...]
    total_benefit: tuple[float, ...]
    price_of_fairness: tuple[float, ...]  # the total benefit given up against alpha 0
    harmed: float
    utilities: Utilities
    rules: Mapping[str, str]
    notes: tuple[Note, ...]
    tables: tuple[RateTable, ...]

    @property
    def groups(self) -> tuple[GroupSweep, ...]:
        """Of the last table: the intersection, if there is one."""
        return self.tables[-1].groups

    @property
    def rates(self) -> pl.DataFrame:
        """A row for each table, group and alpha. The columns are always the same."""
        schema: dict[str, Any] = {"by": pl.String, "group": pl.String}
        schema |= dict.fromkeys(["alpha", *metrics.compared()], pl.Float64)
        rows = [
            {"by": " / ".join(table.by), "group": " / ".join(row.group), "alpha": alpha}
            | {name: rates[at] for name, rates in row.by_metric.items()}
            for table in self.tables
            for row in table.groups
            for at, alpha in enumerate(self.alphas)
        ]
        return pl.DataFrame(rows, schema)
