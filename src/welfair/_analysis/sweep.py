"""The fair selection across alpha."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from welfair._analysis import bootstrap
from welfair._analysis.gather import MOST_RESAMPLES, gather, group_tables, not_in_engine, share, whole_number
from welfair._analysis.notes import data_notes
from welfair._analysis.parity_alpha import parity_alphas
from welfair._analysis.path import Path
from welfair._capacity import Capacity
from welfair._data import utilities
from welfair._data.cells import Reading
from welfair._data.dataset import Dataset, as_list
from welfair._errors import InputError
from welfair._parity.parity_alpha import TOLERANCE, ParityAlpha
from welfair._parity.rates import COMPARED, RATES
from welfair._parity.samples import defined, whole
from welfair._parity.table import MIN_GROUP, Standards
from welfair._parity.tally import Groups, Name
from welfair._progress import progress
from welfair._result import Result, plain
from welfair._welfare import names
from welfair._welfare.additive import AlphaFair
from welfair._welfare.crowd import LocalCrowd

if TYPE_CHECKING:
    import altair as alt

    from welfair._analysis.audit_result import Audit
    from welfair._present.document import Document

MOST_ALPHAS = 1_001
ALPHAS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, np.inf)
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
        searches = [lambda table=table: table.parity_alpha for table in self.tables]
        return _swept(self._path, alphas, self._groups, searches, self.utilities, self.rules, self.notes)

    def to_dict(self) -> dict[str, Any]:
        result = super().to_dict()
        for own, table in zip(result["tables"], self.tables):
            own["parity_alpha"] = plain(table.parity_alpha)
        reason = (
            {"reason": "the engine cannot sum the welfare at so large an alpha"}
            if None in self.welfare
            else {}
        )
        return result | result["tables"][-1] | {"welfare": plain(self.welfare)} | reason

    def plot(self, metric: str = "selection_rate", table: int = -1) -> alt.TopLevelMixin:
        """Each group's fair rate across alpha, with the alphas of parity marked."""
        from welfair._present import charts

        return charts.sweep_chart(self, metric, table)

    def _document(self) -> Document:
        from welfair._present import sweep

        return sweep.document(self)


