"""Each group's rates across alpha, and the alphas at which they agree (Theorems 5.1, 6.1 and 7.1)."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np
from scipy.optimize import minimize_scalar

from welfair._base.arrays import Floats
from welfair._base.tolerances import RATE_ROUNDING
from welfair._paper.model.fair_rates import fair_rates
from welfair._paper.model.group import Checked
from welfair._paper.model.intervals import EVERY, narrow, tidy
from welfair._parity.counts import Counts
from welfair._parity.metrics import PARITIES
from welfair._spec.kinds import LARGEST_PARAMETER
from welfair._spec.parts import TOLERANCE
from welfair._welfare.alpha.ranges import Crossing, Interval, ParityAlpha
from welfair._welfare.functions.additive import SCAN

# The model has these four alone, since its searches rest on their rates being monotone in the selection rate.
MODELLED = ("demographic_parity", "equal_opportunity", "equalized_odds", "predictive_parity")
METRICS = {metric.name: metric for name in MODELLED for metric in PARITIES[name].metrics}
Comparison = tuple[str, int, int]  # a rate, and two groups that both have it


class AcrossAlpha:
    """The fair selections of one population at one capacity. Each alpha is solved once."""

    def __init__(self, groups: Sequence[Checked], capacity: float) -> None:
        self.groups, self.capacity = groups, capacity
        self.labelled = groups[0].qualified is not None
        # Two people swap rank at most once, so two groups' rates are monotone. With more they need a scan.
        steps = [0.0, 1.0, 3.0, 30.0] if len(groups) <= 2 else SCAN[:-1].tolist()
        self._grid = [*steps, LARGEST_PARAMETER, math.inf]
        self._everyone = np.array(
            [(0, 0, 1) if g.qualified is None else (g.qualified, 1 - g.qualified, 0) for g in groups], float
        )
        self._counts: dict[float, Counts] = {}
        self._rates: dict[tuple[str, float], Floats] = {}

    def rate(self, name: str, alpha: float) -> Floats:
        """One of METRICS for each group, or NaN where a group lacks it."""
        if (name, alpha) not in self._rates:
            values = METRICS[name](self._tally(alpha))
            if name == "precision" and self.labelled:  # with nobody selected, the paper keeps the limit
                values = np.where(np.isnan(values), self._everyone[:, 0] > 0, values)
            self._rates[name, alpha] = values
        return self._rates[name, alpha]

    def ranges(self, parity: str) -> tuple[Interval, ...]:
        """Every alpha at which the parity holds, for a parity that is defined."""
        return self._within(self._comparisons(parity), 0)

    def parity_alpha(self, parity: str) -> ParityAlpha:
        comparisons = self._comparisons(parity)
        for metric in PARITIES[parity].metrics:
            if all(rate != metric.name for rate, _, _ in comparisons):
                return ParityAlpha.undefined(f"fewer than two groups have a {metric.title}")
        ranges = self.ranges(parity)
        closest, gap = (ranges[0][0], 0.0) if ranges else self._closest(comparisons)
        return ParityAlpha(
            ranges=ranges,
            near=self._within(comparisons, TOLERANCE),
            closest=closest,
            gap=gap,
            reason=None if ranges else self._why_never(comparisons),
            crossings=self._crossings(comparisons) if len(self.groups) > 2 else None,
        )

    def _tally(self, alpha: float) -> Counts:
        """Within a group the qualified are selected first (section 6)."""
        if alpha not in self._counts:
            rates = fair_rates(self.groups, self.capacity, alpha)
            before = self._everyone.cumsum(axis=1) - self._everyone
            selected = np.minimum(np.maximum(rates[:, None] - before, 0), self._everyone)
            self._counts[alpha] = Counts.of(selected, self._everyone)
        return self._counts[alpha]

    def _comparisons(self, parity: str) -> list[Comparison]:
        return [
            (metric.name, one, other)
            for metric in PARITIES[parity].metrics
            for one, other in permutations(np.flatnonzero(~np.isnan(self.rate(metric.name, 0))).tolist(), 2)
        ]

    def _lead(self, comparison: Comparison, alpha: float) -> float:
        name, one, other = comparison
        rates = self.rate(name, alpha)
        return float(rates[one] - rates[other])

    def _within(self, comparisons: Sequence[Comparison], tolerance: float) -> tuple[Interval, ...]:
        """Where no group leads another by more than the tolerance."""
        intervals: Sequence[Interval] = EVERY
        for each in comparisons:

            def excess(alpha: float, comparison: Comparison = each) -> float:
                return self._lead(comparison, alpha) - tolerance

            intervals = narrow(intervals, excess, self._grid)
        return tidy(intervals)

    def _closest(self, comparisons: Sequence[Comparison]) -> tuple[float, float]:
        """The first alpha with the smallest gap, and that gap."""

        def gap(alpha: float) -> float:
            return max(self._lead(comparison, alpha) for comparison in comparisons)

        grid = self._grid
        best = min(grid, key=gap)
        at = grid.index(best)
        if len(self.groups) > 2 and at < len(grid) - 3:
            bounds = grid[max(at - 1, 0)], grid[at + 1]
            refined = minimize_scalar(gap, bounds=bounds, method="bounded", options={"xatol": 1e-9})
            best = min(best, float(refined.x), key=gap)
        least = gap(best)
        closest = tidy(narrow(EVERY, lambda alpha: gap(alpha) - least, sorted({*grid, best})))[0][0]
        return closest, least

    def _why_never(self, comparisons: Sequence[Comparison]) -> str:
        if self.rate("selection_rate", 0).min() >= 1 - RATE_ROUNDING:
            return "everyone is selected, so alpha changes nothing"
        for comparison in comparisons:
            if self._within([comparison], 0):
                continue
            name, ahead, behind = comparison
            if name == "precision":  # it falls as more are selected
                ahead, behind = behind, ahead
            favoured, short = self.groups[ahead], self.groups[behind]
            most = max(self.rate("selection_rate", alpha)[behind] for alpha in self._grid)
            if short.benefits.above(0) - RATE_ROUNDING <= most < 1:
                return (
                    f'"{short.name}" falls short of "{favoured.name}" even when all its people who gain '
                    "are selected, and selection would harm the rest"
                )
            return (
                f'plain utility (alpha 0) already favours "{favoured.name}" over "{short.name}", '
                "and no larger alpha closes the gap"
            )
        return "the groups' rates meet in pairs, but never all at one alpha"

    def _crossings(self, comparisons: Sequence[Comparison]) -> tuple[Crossing, ...]:
        """Against the group that plain utility selects most, of those with every rate compared."""
        names = {name for name, _, _ in comparisons}
        having = np.flatnonzero(~np.isnan(sum(self.rate(name, 0) for name in names))).tolist()
        reference = max(having, key=lambda group: self.rate("selection_rate", 0)[group], default=0)
        return tuple(
            Crossing(
                (self.groups[group].name,),
                (self.groups[reference].name,),
                self._within([c for c in comparisons if {*c[1:]} == {group, reference}], 0),
            )
            for group in having
            if group != reference
        )
