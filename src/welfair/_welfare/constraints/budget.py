"""The best selection within a budget, where people cost different amounts."""

import math
from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import persons
from welfair._welfare.functions.additive import Additive, Custom
from welfair._welfare.people import People
from welfair._welfare.solvers.decimals import decimal_scale
from welfair._welfare.solvers.knapsack import Knapsack, solve
from welfair._welfare.unique_rows import first_of_run, unique_rows

_ROUNDING = 1e-14  # how far, as a share of the budget, rounding alone can put a sum of costs over it
_BLUR = 1e-9  # differentials nearer than this share of each other may be taken in either order


@dataclass(frozen=True)
class Spending:
    chance: Floats
    spent: float
    gap: float  # no selection adds more welfare than this one by more than this share
    optimal: bool  # whether it is proven that none adds more at all, rounding apart


def spend(
    function: Additive, people: People, cost: Floats, budget: float, places: float | None, *, fill: bool
) -> Spending:
    """Select at most `places` people, or exactly so many if `fill`, whose costs sum to at most `budget`.

    The best return on cost is not always worth taking:

    >>> from welfair._welfare.functions.additive import AlphaFair
    >>> people = People(benefit=np.array([7.0, 5, 5]), baseline=np.ones(3))
    >>> spend(AlphaFair(0), people, np.array([6.0, 5, 5]), 10, None, fill=False)
    Spending(chance=array([0., 1., 1.]), spent=10.0, gap=0.0, optimal=True)
    """
    rows = np.flatnonzero(fill | (people.benefit > 0))
    chance = np.zeros(len(people))
    if not len(rows):
        return Spending(chance, 0.0, 0.0, True)

    rivals = people[rows]
    sign = np.sign(rivals.benefit)
    size = np.where(sign == 0, -np.inf, function.log_differential(rivals.benefit, rivals.baseline))
    sign[size == -np.inf] = 0  # a user's function may be flat
    # People of the same worth and cost are one item to the solver, and get its places in leximin order.
    by_leximin = np.where(sign < 0, -rivals.outcome, rivals.baseline), -rivals.benefit, rivals.baseline
    merged, first, merged_row = unique_rows(rivals, size, sign, cost[rows], *by_leximin)
    size, sign, each, weight = size[first], sign[first], cost[rows][first], merged.counts
    new = first_of_run(size, sign, each)
    item = np.cumsum(new) - 1
    units, limit = _in_whole_units(each[new], budget)
    count = np.bincount(item, weight).astype(float)
    problem = Knapsack(
        sign[new], size[new], units, count, limit, merged.total if places is None else places, fill
    )

    start = problem.cheapest(problem.places if fill else 0)
    if problem.spent(start) > limit:
        raise InputError(
            f"A budget of {budget:,.15g} cannot fill the places: the cheapest selection of "
            f"{persons(problem.places)} costs {each[new] @ start:,.15g}. "
            f"Raise the budget, lower the capacity, or leave out {arg('fill')}.",
            "budget",
        )
    taken, gap, optimal = solve(problem, start)

    ahead = np.cumsum(weight) - weight
    selected = np.clip(taken[item] - (ahead - ahead[new][item]), 0, weight)
    spent = math.fsum((each * selected)[selected > 0].tolist())
    if spent > budget * (1 + 2 * _ROUNDING):
        raise RuntimeError(f"The selection costs {spent!r}, over the budget of {budget!r}. This is a bug.")
    chance[rows] = (selected / weight)[merged_row]
    if not isinstance(function, Custom) and (blurred := _blurred(merged, size, selected / weight)).any():
        gap, optimal = gap + _BLUR * float(np.abs(problem.worth[item[blurred]]) @ weight[blurred]), False
    gained = float(problem.worth @ taken)
    relative = gap / max(abs(gained), abs(gained + gap)) if gap else 0.0
    return Spending(chance, min(spent, float(budget)), relative, optimal)


def _blurred(people: People, size: Floats, chance: Floats) -> Bools:
    """The rows, which rise by `size`, among which the choice may have turned on rounding.

    Under steep welfare, large benefits from one baseline are all worth the same to the last digit, though
    the larger is truly worth more.
    """
    new = first_of_run(np.minimum(people.baseline, people.outcome))
    new[1:] |= size[1:] > size[:-1] + _BLUR
    first = np.flatnonzero(new)

    def varies(values: Floats, share: float) -> Bools:
        most, least = np.maximum.reduceat(values, first), np.minimum.reduceat(values, first)
        return np.asarray(most - least > share * np.abs(most))

    shared = varies(chance, 0) | (chance[first] % 1 > 0)
    return np.asarray((shared & varies(np.abs(people.benefit), 1e-6))[np.cumsum(new) - 1])


def _in_whole_units(cost: Floats, budget: float) -> tuple[Floats, float]:
    """Decimal amounts as multiples of their common unit, where they have one.

    Sums are then exact, so 0.1 + 0.2 fits in 0.3, and no bound counts on change that nobody can use.
    """
    if not (scale := decimal_scale(cost)):
        return cost, budget * (1 + _ROUNDING / 2)
    whole = np.round(cost * scale)
    unit = float(np.gcd.reduce(whole.astype(np.int64))) or 1.0
    return whole / unit, min(budget, 1e100) * (1 + _ROUNDING / 10) * scale // unit
