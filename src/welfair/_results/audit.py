"""What an audit finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from welfair._base.notes import Note
from welfair._parity import metrics
from welfair._parity.comparisons import Contrast, Estimate
from welfair._parity.gaps import Parity
from welfair._parity.informative import Informative
from welfair._parity.ll144 import BiasAudit
from welfair._parity.strata import Within
from welfair._parity.table import GroupRates, ParityTable
from welfair._parity.tally import Name
from welfair._results.findings import Finding, Topic
from welfair._results.plain import NOT_IN_JSON
from welfair._table.ledger import Rows
from welfair._table.source import Origin
from welfair._table.table import Utilities
from welfair._welfare.alpha.implied_alpha import ImpliedAlpha
from welfair._welfare.alpha.ranges import ParityAlpha
from welfair._welfare.assessment.costs import ParityCost
from welfair._welfare.assessment.loss import Loss, WelfareSummary
from welfair._welfare.assessment.sensitivity import Sensitivity

_ENDS = {
    "": "value",
    "_low": "low",
    "_high": "high",
}  # a column's suffix, and the part of an estimate that it holds
_GAP_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["difference", "ratio", "p_value"], pl.Float64),
    **dict.fromkeys(["verdict", "highest", "lowest", "reason"], pl.String),
}


@dataclass(frozen=True)
class AuditTable(ParityTable):
    within: Within | None = None
    informative: Informative | None = None
    implied_alpha: ImpliedAlpha | None = None
    parity_alpha: Mapping[str, ParityAlpha] | None = None
    loss: Loss | None = None
    parity_cost: Mapping[str, ParityCost] | None = None
    sensitivity: Sensitivity | None = None


@dataclass(frozen=True)
class Check:
    """A required condition, in one table."""

    condition: str
    by: Name  # empty for the welfare
    value: float | str | None
    passed: bool
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class AuditResult:
    people: float
    undecided: float
    rows: Rows | None  # None only in a report that withholds the totals
    rules: Mapping[str, str]
    notes: tuple[Note, ...]
    tables: tuple[AuditTable, ...]
    methods: Mapping[str, str]
    min_group: int
    seed: int
    utilities: Utilities | None = None
    welfare: WelfareSummary | None = None
    ll144: tuple[BiasAudit, ...] | None = None
    checks: tuple[Check, ...] | None = None
    findings: tuple[Finding, ...] = field(metadata=NOT_IN_JSON, compare=False)  # the headline comes first
    origin: Origin = field(metadata=NOT_IN_JSON, compare=False)
    flags: tuple[str, ...] = field(metadata=NOT_IN_JSON, compare=False)  # that run it again

    @property
    def passed(self) -> bool:
        """Whether every `require` condition holds."""
        return all(check.passed for check in self.checks or ())

    def findings_on(self, by: Name, *topics: Topic) -> list[Finding]:
        return [finding for finding in self.findings if finding.by == by and finding.topic in topics]

    @property
    def groups(self) -> pl.DataFrame:
        """A row for each group of each table. The columns are always the same; what is unknown is null."""
        is_fractional = any(row.selected % 1 for table in self.tables for row in table.groups)
        schema: dict[str, Any] = {
            "by": pl.String,
            "group": pl.String,
            "people": pl.Int64,
            "selected": pl.Float64 if is_fractional else pl.Int64,
        }
        schema |= {name + end: pl.Float64 for name in (*metrics.reported(), "impact_ratio") for end in _ENDS}
        schema |= dict.fromkeys(["p_value", "adjusted_p_value", "z", "shortfall", "fair_rate"], pl.Float64)
        schema |= dict.fromkeys(["below_four_fifths", "small", "reference"], pl.Boolean)
        return pl.DataFrame([_group_row(table, row) for table in self.tables for row in table.groups], schema)

    @property
    def parity(self) -> pl.DataFrame:
        """A row for each parity of each table, over all groups and then over the large ones."""
        schema = {"by": pl.String, "parity": pl.String} | _GAP_COLUMNS
        schema |= {f"large_groups_{name}": kind for name, kind in _GAP_COLUMNS.items()}
        rows = [
            (" / ".join(table.by), name, *_gap_cells(gap), *_gap_cells(gap.large_groups))
            for table in self.tables
            for name, gap in table.parity.items()
        ]
        return pl.DataFrame(rows, schema, orient="row")


def _group_row(table: AuditTable, row: GroupRates) -> dict[str, Any]:
    estimates: dict[str, Estimate | Contrast] = {**row.by_metric, "impact_ratio": row.impact_ratio}
    return {
        "by": " / ".join(table.by),
        "group": " / ".join(row.group),
        "people": row.people,
        "selected": row.selected,
        **{
            name + end: getattr(each, part) for name, each in estimates.items() for end, part in _ENDS.items()
        },
        "p_value": row.selection_gap.p_value,
        "adjusted_p_value": row.selection_gap.adjusted_p_value,
        "z": row.z,
        "shortfall": row.shortfall,
        "fair_rate": row.fair_rate,
        "below_four_fifths": row.below_four_fifths,
        "small": row.small,
        "reference": row.group == table.reference,
    }


def _gap_cells(gap: Parity | None) -> list[Any]:
    values = (getattr(gap, name) for name in _GAP_COLUMNS)
    return [" / ".join(value) if isinstance(value, tuple) else value for value in values]
