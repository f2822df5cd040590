"""The most worth within a budget and a number of places, with a proof of how near the best it is.

A price on cost and a price on places bound the worth of every selection (the Lagrangian bound). Taking an
item that is worth less than its price, or leaving one that is worth more, falls short of that bound by the
difference. So once a selection comes near the bound, every item with a larger difference is settled. The
rest are a smaller problem, solved the same way on its own scale, and HiGHS gets only what is left.
"""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._welfare.solvers.cutoff import last_score

SECONDS = 3.0  # after this long, the search stops at the best selection so far
_NEAREST = 60  # items in the quick search for a selection near the bound
_MOST_ITEMS = 2_000  # HiGHS overruns its time limit on many more
_FAINTEST = 1e-250  # a smaller share of the largest worth is rounded up to this, until rescaling shows it
_STANDARD_OUTPUT = threading.Lock()


@dataclass(frozen=True)
class Knapsack:
    """Items, and the limits on taking them. A selection is the number taken of each item."""

    sign: Floats
    size: Floats  # log |worth|, as worths can lie further apart than floating point reaches
    cost: Floats
    count: Floats
    budget: float
    places: float
    fill: bool

    def __len__(self) -> int:
        return len(self.cost)

    @cached_property
    def scale(self) -> float:
        return float(self.size.max(initial=-1e300))

    @cached_property
    def worth(self) -> Floats:
        """As a share of the largest."""
        return self.sign * np.exp(np.maximum(self.size - self.scale, math.log(_FAINTEST)))

    def spent(self, taken: Floats) -> float:
        return float((self.cost * taken).sum())

    def allows(self, taken: Floats) -> bool:
        spare = self.places - taken.sum()
        return self.spent(taken) <= self.budget and bool(spare == 0 if self.fill else spare >= 0)

    def better(self, taken: Floats, other: Floats) -> Floats:
        return other if self.worth @ (other - taken) > 0 and self.allows(other) else taken

    def cheapest(self, number: float) -> Floats:
        return self._top(-self.cost, number)[0] if number else np.zeros(len(self))

    def best_at(self, price: float) -> tuple[Floats, float]:
        """The best selection if cost has this price and no limit, and the price that it puts on a place."""
        score = self.worth - price * self.cost
        if not self.fill and (taken := self.count * (score > 0)).sum() <= self.places:
            return taken, 0.0
        return self._top(score, self.places)

    def _top(self, score: Floats, number: float) -> tuple[Floats, float]:
        last = last_score(score, self._weight, number)
        taken, tied = self.count * (score > last), np.flatnonzero(score == last)
        taken[tied] = _first(self.count[tied], number - taken.sum())
        return taken, last

    @cached_property
    def _weight(self) -> Floats | None:
        return None if (self.count == 1).all() else self.count

    def between(self, least: Floats, most: Floats, taken: Floats) -> tuple["Knapsack", Ints]:
        """The choice that is left between two bounds on the selection, and the items that it is about."""
        budget = max(self.budget - self.spent(least), self.spent(taken - least))  # despite any rounding
        places = self.places - float(least.sum())
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            affordable = np.fmin(np.floor(budget / self.cost * (1 + 1e-15)), places)
        count = np.minimum(most - least, affordable)
        rows = np.flatnonzero(count > 0)
        rest = Knapsack(
            self.sign[rows], self.size[rows], self.cost[rows], count[rows], budget, places, self.fill
        )
        return rest, rows

    def within_means(self) -> "Knapsack":
        """With no more places than the budget can pay for, which tightens the bound where costs are alike."""
        if self.fill:
            return self
        order = np.argsort(self.cost)
        number, total = (
            np.r_[0, np.cumsum(self.count[order])],
            np.r_[0, np.cumsum((self.cost * self.count)[order])],
        )
        most = math.floor(np.interp(self.budget * (1 + 1e-9) + 1e-300, total, number))
        return replace(self, places=min(self.places, most))


