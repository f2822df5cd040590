"""What an audit finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from welfair._parity.metrics import RATES
from welfair._parity.table import ParityTable
from welfair._results.plain import Result

if TYPE_CHECKING:
    import altair as alt

    from welfair._base.files import FilePath
    from welfair._parity.informative import Informative
    from welfair._parity.ll144 import BiasAudit
    from welfair._parity.strata import Within
    from welfair._parity.tally import Groups
    from welfair._present.elements import Document
    from welfair._results.sweep import Sweep
    from welfair._table.source import Origin
    from welfair._table.utilities import Utilities
    from welfair._verbs.audit.gate import Check
    from welfair._welfare.alpha.implied_alpha import ImpliedAlpha
    from welfair._welfare.alpha.path import Path
    from welfair._welfare.alpha.ranges import ParityAlpha
    from welfair._welfare.assessment.costs import ParityCost
    from welfair._welfare.assessment.loss import Loss, WelfareSummary
    from welfair._welfare.assessment.sensitivity import Sensitivity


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
class Record:
    """What the report needs beyond the findings."""

    origin: Origin
    arguments: Mapping[str, Any]  # those that differ from their defaults
    groups: Sequence[Groups]  # by table
    path: Path | None


@dataclass(frozen=True, repr=False)
class Audit(Result):
    people: float
    undecided: float
    rules: Mapping[str, str]
    notes: tuple[str, ...]
    tables: tuple[AuditTable, ...]
    methods: Mapping[str, str]
    min_group: int
    seed: int
    _record: Record = field(compare=False)
    utilities: Utilities | None = None
    welfare: WelfareSummary | None = None
    ll144: tuple[BiasAudit, ...] | None = None
    checks: tuple[Check, ...] | None = None

    @property
    def passed(self) -> bool:
        """Whether every `require` condition holds."""
        return all(check.passed for check in self.checks or ())

    @property
    def groups(self) -> pl.DataFrame:
        """A row for each group of each table. The columns are always the same; what is unknown is null."""
        estimates = [*RATES, "impact_ratio"]
        schema: dict[str, Any] = dict.fromkeys(["by", "group"], pl.String)
        schema |= dict.fromkeys(["people", "selected"], pl.Int64)
        schema |= {name + end: pl.Float64 for name in estimates for end in ("", "_low", "_high")}
        schema |= dict.fromkeys(["p_value", "adjusted_p_value", "z", "shortfall", "fair_rate"], pl.Float64)
        schema |= dict.fromkeys(["below_four_fifths", "small", "reference"], pl.Boolean)
        rows = [
            (
                *(" / ".join(table.by), " / ".join(row.group), row.people, row.selected),
                *(
                    getattr(getattr(row, name), end, None)
                    for name in estimates
                    for end in ("value", "low", "high")
                ),
                *((test := row.against_reference["selection_rate"]).p_value, test.adjusted_p_value),
                *(row.z, row.shortfall, row.fair_rate, row.below_four_fifths, row.small),
                row.group == table.reference,
            )
            for table in self.tables
            for row in table.groups
        ]
        return pl.DataFrame(rows, schema, orient="row")

    @property
    def parity(self) -> pl.DataFrame:
        """A row for each parity of each table, over all groups and then over the large ones."""
        figures = dict.fromkeys(["difference", "ratio", "p_value"], pl.Float64)
        words = dict.fromkeys(["verdict", "highest", "lowest", "reason"], pl.String)
        schema = {"by": pl.String, "parity": pl.String} | figures | words
        schema |= {f"large_groups_{name}": kind for name, kind in (figures | words).items()}

        def cells(gap: Any) -> list[Any]:
            values = (getattr(gap, name) for name in figures | words)
            return [" / ".join(value) if isinstance(value, tuple) else value for value in values]

        rows = [
            (" / ".join(table.by), name, *cells(gap), *cells(gap.large_groups))
            for table in self.tables
            for name, gap in table.parity.items()
        ]
        return pl.DataFrame(rows, schema, orient="row")

    def sweep(self, alphas: Sequence[float] | None = None) -> Sweep:
        """The fair selection across alpha, for these people and this number of places."""
        from welfair._results.sweep import sweep_of

        return sweep_of(self, alphas)

    def plot(self, metric: str = "selection_rate", table: int = 0) -> alt.TopLevelMixin:
        """One of the report's charts: any rate by group, or `"fair_rate"` across alpha."""
        from welfair._present.charts import titled as charts

        return charts.audit_chart(self, metric, table)

    def to_html(self, path: FilePath | None = None, *, hide_below: int = 0) -> str:
        """One self-contained page, also written to `path` if given. `hide_below` withholds smaller groups."""
        from welfair._present import report

        return report.write(self, path, hide_below)

    def _document(self) -> Document:
        from welfair._present.sections import audit

        return audit.document(self)
