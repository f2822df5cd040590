"""What `sweep` returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.progress import progress
from welfair._parity.metrics import COMPARED, RATES
from welfair._parity.samples import UNSEEN, defined, whole
from welfair._parity.tally import Groups, Name
from welfair._results.plain import Result, plain
from welfair._table import utilities
from welfair._welfare.alpha.path import Path
from welfair._welfare.alpha.ranges import ParityAlpha
from welfair._welfare.assessment.loss import excess
from welfair._welfare.functions import registry as names
from welfair._welfare.functions.additive import AlphaFair, KolmPollak

if TYPE_CHECKING:
    import altair as alt

    from welfair._present.elements import Document
    from welfair._results.audit import Audit

ALPHAS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, np.inf)  # shown where none are named
Rates = tuple[float | None, ...]


@dataclass(frozen=True)
class GroupSweep:
    """One rate for each alpha."""

    group: Name
    people: float
    selection_rate: Rates
    true_positive_rate: Rates | None = None
    false_positive_rate: Rates | None = None
    precision: Rates | None = None
    reason: str | None = None  # for any rate that is undefined


@dataclass(frozen=True)
class SweepTable:
    by: Name
    unknown: float
    groups: tuple[GroupSweep, ...]
    _parity_alpha: Callable[[], Mapping[str, ParityAlpha]] = field(compare=False, repr=False)

    @cached_property
    def parity_alpha(self) -> Mapping[str, ParityAlpha]:
        """Found by a search of its own over all alphas, when it is first asked for."""
        return self._parity_alpha()


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """`groups` and `parity_alpha` are those of the last table: the intersection, if there is one."""

    people: float
    places: float
    function: str
    parameter: str | None  # what `alphas` holds values of
    alphas: tuple[float, ...]
    total_benefit: tuple[float, ...]
    price_of_fairness: tuple[float, ...]  # the total benefit given up against alpha 0
    harmed: float
    utilities: utilities.Utilities
    rules: Mapping[str, str]
    notes: tuple[str, ...]
    tables: tuple[SweepTable, ...]
    _path: Path = field(compare=False)
    _groups: Sequence[Groups] = field(compare=False)

    @property
    def groups(self) -> tuple[GroupSweep, ...]:
        return self.tables[-1].groups

    @property
    def parity_alpha(self) -> Mapping[str, ParityAlpha]:
        return self.tables[-1].parity_alpha

    @cached_property
    def welfare(self) -> Rates:
        """Of each alpha's selection, by that alpha. It reads every row, so it waits until it is asked for."""
        with progress("Measuring welfare"):
            return tuple(map(defined, self._path.crowd.values(list(map(self._path.family, self.alphas)))))

    @property
    def rates(self) -> pl.DataFrame:
        """A row for each table, group and alpha. The columns are always the same."""
        schema = {"by": pl.String, "group": pl.String} | dict.fromkeys(["alpha", *COMPARED], pl.Float64)
        rows = [
            (" / ".join(table.by), " / ".join(row.group), *values)
            for table in self.tables
            for row in table.groups
            for values in zip(
                self.alphas, *(getattr(row, rate) or [None] * len(self.alphas) for rate in COMPARED)
            )
        ]
        return pl.DataFrame(rows, schema, orient="row")

    def at(self, alphas: Sequence[float]) -> Sweep:
        """The same sweep at other alphas, without reading the data again."""
        values, search = names.parameters(alphas, self.parameter or "alpha"), partial(_parity_alphas, self)
        return swept(self._path, values, self._groups, search, self.utilities, self.rules, self.notes)

    def to_dict(self) -> dict[str, Any]:
        result = super().to_dict()
        for own, table in zip(result["tables"], self.tables):
            own["parity_alpha"] = plain(table.parity_alpha)
        reason = (
            {"reason": "the engine cannot sum the welfare at so large an alpha"}
            if None in self.welfare
            else {}
        )
        return {**result, **result["tables"][-1], "welfare": plain(self.welfare), **reason}

    def plot(self, metric: str = "selection_rate", table: int = -1) -> alt.TopLevelMixin:
        """Each group's fair rate across alpha, with the alphas of parity marked."""
        from welfair._present.charts import titled as charts

        return charts.sweep_chart(self, metric, table)

    def _document(self) -> Document:
        from welfair._present.sections import sweep

        return sweep.document(self)


def sweep_of(audit: Audit, alphas: Sequence[float] | None) -> Sweep:
    record = audit._record
    if not record.path or not audit.utilities:
        raise InputError("Alpha needs positive utilities. Give the audit --benefit and --baseline.")
    values, search = ALPHAS if alphas is None else names.parameters(alphas), partial(_parity_alphas, audit)
    return swept(record.path, values, record.groups, search, audit.utilities, audit.rules, audit.notes)


def _parity_alphas(result: Audit | Sweep) -> list[Mapping[str, ParityAlpha]]:
    return [table.parity_alpha or {} for table in result.tables]


def swept(
    path: Path,
    alphas: Sequence[float],
    tables: Sequence[Groups],
    search: Callable[[], Sequence[Mapping[str, ParityAlpha]]],  # by table
    assumed: utilities.Utilities,
    rules: Mapping[str, str],
    notes: tuple[str, ...],
) -> Sweep:
    function = path.family(alphas[0])
    *benefits, most = (shares.benefit for shares in path.shares([*alphas, 0]))
    if path.family(0) not in (AlphaFair(0.0), KolmPollak(0.0)):
        most = path.crowd.shares([AlphaFair(0.0)])[0].benefit
    return Sweep(
        people=whole(tables[0].sums[:, 0].sum()),
        places=whole(path.crowd.places),
        function=function.name,
        parameter=function.parameter_name,
        alphas=tuple(map(float, alphas)),
        total_benefit=tuple(benefits),
        price_of_fairness=tuple(max(excess(most, each), 0.0) for each in benefits),
        harmed=path.crowd.harmed,
        utilities=assumed,
        rules=rules,
        notes=notes,
        tables=tuple(
            _table(path, alphas, groups, lambda at=at: search()[at]) for at, groups in enumerate(tables)
        ),
        _path=path,
        _groups=tables,
    )


def _table(path: Path, alphas: Sequence[float], groups: Groups, search: Any) -> SweepTable:
    counts = path.points(groups, alphas).counts
    shown = COMPARED if groups.labelled else COMPARED[:1]
    rates = {rate: RATES[rate](counts).T.tolist() for rate in shown}

    def row(at: int) -> GroupSweep:
        own: dict[str, Any] = {rate: tuple(map(defined, values[at])) for rate, values in rates.items()}
        reasons = "; ".join(RATES[rate].lacking for rate, values in own.items() if None in values)
        if groups.labelled and groups.labels_depend_on_decision[at]:
            own, reasons = own | dict.fromkeys(shown[1:], (None,) * len(alphas)), UNSEEN
        return GroupSweep(groups.names[at], whole(groups.heads.people[at]), **own, reason=reasons or None)

    return SweepTable(groups.by, whole(groups.sums[-1, 0].sum()), tuple(map(row, range(len(groups)))), search)