class Solution(NamedTuple):
    taken: Floats
    gap: float  # the most that any selection can be worth above this one, in the problem's scale
    optimal: bool


def solve(problem: Knapsack, start: Floats) -> Solution:
    """The best selection that can be found in `SECONDS`, given one that the problem allows."""
    return _solve_between(problem, np.zeros(len(problem)), problem.count, start, time.monotonic() + SECONDS)


def _solve_between(
    problem: Knapsack, least: Floats, most: Floats, taken: Floats, deadline: float
) -> Solution:
    rest, rows = problem.between(least, most, taken)
    if not rest.worth.any():
        return Solution(taken, 0.0, True)
    found = _solve(rest.within_means(), (taken - least)[rows], deadline)
    taken = least.copy()
    taken[rows] += found.taken
    return Solution(taken, found.gap * math.exp(rest.scale - problem.scale), found.optimal)


def _solve(problem: Knapsack, taken: Floats, deadline: float) -> Solution:
    price, near_bound = _price(problem, taken)
    taken = problem.better(taken, near_bound)
    ideal, place_price = problem.best_at(price)
    margin = problem.worth - price * problem.cost - place_price
    charge = price * problem.cost + abs(place_price)

    def shortfall(taken: Floats) -> float:
        """The bound less the worth, summed from small terms so that the large worths cannot drown it."""
        unused = price * (problem.budget - problem.spent(taken)) + place_price * (
            problem.places - taken.sum()
        )
        return max(float(margin @ (ideal - taken) + unused), 0.0) + _FAINTEST * float(problem.count.sum())

    if len(problem) > 2 * _NEAREST:
        taken = _search_near(problem, taken, np.abs(margin), deadline)
    gap = shortfall(taken)
    rounding = 1e-14 * (price * problem.budget + float(charge @ np.abs(ideal - taken)))
    with np.errstate(divide="ignore", over="ignore"):
        leeway = np.floor((gap + rounding) / np.maximum(np.abs(margin) - 1e-13 * charge, 0))
    least = np.where(margin > 0, np.clip(problem.count - leeway, 0, taken), 0)
    most = np.where(margin > 0, problem.count, np.clip(leeway, taken, problem.count))

    rest, _ = problem.between(least, most, taken)
    in_time = time.monotonic() < deadline
    if not len(rest) or (in_time and (len(rest) < 0.9 * len(problem) or rest.scale < problem.scale - 1)):
        found = _solve_between(problem, least, most, taken, deadline)
        return found._replace(gap=min(found.gap, shortfall(found.taken)))
    if in_time and len(problem) <= _MOST_ITEMS and not _negligible(problem, gap):
        taken, proven = _highs(problem, taken, deadline - time.monotonic())
        gap = min(shortfall(taken), proven)
    if _negligible(problem, gap):
        return Solution(taken, 0.0, True)
    size = np.abs(problem.worth)
    if time.monotonic() < deadline and (size[size > 0] < 1e-6).any():
        # The smallest worths were too faint to tell apart. With the largest held still, they get their turn.
        held = size > 1e-3
        taken = _solve_between(
            problem, taken * held, np.where(held, taken, problem.count), taken, deadline
        ).taken
    return Solution(taken, gap, False)


def _negligible(problem: Knapsack, gap: float) -> bool:
    """Whether the gap is mere rounding, and too small to hide even the faintest item."""
    return bool(gap <= min(1e-10, 1e-3 * np.abs(problem.worth[problem.worth != 0]).min()))


