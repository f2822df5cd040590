"""The linear program behind the cost of a parity: draw each group's cut-off at odds that lose the least.

A group has as many cut-offs as people, so the solver sees a few, and more are added wherever its prices
show that one would help (column generation). What is minimised is regret: how far the people whom a cut-off
wrongly takes or leaves are from the unconstrained cut-off. Unlike welfare itself, it does not cancel.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._welfare.solvers.simplex import MET, minimise

ACCURACY = 1e-7  # the share of a plan's regret that a better plan might still save
_CEILING = 1e7  # on scaled costs, beyond which the solver would lose the small ones
_STRIDE = 64  # cut-offs that are ruled out at a time


class Unmet(Exception):
    """The parity has no best selection here. The message says why."""


class Incomparable(Unmet):
    """There are no two groups to hold equal, so no other tolerance or capacity would help."""


class Line:
    """One group's cut-offs: the people whom each takes, by label, and its regret."""

    def __init__(self, people: Floats, regret: Floats) -> None:
        self.people, self.regret = people, regret
        self._starts = np.arange(0, len(regret), _STRIDE)
        self._edges = people[:, np.r_[self._starts, -1]]
        self._least = np.minimum.reduceat(regret, self._starts)

    def cheapest(self, care: float, worth: Floats) -> tuple[int, float]:
        """The cut-off with the least care * regret - worth . people, and that amount."""
        with np.errstate(over="ignore"):
            # Later cut-offs take more of each label, so the edges of a stride bound all that lie in it.
            floor = care * self._least
            floor -= np.maximum(worth, 0) @ self._edges[:, 1:] + np.minimum(worth, 0) @ self._edges[:, :-1]
            known = (care * self.regret[self._starts] - worth @ self._edges[:, :-1]).min()
            starts = self._starts[floor <= max(known, floor.min())]
            cutoffs = np.minimum(starts[:, None] + np.arange(_STRIDE), len(self.regret) - 1).ravel()
            net = care * self.regret[cutoffs] - np.einsum("l,lk", worth, self.people.take(cutoffs, axis=1))
        return int(cutoffs[net.argmin()]), float(net.min())


class Limit(NamedTuple):
    """low <= weights . (a line's selected people, by label) - a shared unknown, if any <= high."""

    line: int
    weights: Floats
    low: float
    high: float
    shared: int | None = None


class Plan(NamedTuple):
    met: bool  # if not, this is the plan nearest to the limits, and `regret` is how far off it is
    regret: float
    cutoffs: list[Ints]  # by line
    odds: list[Floats]
    prices: Floats  # what raising each row would add to `regret`; the limits' rows come last


