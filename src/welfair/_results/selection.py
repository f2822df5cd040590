"""What a selection comes to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from welfair._base.notes import Note
from welfair._parity.tally import Name
from welfair._table.ledger import Rows
from welfair._table.table import Utilities
from welfair._welfare.allocation import Budget, HeldParity
from welfair._welfare.policy import Cutoff


@dataclass(frozen=True, kw_only=True)
class SelectionTerms:
    """What was asked, which is known as soon as the selection is made."""

    people: int
    rows: Rows
    rules: Mapping[str, str]
    capacity: int | None = None
    alpha: float | None = None
    seed: int
    utilities: Utilities


@dataclass(frozen=True)
class Lottery:
    people: int
    places: float


@dataclass(frozen=True)
class GroupGain:
    group: tuple[str | None, ...]
    people: int
    selected: int
    selection_rate: float
    fair_rate: float  # the mean chance, before any lottery
    benefit: float  # in total, by chance


@dataclass(frozen=True)
class GainTable:
    by: Name
    groups: tuple[GroupGain, ...]


@dataclass(frozen=True)
class WelfareGain:
    function: str
    measure: str
    nobody: float
    optimal: float  # the welfare of this selection


@dataclass(frozen=True)
class Summary:
    selected: int
    harmed: float
    total_benefit: float
    price_of_fairness: float  # the total benefit given up against alpha 0
    price_of_fairness_share: float | None
    welfare: WelfareGain
    tables: tuple[GainTable, ...]
    notes: tuple[Note, ...]
    cutoff: Cutoff | None = None
    lottery: Lottery | None = None
    budget: Budget | None = None
    parity: HeldParity | None = None
    reason: str | None = None

    @property
    def groups(self) -> pl.DataFrame:
        schema: dict[str, Any] = {
            "by": pl.String,
            "group": pl.String,
            "people": pl.Int64,
            "selected": pl.Int64,
        }
        schema |= dict.fromkeys(["selection_rate", "fair_rate", "benefit"], pl.Float64)
        rows = [
            vars(row) | {"by": " / ".join(table.by), "group": " / ".join(filter(None, row.group)) or None}
            for table in self.tables
            for row in table.groups
        ]
        return pl.DataFrame(rows, schema)
