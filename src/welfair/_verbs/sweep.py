"""The best selection across alpha."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._engines.open import open_engine
from welfair._parity import metrics
from welfair._parity.counts import defined, whole
from welfair._parity.samples import UNSEEN
from welfair._parity.table import Standards
from welfair._parity.tally import Groups
from welfair._results.sweep import ByAlpha, GroupSweep, ParityAlphas, RateTable, SweepRates
from welfair._spec.verbs import SweepSpec
from welfair._table.groups import references
from welfair._table.ledger import Rows
from welfair._table.prepare import prepare
from welfair._table.table import Utilities
from welfair._table.tally import tally
from welfair._verbs.notes import data_notes, unused_counts
from welfair._welfare.alpha.path import AlphaPath
from welfair._welfare.alpha.search import find_alphas
from welfair._welfare.assessment.loss import excess
from welfair._welfare.functions import registry
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.functions.base import Welfare

ALPHAS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, np.inf)  # shown where none are named


class Sweeper:
    """Gives a sweep's figures at any alphas. A pickle keeps those found so far, and none of the people."""

    def __init__(
        self,
        path: AlphaPath,
        tables: Sequence[Groups],
        rows: Rows,
        utilities: Utilities,
        rules: Mapping[str, str],
        notes: tuple[Note, ...],
        parity_alphas: ParityAlphas | Callable[[], ParityAlphas],  # or the search for them, which can wait
    ) -> None:
        self.path, self._tables, self._parity_alphas = path, tables, parity_alphas
        self._rows, self._utilities, self._rules, self._notes = rows, utilities, rules, notes

    def __getstate__(self) -> dict[str, Any]:
        self.parity_alphas()
        return vars(self)

    def parity_alphas(self) -> ParityAlphas:
        if callable(self._parity_alphas):
            self._parity_alphas = self._parity_alphas()
        return self._parity_alphas

    def welfare(self, alphas: Sequence[float]) -> ByAlpha:
        return tuple(map(defined, self.path.welfare(alphas)))

    def rates(self, alphas: Sequence[float]) -> SweepRates:
        benefits, most = self.path.benefits(alphas)
        return SweepRates(
            people=whole(self._tables[0].people),
            rows=self._rows,
            places=whole(self.path.pool.places),
            function=self.path.function,
            parameter=self.path.parameter,
            alphas=tuple(map(float, alphas)),
            total_benefit=tuple(benefits),
            price_of_fairness=tuple(max(excess(most, each), 0.0) for each in benefits),
            harmed=self.path.pool.harmed,
            utilities=self._utilities,
            rules=self._rules,
            notes=self._notes,
            tables=tuple(self._table(groups, alphas) for groups in self._tables),
        )

    def curves(self, alphas: Sequence[float]) -> SweepRates:
        """With the alphas in between that the search for parity visits anyway, so that they cost nothing."""
        between = [float(alpha) for alpha in self.path.scan if min(alphas) < alpha < max(alphas)]
        return self.rates(sorted({*alphas, *between}))

    def _table(self, groups: Groups, alphas: Sequence[float]) -> RateTable:
        counts, shown = self.path.points(groups, alphas).counts, metrics.compared(groups.labelled)
        rates = {name: metric(counts).T.tolist() for name, metric in shown.items()}
        people = groups.counts.people

        def row(at: int) -> GroupSweep:
            own = {name: tuple(map(defined, by_group[at])) for name, by_group in rates.items()}
            reason = "; ".join(shown[name].lacking for name, by_alpha in own.items() if None in by_alpha)
            if groups.labelled and groups.labels_depend_on_decision[at]:
                own |= {name: (None,) * len(alphas) for name, metric in shown.items() if metric.needs_labels}
                reason = UNSEEN
            return GroupSweep(groups.names[at], whole(people[at]), own, reason or None)

        return RateTable(groups.by, whole(groups.unknown), tuple(map(row, range(len(groups)))))


def sweep(data: Any, spec: SweepSpec) -> tuple[Sweeper, Sequence[float]]:
    """Also gives the alphas to show."""
    family, named_alphas = _family(spec)
    engine = open_engine(data, spec)
    table = prepare(engine, spec)
    tallied = tally(table)
    standards = Standards(
        spec.min_group, references(spec.reference or (), tallied.tally.groupings), spec.seed
    )
    places = spec.capacity.places(tallied.tally.weight, weighted=spec.weight is not None)
    applicants = engine.applicants(tallied.with_blocks(table), tallied.tables[-1], family, places)
    resamples = applicants.resamples(spec.resamples, spec.seed)
    path = AlphaPath(applicants.selector, family)

    def search() -> ParityAlphas:
        if not family.parameter_name:
            return [{} for _ in tallied.tables]
        found = find_alphas(path, tallied.tables, standards, spec.tolerance, resamples, decided=False)
        return [each.parity_alpha for each in found]

    assert table.utilities
    notes = (*table.notes, *tallied.notes, *unused_counts(table), *data_notes(tallied, decided=False))
    rows = Rows.of(tallied.rows, table.left_out)
    sweeper = Sweeper(path, tallied.tables, rows, table.utilities, spec.rules, notes, search)
    return sweeper, named_alphas or _usual_alphas(family, path)


def _family(spec: SweepSpec) -> tuple[Welfare, Sequence[float] | None]:
    """A member of the family to sweep, which needs whatever any of them does; and the values asked for, if any."""
    family = registry.family(spec.welfare)
    if family:
        return family, spec.alphas
    function = registry.resolve(welfare=spec.welfare)
    if spec.alphas is not None:
        advice = "leave it out"
        if function.parameter_name:
            advice = f"name the function without a value: {arg('welfare', function.name)}"
        raise InputError(f"{arg('alphas')} has nothing to vary in {function}. To go on, {advice}.")
    return function.at(1.0), [vars(function)["parameter"] if function.parameter_name else 0.0]


def _usual_alphas(family: Welfare, path: AlphaPath) -> Sequence[float]:
    if isinstance(family, AlphaFair):
        return ALPHAS
    return tuple(path.scan[np.linspace(0, len(path.scan) - 1, len(ALPHAS)).astype(int)])