class Programme:
    """`vacancy` is the regret of leaving a place empty, or None if that is not allowed."""

    def __init__(self, lines: Sequence[Line], places: float, vacancy: float | None) -> None:
        self.lines, self.places, self.vacancy = lines, places, vacancy
        spread = np.linspace(0, 1, max(120 // len(lines), 8))
        self.pool = [
            np.union1d((spread * (len(line.regret) - 1)).round().astype(int), line.regret.argmin())
            for line in lines
        ]
        regrets = np.concatenate([line.regret[pool] for line, pool in zip(lines, self.pool)])
        self.scale = float(np.median(regrets)) or 1.0
        self._hopeful = True  # a scan's neighbouring limits are mostly met or unmet together

    def solve(self, limits: Sequence[Limit], rival: float = inf) -> Plan:
        """The best plan. One that cannot get below the `rival` regret is only roughly the best."""
        for _ in range(300):
            plan = self._attempt(limits, elastic=False) if self._hopeful else None
            if not plan:
                nearest = self._nearest(limits)
                plan = self._attempt(limits, elastic=False) if nearest.regret <= MET else None
                self._hopeful = plan is not None
                if not plan:
                    return nearest
            if plan.regret == 0:
                return plan
            if not 1e-2 < plan.regret / self.scale < 1e2:
                self.scale = plan.regret
            elif not self._widen(limits, plan, max(ACCURACY * plan.regret, (plan.regret - rival) / 10)):
                return plan
        raise Unmet("the solver did not settle on a best selection; use a smaller alpha")

    def floor(self, *priced: tuple[Plan, Sequence[Limit]]) -> tuple[float, float]:
        """Weak duality: an amount that care * regret cannot go below, and that care.

        It holds for any plan's prices on any limits without a shared unknown. Several pairs are averaged.
        """
        lines = len(self.lines)
        care, place, amount, worth = 0.0, 0.0, 0.0, np.zeros((lines, 3))
        for plan, limits in priced:
            unit = (np.abs(plan.prices[lines:]).sum() or 1.0) * len(priced)
            prices = plan.prices / unit
            ends = np.where(prices[lines + 1 :] > 0, *np.array([[each.low, each.high] for each in limits]).T)
            prices[lines + 1 :][np.isinf(ends)] = 0  # only rounding gives a price that sign
            care, place = care + plan.met / unit, place + prices[lines]
            amount += prices[lines + 1 :] @ np.where(np.isinf(ends), 0, ends)
            worth += self._worth(limits, prices)
        amount += place if self.vacancy is None else min(place, care * self.vacancy * self.places)
        return amount + sum(line.cheapest(care, own)[1] for line, own in zip(self.lines, worth)), care

    def _worth(self, limits: Sequence[Limit], prices: Floats) -> Floats:
        """Of one more selected person, by line and label."""
        lines = len(self.lines)
        worth = np.full((lines, 3), prices[lines] / self.places)
        for price, limit in zip(prices[lines + 1 :], limits):
            worth[limit.line] += price * limit.weights
        return worth

    def _nearest(self, limits: Sequence[Limit]) -> Plan:
        while True:
            plan = self._attempt(limits, elastic=True)
            if not plan:
                raise Unmet("the solver failed")
            if plan.regret <= MET / 10 or not self._widen(limits, plan, plan.regret / 10):
                return plan

    def _attempt(self, limits: Sequence[Limit], elastic: bool) -> Plan | None:
        """Rows: each line's odds sum to 1; the places; the limits. Columns: the pool, then the slack."""
        lines, rows = len(self.pool), len(self.pool) + 1 + len(limits)
        starts = np.cumsum([0, *map(len, self.pool)])
        people = [line.people[:, pool] for line, pool in zip(self.lines, self.pool)]
        entries = [(line, starts[line], np.ones(len(pool))) for line, pool in enumerate(self.pool)]
        entries += [
            (lines, starts[line], taken.sum(axis=0) / self.places) for line, taken in enumerate(people)
        ]
        bounds: list[tuple[float, float]] = [(0, 0 if self.vacancy is None else 1)]
        entries.append((lines, starts[-1], np.ones(1)))
        for row, limit in enumerate(limits, lines + 1):
            entries.append((row, starts[limit.line], limit.weights @ people[limit.line]))
            entries.append((row, starts[-1] + len(bounds), -np.ones(1)))
            bounds.append((limit.low, limit.high))
            if limit.shared is not None:
                entries.append((row, starts[-1] + 1 + len(limits) + limit.shared, -np.ones(1)))
        bounds += [(-np.inf, np.inf)] * 2
        regret = np.concatenate(
            [*(line.regret[pool] for line, pool in zip(self.lines, self.pool)), np.zeros(len(bounds))]
        )
        regret[starts[-1]] = (self.vacancy or 0) * self.places
        cost = np.minimum(regret, _CEILING * self.scale) / self.scale
        if elastic:
            entries += [
                (row, len(regret) + 2 * (row - lines), np.array([1.0, -1.0])) for row in range(lines, rows)
            ]
            bounds += [(0, np.inf)] * 2 * (rows - lines)
            cost = regret = np.r_[0 * regret, np.ones(2 * (rows - lines))]

        ranges = np.r_[np.tile([0, np.inf], (starts[-1], 1)), bounds]
        if not (solved := minimise(cost, ranges, entries, (np.arange(rows) <= lines).astype(float))):
            return None
        used, prices = np.where(solved[0] > 1e-12, solved[0], 0), solved[1]
        odds = np.split(used[: starts[-1]], starts[1:-1])
        return Plan(
            not elastic,
            float(regret @ used),
            [pool[share > 0] for pool, share in zip(self.pool, odds)],
            [share[share > 0] / share.sum() for share in odds],
            prices * (1 if elastic else self.scale),
        )

    def _widen(self, limits: Sequence[Limit], plan: Plan, enough: float) -> bool:
        """Add each line's most promising cut-off and some around it, unless they could not save `enough`."""
        unit = self.scale if plan.met else 1.0
        prices = plan.prices / unit
        worth, saving, additions = self._worth(limits, prices), 0.0, {}
        for at, line in enumerate(self.lines):
            best, net = line.cheapest(plan.met / unit, worth[at])
            if net < prices[at] and best not in self.pool[at]:
                saving += prices[at] - net
                steps = 4 ** np.arange(int(np.log2(len(line.regret) / 4 + 1) / 2))
                additions[at] = np.clip(best + np.r_[0, steps, -steps], 0, len(line.regret) - 1)
        if saving <= enough / unit:
            return False
        for at, cutoffs in additions.items():
            self.pool[at] = np.union1d(self.pool[at], cutoffs)
        return True