def _price(problem: Knapsack, within: Floats) -> tuple[float, Floats]:
    """The price on cost that gives the lowest bound, and a selection within the budget that comes near it."""
    over, _ = problem.best_at(0)
    if problem.allows(over):
        return 0.0, over
    # Far apart, the prices are halved in logs. Then the next is where the two selections are equally good.
    low, high = 1e-290, 1e30
    unit = float(problem.cost.max())
    for _ in range(100):
        if high > 2 * low:
            price = math.sqrt(low) * math.sqrt(high)
        else:
            price = float(problem.worth @ (over - within)) / problem.spent(over - within) * unit
            if not low * (1 + 1e-14) < price < high * (1 - 1e-14):
                break
        taken, _ = problem.best_at(price / unit)
        if problem.spent(taken) > problem.budget:
            low, over = price, taken
        else:
            high, within = price, taken

    # Where many items tie at that price the two differ widely, so go from one to the other while money lasts.
    rows = np.flatnonzero(over != within)
    change, cost, left = (over - within)[rows], problem.cost[rows], problem.budget - problem.spent(within)

    def moved(steps: int) -> Floats:
        return _first(np.maximum(change, 0), steps) - _first(np.maximum(-change, 0), steps)

    steps, too_many = 0, int(np.abs(change).sum())
    while too_many - steps > 1:
        middle = (steps + too_many) // 2
        steps, too_many = (middle, too_many) if cost @ moved(middle) <= left else (steps, middle)
    further = within.copy()
    further[rows] += moved(steps)
    return min(max(price, low), high) / unit, problem.better(within, further)


def _search_near(problem: Knapsack, taken: Floats, doubt: Floats, deadline: float) -> Floats:
    """Choose again among the items, taken and not, that are nearest to their price."""
    free = np.zeros(len(problem), bool)
    for side in np.flatnonzero(taken > 0), np.flatnonzero(taken < problem.count):
        free[side[np.argsort(doubt[side])[: _NEAREST // 2]]] = True
    found = taken * ~free
    near, rows = problem.between(found, np.where(free, problem.count, taken), taken)
    if not near.worth.any():
        return taken
    found[rows] += _highs(near, taken[rows], max(deadline - time.monotonic(), 1) / 3)[0]
    return problem.better(taken, found)


def _highs(problem: Knapsack, taken: Floats, seconds: float) -> tuple[Floats, float]:
    """The better of `taken` and HiGHS's selection, and the gap that HiGHS proves for it."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    # HiGHS's tolerances are absolute, near 1e-6. On these scales they hide next to nothing.
    worth_scale, cost_scale = 1e6, 1e4 / (float(problem.cost.max()) or 1.0)
    rows = np.array([problem.cost * cost_scale, np.ones(len(problem))])
    bound = math.inf
    # It may still overspend within its tolerance. Then it tries again with a little less.
    for reserve in (0, 0.1):
        with _quiet():
            result = milp(
                -worth_scale * problem.worth,
                integrality=np.ones(len(problem), int),
                bounds=Bounds(0, problem.count),
                constraints=LinearConstraint(
                    rows,
                    [-np.inf, problem.places if problem.fill else -np.inf],
                    [problem.budget * cost_scale - reserve, problem.places],
                ),
                options={"time_limit": max(seconds, 0.01), "mip_rel_gap": 0, "presolve": False},
            )
        if result.x is None:
            break
        if not reserve and result.mip_dual_bound is not None:
            bound = -result.mip_dual_bound / worth_scale
        found = np.round(result.x) + 0.0
        taken = problem.better(taken, found)
        if problem.allows(found) or result.status != 0:
            break
    gap = bound - float(problem.worth @ taken)
    # A bound that a known selection beats is no proof of anything.
    return taken, max(gap, 0) + 1e-11 if gap > -1e-9 else math.inf


@contextmanager
def _quiet() -> Iterator[None]:
    """HiGHS prints a debugging line to standard output whatever its options say, which would spoil JSON."""
    with _STANDARD_OUTPUT, Path(os.devnull).open("w") as nowhere, ExitStack() as undo:
        with suppress(OSError):  # a process may have no standard output
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            os.dup2(nowhere.fileno(), 1)
        yield


def _first(count: Floats, number: float) -> Floats:
    """How many of each item are among the first `number`."""
    return np.clip(number - (np.cumsum(count) - count), 0, count)
