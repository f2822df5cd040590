"""The best selection that has a parity.

A policy ranks people by their differential within each group, and may draw its cut-off by lot. It never
picks by the label, which nobody knows when deciding. The parity holds in the chances.
"""

from functools import cache, cached_property

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints
from welfair._parity.metrics import PARITIES, RATES, Counts, divide
from welfair._welfare.ranking import Queue, Ranking
from welfair._welfare.solvers.line_search import Point, lowest
from welfair._welfare.solvers.master import Incomparable, Limit, Line, Plan, Programme, Unmet

MOST_CONSTRAINED = 100  # groups
_HUGE = 600.0  # the log of the largest differential, over the cut-off's, that sums can hold


class Policies:
    """The policies for one table. `group` maps blocks to groups, and a parity binds the groups in `bound`."""

    def __init__(self, ranking: Ranking, group: Ints, bound: Bools, places: float, *, fill: bool) -> None:
        self.ranking, self.fill, self.bound = ranking, fill, int(bound.sum())
        self.places = places if fill else min(places, ranking.people.sum(ranking.people.benefit > 0))
        # Everyone whom the parity does not bind shares one more line.
        self._line = np.where(np.r_[bound, False], np.cumsum(np.r_[bound, False]) - 1, self.bound)[group]

    def best(self, parity: str, tolerance: float = 0.0) -> Floats:
        """Each row's chance, in the ranking's order."""
        if not self.ranking.function.has_differentials:
            raise Unmet("leximin has no amounts to trade between groups; use a finite alpha")
        if self.bound > MOST_CONSTRAINED:
            raise Unmet(f"there are over {MOST_CONSTRAINED} groups to hold equal; use broader groups")
        if self.bound < 2:
            raise Incomparable("nothing to compare: there are fewer than two groups")
        if self.places <= 0:
            raise Unmet("nobody is selected")
        if parity == "predictive_parity":
            plan = self._common_precision(tolerance)
        else:
            rates = enumerate(PARITIES[parity].rates)
            plan = self._programme.solve(
                [limit for at, rate in rates for limit in self._equal(rate, at, tolerance)]
            )
        if plan and not plan.met and plan.regret < 1e-12:
            raise Unmet("the solver failed")
        if not (plan and plan.met):
            raise Unmet("no cut-offs give every group the same rate at this capacity")
        if plan.regret > np.exp(_HUGE - 30):
            raise Unmet("the differentials span more than floating point can weigh; use a smaller alpha")
        chance = np.zeros(len(self.ranking.people))
        for queue, cutoffs, odds in zip(self._queues, plan.cutoffs, plan.odds):
            chance[queue.rows] = queue.mixed(cutoffs, odds)
        return chance

    @cached_property
    def differential(self) -> Floats:
        """Over the size of the cut-off's own, or of the largest where that is 0."""
        size = self.ranking.log_differential
        unit = size[self._last] if np.isfinite(size[self._last]) else size.max()
        scaled = size - (unit if np.isfinite(unit) else 0)
        np.exp(np.minimum(scaled, _HUGE, out=scaled), out=scaled)
        return np.copysign(scaled, self.ranking.people.benefit, out=scaled)

    @cached_property
    def unconstrained(self) -> Floats:
        """Each row's chance in the best selection of all, in the ranking's order."""
        ranking = self.ranking
        steps = ranking.step if ranking.tied.any() else None
        return Queue(ranking.people, steps, np.arange(len(ranking.rows))).first(self.places)

    @cached_property
    def _last(self) -> int:
        return self.ranking.last(self.places)

    @cached_property
    def _queues(self) -> list[Queue]:
        return self.ranking.queues(self._line, self.bound + 1)

    @cached_property
    def _programme(self) -> Programme:
        differential, last, people = self.differential, self._last, self.ranking.people
        helped = np.count_nonzero(people.benefit > 0)

        def line(queue: Queue) -> Line:
            # Summed outwards from the unconstrained cut-off, so that small regrets are not lost in large.
            own = queue.weighted(np.abs(differential[queue.rows] - differential[last]))
            within = int(np.searchsorted(queue.rows, last))
            regret = np.zeros(len(own) + 1)
            np.cumsum(own[:within][::-1], out=regret[:within][::-1])
            np.cumsum(own[within:], out=regret[within + 1 :])
            allowed = None if self.fill else np.searchsorted(queue.cuts, queue.rows.searchsorted(helped)) + 1
            return Line(queue.by_label[:, :allowed], queue.at_cuts(regret)[:allowed])

        lines = threads.each(line, self._queues)
        return Programme(lines, self.places, None if self.fill else float(differential[last]))

    def _parts(self, rate: str, line: int) -> tuple[Floats, Floats]:
        """The rate's numerator and denominator if one person of each label in turn were selected."""
        return RATES[rate].parts(Counts.of(np.eye(3), self._queues[line].by_label[:, -1]))

    def _equal(self, rate: str, shared: int, tolerance: float) -> list[Limit]:
        parts = [self._parts(rate, line) for line in range(self.bound)]
        limits = [
            Limit(line, top / bottom[0], 0, tolerance, shared)
            for line, (top, bottom) in enumerate(parts)
            if bottom[0] > 1e-9
        ]
        if len(limits) < 2:
            raise Incomparable(f"fewer than two groups have a {RATES[rate].title}")
        return limits

    def _common_precision(self, tolerance: float) -> Plan | None:
        """Equal precision is linear once the common value is fixed, so scan that value and close in."""
        programme = self._programme
        hits, picks = self._parts("precision", 0)
        lines = [line for line in range(self.bound) if picks @ self._queues[line].by_label[:, -1] > 0]
        if len(lines) < 2:
            raise Incomparable(f"fewer than two groups have a {RATES['precision'].title}")

        def curve(people: Floats) -> Floats:
            return divide(*np.einsum("wl,lk->wk", [hits, picks], people))

        curves: list[Floats] = threads.each(curve, [programme.lines[line].people for line in lines])
        if np.isnan([each[-1] for each in curves]).any():
            return None
        low, high = max(map(np.nanmin, curves)) - tolerance, min(map(np.nanmax, curves))
        if low > high + 1e-12:
            return None
        # Selecting nobody from a group would hide its precision, not equalise it.
        least = min(float(self.ranking.sizes.min()), 1.0)
        unit = len(lines) / self.places

        @cache
        def limits(common: float) -> list[Limit]:
            return [
                limit
                for line in lines
                for limit in (
                    Limit(line, (hits - common * picks) * unit, 0, np.inf),
                    Limit(line, (hits - (common + tolerance) * picks) * unit, -np.inf, 0),
                    Limit(line, picks * unit, least * unit, np.inf),
                )
            ]

        plans: dict[float, Plan] = {}

        def probe(common: float, rival: float) -> Point:
            plans[common] = plan = programme.solve(limits(common), rival)
            prices = plan.prices[-3 * len(lines) :].reshape(-1, 3)[:, :2].sum(axis=1)
            picked = [picks @ programme.lines[at].people[:, plan.cutoffs[at]] @ plan.odds[at] for at in lines]
            return Point(common, plan.met, plan.regret, float(prices @ picked) * unit)

        @cache
        def floor(one: float, other: float) -> tuple[float, float]:
            return programme.floor(*[(plans[x], limits(y)) for x, y in {one: other, other: one}.items()])

        def stays_above(left: float, right: float, regret: float) -> bool:
            """Slide the prices with the common value: each cut-off's net cost is then quadratic in it.

            The least of each Bernstein coefficient gives a quadratic below them all, to second order.
            """
            floors = floor(left, left), floor(left, right), floor(right, right)
            first, middle, last = (amount - (care and care * regret) for amount, care in floors)
            return min(first, last) > 0 and middle > -np.sqrt(first * last)

        # The best value is often near what the groups have unconstrained.
        free = [each[programme.lines[line].regret.argmin()] for line, each in zip(lines, curves)]
        starts = np.clip(np.nan_to_num([np.fmin.reduce(free), low, high]), min(low, high), high)
        best = lowest(probe, stays_above, dict.fromkeys(starts.tolist()))
        return None if best is None else plans[best]
