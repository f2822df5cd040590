"""The linear program behind the cost of a parity: draw each group's cut-off at odds that lose the least.

A group has as many cut-offs as people, so the solver sees a few, and more are added wherever its prices
show that one would help (column generation). What is minimised is regret: how far the people whom a cut-off
wrongly takes or leaves are from the unconstrained cut-off. Unlike welfare itself, it does not cancel.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array

from welfair._arrays import Floats, Ints

_CEILING = 1e7  # on scaled costs, beyond which the solver would lose the small ones
_OPTIONS = {"presolve": False, "primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


class Limit(NamedTuple):
    """low <= weights . (a line's selected people, by label) - a shared unknown, if any <= high."""

    line: int
    weights: Floats
    low: float
    high: float
    shared: int | None = None


class Plan(NamedTuple):
    regret: float
    cutoffs: list[Ints]  # by line
    odds: list[Floats]


@dataclass
class Programme:
    people: Sequence[Floats]  # by line: label and cut-off
    regret: Sequence[Floats]  # by line: cut-off
    places: float
    vacancy: float | None  # the regret of leaving a place empty, if that is allowed

    def __post_init__(self) -> None:
        few = max(600 // len(self.people), 12)
        self.pool = [
            np.unique(np.r_[np.linspace(0, len(regret) - 1, few).round().astype(int), regret.argmin()])
            for regret in self.regret
        ]
        self.scale = (
            float(np.median(np.concatenate([r[pool] for r, pool in zip(self.regret, self.pool)]))) or 1.0
        )

    def solve(self, limits: Sequence[Limit], *, exact: bool = True) -> Plan | None:
        """The best plan, or None if there is none. Unless `exact`, only the cut-offs met so far are tried."""
        for _ in range(200):
            found = self._attempt(limits, elastic=False)
            if not found and exact and self.violation(limits) <= 1e-9:
                found = self._attempt(limits, elastic=False)
            if not found:
                return None
            plan, prices = found
            if plan.regret > 0 and not 1e-3 < plan.regret / self.scale < 1e3:
                rescale = self.scale
                self.scale = plan.regret
                if exact or plan.regret > rescale:
                    continue
            if not (exact and plan.regret > 0 and self._widen(limits, prices, 1 / self.scale)):
                break
        return plan

    def violation(self, limits: Sequence[Limit]) -> float:
        """How far the nearest plan is from meeting the limits."""
        while True:
            found = self._attempt(limits, elastic=True)
            assert found is not None
            if found[0].regret <= 1e-10 or not self._widen(limits, found[1], 0.0):
                return found[0].regret

    def _attempt(self, limits: Sequence[Limit], elastic: bool) -> tuple[Plan, Floats] | None:
        """Rows: each line's odds sum to 1; the places; the limits. Columns: the pool, then the slack."""
        lines, rows = len(self.pool), len(self.pool) + 1 + len(limits)
        starts = np.cumsum([0, *map(len, self.pool)])
        people = [by_label[:, pool] for by_label, pool in zip(self.people, self.pool)]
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
            [*(r[pool] for r, pool in zip(self.regret, self.pool)), np.zeros(len(bounds))]
        )
        regret[starts[-1]] = (self.vacancy or 0) * self.places
        cost = np.minimum(regret, _CEILING * self.scale) / self.scale
        if elastic:
            entries += [
                (row, len(regret) + 2 * (row - lines), np.array([1.0, -1.0])) for row in range(lines, rows)
            ]
            bounds += [(0, np.inf)] * 2 * (rows - lines)
            cost = regret = np.r_[0 * regret, np.ones(2 * (rows - lines))]

        values = np.concatenate([run for _, _, run in entries])
        row_of = np.repeat([row for row, _, _ in entries], [len(run) for _, _, run in entries])
        column_of = np.concatenate([np.arange(start, start + len(run)) for _, start, run in entries])
        result = linprog(
            cost,
            A_eq=csc_array((values, (row_of, column_of)), shape=(rows, len(cost))),
            b_eq=(np.arange(rows) <= lines).astype(float),
            bounds=np.r_[np.tile([0, np.inf], (starts[-1], 1)), bounds],
            method="highs-ds",
            options=_OPTIONS,
        )
        if result.x is None or result.status:
            return None
        used = np.where(result.x > 1e-13, result.x, 0)
        odds = np.split(used[: starts[-1]], starts[1:-1])
        cutoffs = [pool[share > 0] for pool, share in zip(self.pool, odds)]
        plan = Plan(float(regret @ used), cutoffs, [share[share > 0] / share.sum() for share in odds])
        return plan, np.asarray(result.eqlin.marginals)

    def _widen(self, limits: Sequence[Limit], prices: Floats, care: float) -> bool:
        """Add each line's most promising cut-off and its neighbours at doubling distances, if any would help."""
        lines = len(self.pool)
        worth = np.full((lines, 3), prices[lines] / self.places)
        for price, limit in zip(prices[lines + 1 :], limits):
            worth[limit.line] += price * limit.weights
        widened = False
        for line, (regret, people) in enumerate(zip(self.regret, self.people)):
            with np.errstate(over="ignore"):
                reduced = np.minimum(care * regret, _CEILING) - np.einsum("l,lk->k", worth[line], people)
            best = int(reduced.argmin())
            if reduced[best] - prices[line] < -1e-9 and best not in self.pool[line]:
                steps = 2 ** np.arange(int(np.log2(len(regret) / 16 + 1)))
                self.pool[line] = np.union1d(
                    self.pool[line], np.clip(best + np.r_[0, steps, -steps], 0, len(regret) - 1)
                )
                widened = True
        return widened
