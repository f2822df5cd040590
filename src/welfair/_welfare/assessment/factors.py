"""The factor on one group's baselines at which the best selection would give that group some other number of places.

Scaling one group's baselines leaves everyone else in the same order. So for the group to have so many places, a
known number of its people must pass one known rival: the first outsider who is to go without a place. (To have
fewer, they must fall behind the last outsider who is to have one.) Each person's score is monotone in the factor, so
a bisection finds the factor at which enough of them have crossed.
"""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.tolerances import RATE_ROUNDING
from welfair._parity.tally import Groups, Name
from welfair._welfare.assessment.loss import Optimum
from welfair._welfare.functions.additive import Additive
from welfair._welfare.people import People
from welfair._welfare.ranking import GroupRanking
from welfair._welfare.solvers.cutoff import rounding

MOST_FACTORS = 100  # groups
_REACH = 100.0  # the largest factor that is tried, and its inverse the smallest
_BISECTIONS = 34
_DIGITS = 7
_ANOTHER_PERSON = 1 - 1e-6


@dataclass(frozen=True)
class Factors:
    """The factor nearest 1 on one group's baselines, and no one else's, at which its fair rate reaches..."""

    group: Name
    actual: float | None  # its actual rate
    demographic_parity: float | None  # the overall rate
    reason: str | None = None


class _Factor(NamedTuple):
    value: float | None
    remark: str | None = None


_NO_FACTOR = _Factor(None, f"no factor from {1 / _REACH:g} to {_REACH:g} gives that rate")


def baseline_factors(
    optimum: Optimum, groups: Groups, best: Floats, actual: Floats, at_overall_rate: Floats
) -> tuple[Factors, ...]:
    """The arrays are each group's places."""
    ranking = optimum.ranking
    if not ranking or getattr(ranking.function, "parameter", None) == 0:
        return _none(groups, f"{optimum.function} does not rank people by their baseline")
    if len(groups) > MOST_FACTORS:
        return _none(groups, f"there are over {MOST_FACTORS} groups")
    running_total = np.cumsum(ranking.people.counts)
    rankings = ranking.by_group(groups.of_block, len(groups.names_and_unknown))
    found = []
    for at, name in enumerate(groups.names):
        group = _Group(rankings[at], running_total, optimum.places, best[at])
        to_actual, to_parity = group.factor(float(actual[at])), group.factor(float(at_overall_rate[at]))
        remarks = dict.fromkeys(each.remark for each in (to_actual, to_parity) if each.remark)
        found.append(Factors(name, to_actual.value, to_parity.value, "; ".join(remarks) or None))
    return tuple(found)


def _none(groups: Groups, reason: str) -> tuple[Factors, ...]:
    return tuple(Factors(name, None, None, reason) for name in groups.names)


class _Group:
    """`running_total` is of everyone in the ranking. The best selection gives the group `best` of the `places`."""

    def __init__(self, group: GroupRanking, running_total: Floats, places: float, best: float) -> None:
        self._ranking, self._running_total, self._places, self._best = (
            group.ranking,
            running_total,
            places,
            best,
        )
        self._people = group.ranking.people[group.positions]
        self._steps = group.ranking.step[group.positions]
        self._own_ahead = np.r_[0, np.cumsum(group.counts)]  # of each row, and after the last
        self._others_ahead = running_total[group.positions] - self._own_ahead[1:]
        self._tolerance = RATE_ROUNDING * running_total[-1]

    def factor(self, target: float) -> _Factor:
        people, function = self._people, self._ranking.function
        if abs(target - self._best) <= self._tolerance:
            return _Factor(1.0)
        if people.baseline.min() <= 0:
            return _Factor(None, "a factor means nothing for baselines of 0 or less")
        rise = bool(target > self._best)
        rival = self._rival(target, rise)
        if rival is None:
            return _NO_FACTOR
        # Those who tie with the rival have yet to cross, whichever way the group must go.
        before = int(np.searchsorted(self._steps, self._ranking.step[rival], "left" if rise else "right"))
        movers = people[before:] if rise else people[:before]
        needed = abs(target - self._own_ahead[before]) - self._tolerance
        found = _crossing(function, movers, needed, self._ranking.people[rival : rival + 1], rise)
        if (
            found.value
            and function.needs_positive
            and (found.value * people.baseline + people.benefit).min() <= 0
        ):
            return _Factor(None, "the factor would take some utilities to 0 or less")
        return found

    def _rival(self, target: float, rise: bool) -> int | None:
        """The position in the ranking of the outsider to cross, if there is one."""
        outsiders = self._places - target + (self._tolerance if rise else -self._tolerance)
        if not 0 < outsiders < self._running_total[-1] - self._own_ahead[-1]:
            return None
        own = self._own_ahead[np.searchsorted(self._others_ahead, outsiders)]
        return int(np.searchsorted(self._running_total, outsiders + own))


def _crossing(function: Additive, people: People, needed: float, rival: People, rise: bool) -> _Factor:
    """The factor at which `needed` of the people have crossed the rival."""
    side = int(np.sign(rival.benefit[0]))
    bar = float(function.score(rival.benefit, rival.baseline, side)[0])
    reach = 1 / _REACH if rise == (side > 0) else _REACH  # a higher baseline shrinks both a gain and a harm

    def factor(share: float) -> float:
        """From 1 to `reach`. Most factors are near 1, so the cube gives those the finest steps."""
        return float(reach ** (share**3))

    def crossed(share: float) -> Bools:
        score = function.score(people.benefit, factor(share) * people.baseline, side)
        return score > bar + rounding(bar) if rise else ~(score >= bar - rounding(bar))

    near, far = 0.0, 1.0
    for _ in range(_BISECTIONS):  # keeping only the people who cross between the two
        middle = (near + far) / 2
        moved = crossed(middle)
        if people.count(moved) >= needed:
            far, people = middle, people[np.flatnonzero(moved)]
        else:
            near, needed, people = middle, needed - people.count(moved), people[np.flatnonzero(~moved)]
    if far == 1 or not side:
        return _NO_FACTOR
    away_from_one = Context(
        _DIGITS, ROUND_FLOOR if reach < 1 else ROUND_CEILING
    )  # so the figure as given does it
    value = float(away_from_one.create_decimal(factor(far)))
    if people.total >= needed + _ANOTHER_PERSON:
        return _Factor(value, "tied people move together, so the rate may jump past the target")
    return _Factor(value)