def sweep(
    data: Any,
    *,
    group: str | Sequence[str],
    capacity: int | float | str,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    qualified: str | None = None,
    alphas: Sequence[float | str] | str | None = None,
    welfare: names.WelfareName | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    where: str | None = None,
    reference: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    count: str | None = None,
    weight: str | None = None,
    tolerance: float = TOLERANCE,
    resamples: int = 0,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Sweep:
    """Fill the places fairly at each alpha, and find the alphas at which each parity holds.

    With `welfare`, such as `"kolm-pollak"`, the sweep is across that function's own parameter. The other
    arguments are those of `welfair sweep --help`.

    >>> import welfair as wf
    >>> people = {"group": ["A", "B", "A"], "gain": [10, 3, 0.3], "income": [4, 2, 1]}
    >>> result = wf.sweep(people, group="group", benefit="gain", baseline="income", capacity=1, alphas=[0, 2, 6])
    >>> result.groups[1].selection_rate
    (0.0, 1.0, 0.0)
    """
    rules = {"qualified": qualified, "where": where, "count": count, "weight": weight}
    roles = {"benefit": benefit, "baseline": baseline, "score": score, "gain": gain, "loss": loss, **rules}
    utilities.check_arguments(dict(roles), calibrate, needed=True)
    if not as_list(group):
        raise InputError("Name at least one --group, such as --group sex.")
    limit, tolerance = Capacity.parse(capacity), share("--tolerance", tolerance)
    whole_number("--resamples", resamples, MOST_RESAMPLES)
    named = None if names.family(welfare) else names.resolve(None, welfare)
    family = type(named) if named and named.parameter_name else names.family(welfare)
    values = _values(alphas, named, family)
    function = family(1.0) if family else named
    assert function

    dataset = Dataset(data, Reading(sheet, encoding, decimal, date_format), group, **roles)
    dataset.resolve()
    assumed = utilities.prepare(dataset, calibrate)
    tally = dataset.tally(as_list(unknown))
    standards = Standards(
        whole_number("--min-group", min_group), dataset.references(reference), whole_number("--seed", seed)
    )
    tables = [groups for _, groups in group_tables(tally, len(dataset.groups))]
    places = limit.places(float(tally.sums[:, 1].sum()))
    gathering = gather(dataset, tally, tables[-1], function, places, function.needs_positive)
    if resamples and gathering.table is None:
        raise not_in_engine(dataset, "--resamples")
    crowd = gathering.crowd
    everyone = crowd.people if isinstance(crowd, LocalCrowd) else None
    path = (
        Path(crowd, family, family.scan(everyone)) if family else Path(crowd, lambda _: function, np.zeros(1))
    )

    def search(groups: Groups) -> Mapping[str, ParityAlpha]:
        def find(path: Path) -> dict[str, ParityAlpha]:
            return parity_alphas(path, groups, groups.comparable(min_group), highest, tolerance)

        if not family:
            return {}
        highest = standards.reference(groups, path.points(groups, path.scan[:1]).chosen[0, :-1])
        if not resamples or gathering.table is None:
            return find(path)
        draws = [find(again) for again, _ in bootstrap.resampled(path, gathering.table, resamples, seed)]
        return bootstrap.with_intervals(find(path), draws)

    if not values:
        values = (
            ALPHAS
            if family is AlphaFair
            else tuple(path.scan[np.linspace(0, len(path.scan) - 1, 11).astype(int)])
        )
    searches = [lambda groups=groups: search(groups) for groups in tables]
    notes = (*dataset.notes, *data_notes(tally, tables, decided=False))
    stated = {role: dataset.formulas[role].request.text for role in rules if role in dataset}
    return _swept(path, values, tables, searches, assumed, stated, notes)


def sweep_of(audit: Audit, alphas: Sequence[float] | None) -> Sweep:
    record = audit._record
    if not record.path or not audit.utilities:
        raise InputError("Alpha needs positive utilities. Give the audit --benefit and --baseline.")
    searches = [lambda table=table: table.parity_alpha or {} for table in audit.tables]
    values = _values(alphas, None, AlphaFair) or ALPHAS
    return _swept(record.path, values, record.groups, searches, audit.utilities, audit.rules, audit.notes)


def _values(alphas: Any, named: Any, family: Any) -> Sequence[float]:
    """The values of the parameter to show; none if the choice is left to us."""
    if named and alphas is not None:
        advice = f"name it without a value: --welfare {named.name}" if family else "leave --alphas out"
        raise InputError(f"--alphas has nothing to vary in {named}. To go on, {advice}.")
    if named:
        return [named.parameter if family else 0.0]
    given = (
        alphas.split(",") if isinstance(alphas, str) else [] if alphas is None else np.ravel(alphas).tolist()
    )
    if len(given) > MOST_ALPHAS or (alphas is not None and not given):
        raise InputError(
            f"--alphas has {len(given):,} values. Give from 1 to {MOST_ALPHAS:,}, such as 0,1,inf."
        )
    return [names.parameter(value, family.parameter_name) for value in given]


def _swept(
    path: Path,
    alphas: Sequence[float],
    tables: Sequence[Groups],
    searches: Sequence[Any],
    assumed: utilities.Utilities,
    rules: Mapping[str, str],
    notes: tuple[str, ...],
) -> Sweep:
    function = path.family(alphas[0])
    if type(function) is AlphaFair:
        most, *benefits = (shares.benefit for shares in path.shares([0, *alphas]))
    else:
        most, benefits = (
            path.crowd.shares([AlphaFair(0.0)])[0].benefit,
            [s.benefit for s in path.shares(alphas)],
        )
    return Sweep(
        people=whole(tables[0].sums[:, 0].sum()),
        places=whole(path.crowd.places),
        function=function.name,
        parameter=function.parameter_name,
        alphas=tuple(map(float, alphas)),
        total_benefit=tuple(benefits),
        price_of_fairness=tuple(most - each if most - each > 1e-12 * abs(most) else 0.0 for each in benefits),
        harmed=path.crowd.harmed,
        utilities=assumed,
        rules=rules,
        notes=notes,
        tables=tuple(_table(path, alphas, groups, search) for groups, search in zip(tables, searches)),
        _path=path,
        _groups=tables,
    )


def _table(path: Path, alphas: Sequence[float], groups: Groups, search: Any) -> SweepTable:
    counts = path.points(groups, alphas).counts
    shown = COMPARED if groups.labelled and not groups.labels_depend_on_decision.all() else COMPARED[:1]
    rates = {rate: RATES[rate](counts).T.tolist() for rate in shown}

    def row(at: int) -> GroupSweep:
        own: dict[str, Any] = {rate: tuple(map(defined, values[at])) for rate, values in rates.items()}
        reasons = "; ".join(RATES[rate].lacking for rate, values in own.items() if None in values)
        return GroupSweep(groups.names[at], whole(groups.heads.people[at]), **own, reason=reasons or None)

    return SweepTable(groups.by, whole(groups.sums[-1, 0].sum()), tuple(map(row, range(len(groups)))), search)
