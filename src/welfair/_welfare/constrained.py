"""The best selection that has a parity.

A policy ranks people by their differential within each group, and may draw its cut-off by lot. It never
picks by the label, which nobody knows when deciding. The parity holds in the chances.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from welfair._arrays import Bools, Floats, Ints
from welfair._parity.rates import PARITIES, RATES, Counts, divide
from welfair._welfare.programme import Limit, Plan, Programme
from welfair._welfare.queues import Queue, Ranking

MOST_CONSTRAINED = 100  # groups
_HUGE = 600.0  # the log of the largest differential, over the cut-off's, that sums can hold


class Unmet(Exception):
    """The parity has no best selection here. The message says why."""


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
            raise Unmet("nothing to compare: there are fewer than two groups")
        if self.places <= 0:
            raise Unmet("nobody is selected")
        if parity == "predictive_parity":
            plan = self._common_precision(tolerance)
        else:
            rates = enumerate(PARITIES[parity].rates)
            plan = self._programme.solve(
                [limit for at, rate in rates for limit in self._equal(rate, at, tolerance)]
            )
        if plan is None:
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
        return np.sign(self.ranking.people.benefit) * np.exp(np.minimum(size - np.nan_to_num(unit), _HUGE))

    @cached_property
    def _last(self) -> int:
        return self.ranking.last(self.places)

    @cached_property
    def _queues(self) -> list[Queue]:
        return self.ranking.queues(self._line, self.bound + 1)

    @cached_property
    def _programme(self) -> Programme:
        cutoff = float(self.differential[self._last])
        excess = (self.differential - cutoff) * self.ranking.sizes
        helped = np.count_nonzero(self.ranking.people.benefit > 0)
        people, regret = [], []
        for queue in self._queues:
            own = excess[queue.rows]
            left_out = np.r_[np.cumsum(np.maximum(own, 0)[::-1])[::-1], 0][queue.cuts]
            allowed = (
                None if self.fill else np.searchsorted(queue.cuts, np.searchsorted(queue.rows, helped)) + 1
            )
            regret.append((left_out + queue.running(np.maximum(-own, 0)))[:allowed])
            people.append(queue.by_label[:, :allowed])
        return Programme(people, regret, self.places, None if self.fill else cutoff)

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
            raise Unmet(f"fewer than two groups have a {RATES[rate].title}")
        return limits

    def _common_precision(self, tolerance: float) -> Plan | None:
        """Equal precision is linear once the common value is fixed, so scan that value and close in."""
        programme = self._programme
        hits, picks = self._parts("precision", 0)
        lines = [line for line in range(self.bound) if picks @ self._queues[line].by_label[:, -1] > 0]
        curves = [divide(hits @ programme.people[line], picks @ programme.people[line]) for line in lines]
        if len(lines) < 2 or any(np.isnan(curve).all() for curve in curves):
            return None
        low = max(np.nanmin(curve) for curve in curves) - tolerance
        high = min(np.nanmax(curve) for curve in curves)
        if low > high + 1e-12:
            return None
        # Selecting nobody from a group would hide its precision, not equalise it.
        least = min(float(self.ranking.sizes.min()), 1.0, self.places / len(lines))
        unit = len(lines) / self.places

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

        def regret(common: float) -> float:
            plan = programme.solve(limits(common), exact=False)
            return plan.regret if plan else np.inf

        def violation(common: float) -> float:
            return programme.violation(limits(common))

        # The best value is often a corner: the precision of some group's own cut-off.
        corners = np.concatenate(
            curves if sum(map(len, curves)) <= 120 else [[curve[-1] for curve in curves]]
        )
        points = np.r_[np.linspace(low, high, 13), corners, corners - tolerance]
        points = np.unique(points[(points >= low) & (points <= max(low, high))])
        found = {point: regret(point) for point in points.tolist()}
        if min(found.values()) == np.inf:
            nearest = _least(violation, {point: violation(point) for point in found}, 1e-10, 40)
            if not programme.solve(limits(nearest)):
                return None
            found[nearest] = regret(nearest)
        for steps in (4, 24):
            best = min(found, key=found.__getitem__)
            plan = programme.solve(limits(best))
            found[best] = plan.regret if plan else found[best]
            best = _least(regret, found, 0, steps)
        return programme.solve(limits(best))


def _least(function: Callable[[float], float], found: dict[float, float], enough: float, steps: int) -> float:
    """Close in on the lowest point found, by golden sections of the wider gap beside it."""
    for _ in range(steps):
        points = sorted(found)
        at = min(range(len(points)), key=lambda at: found[points[at]])
        beside = [points[max(at - 1, 0)], points[min(at + 1, len(points) - 1)]]
        rise = max(found[point] for point in beside) - found[points[at]]
        if found[points[at]] <= enough or rise <= 1e-7 * found[points[at]]:
            break
        point = points[at] + 0.382 * max((point - points[at] for point in beside), key=abs)
        found[point] = function(point)
    return min(found, key=found.__getitem__)
