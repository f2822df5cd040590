"""Theorem 3.1: give the places to the highest scores, and treat ties at the cut-off alike.

1. Find the score of the person who takes the last place, by quickselect or, with weights, by sorting.
2. Take everyone whose score is above it by more than rounding.
3. Order those within rounding of it by leximin. People whom that cannot tell apart share the places that are left.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._base.tolerances import NOBODY, RATE_ROUNDING, SUM_ROUNDING
from welfair._welfare.people import People

# A score is a logarithm, computed in a few steps that each round: absolutely near 0, and relatively far from it.
_ABSOLUTE_ROUNDING, _RELATIVE_ROUNDING = 1e-13, 4e-15


class Cut(NamedTuple):
    """A selection as a cut-off."""

    above: Bools  # rows that every best selection takes
    level: Ints  # rows at the cut-off, among which any choice gives the same welfare
    share: Floats  # the chance that the tie rule gives each of those

    @classmethod
    def of(cls, chance: Floats) -> "Cut":
        level = np.flatnonzero((chance > 0) & (chance < 1))
        return cls(chance == 1, level, chance[level])

    @property
    def chance(self) -> Floats:
        chance = self.above.astype(float)
        chance[self.level] = self.share
        return chance


def rounding(score: Floats | float) -> Floats:
    """How far apart rounding alone can put two equal scores near this one."""
    finite = np.minimum(np.abs(score), np.finfo(float).max)
    return np.asarray(_ABSOLUTE_ROUNDING + _RELATIVE_ROUNDING * finite)


def reached(running: Floats, places: float) -> int:
    """The first position at which a running total of people fills the places, give or take its rounding."""
    return int(np.searchsorted(running, places * (1 - SUM_ROUNDING)))


def left_over(places: float, taken: float, room: float) -> float:
    """The places that remain, or enough for all the `room` where only the rounding of large sums falls short.

    The least chance of rejection would decide the welfare at a large alpha.
    """
    if abs(room - (places - taken)) <= RATE_ROUNDING * places:
        return room * (1 + NOBODY)
    return places - taken


def last_score(score: Floats, weight: Floats | None, places: float) -> float:
    """The score of the person who takes the last place."""
    if weight is None:
        position = min(max(len(score) - math.ceil(places), 0), len(score) - 1)
        return float(np.partition(score, position)[position])
    order = np.argsort(-score)
    position = reached(np.cumsum(weight[order]), places)
    return float(score[order[min(position, len(score) - 1)]])


def leximin_keys(people: People) -> Iterator[Floats]:
    """Scores that order people by leximin, highest first; each later one settles ties in those before."""
    sign = np.sign(people.benefit)
    yield sign
    yield -sign * np.minimum(people.baseline, people.outcome)
    yield np.minimum(sign, 0) * people.baseline
    yield people.benefit


def cut(people: People, score: Floats, places: float, last: float | None = None) -> Cut:
    """Fill the places by score. `last` is the score of the last place, if the caller has found it."""
    if places <= 0 or not len(people):
        return Cut(np.zeros(len(people), bool), np.zeros(0, int), np.zeros(0))
    last = last_score(score, people.weight, places) if last is None else last
    above = score > last + rounding(last)
    level = np.flatnonzero((score >= last - rounding(last)) & ~above)
    tied = people[level]
    share = _by_leximin(tied, left_over(places, people.count(above), tied.total))
    if len(level) > 1 and share.min() < share.max() and not np.ptp(np.minimum(tied.baseline, tied.outcome)):
        # With the same lower utility, scores that look equal hide a real order, which leximin has found.
        last_in = tied.benefit == tied.benefit[share > 0].min(initial=np.inf)
        above[level[(share > 0) & ~last_in]] = True
        level, share = level[last_in], share[last_in]
    return Cut(above, level, share)


def _by_leximin(people: People, places: float) -> Floats:
    """Each row's chance. People whom leximin cannot tell apart split the places that are left."""
    chance = np.zeros(len(people))
    rows, rest = np.arange(len(people)), people
    for key in leximin_keys(people):
        if key.min() == key.max():
            continue
        score = key[rows]
        last = last_score(score, rest.weight, places)
        chance[rows[score > last]] = 1
        places -= rest.count(score > last)
        rows = rows[score == last]
        rest = people[rows]
    share = places / rest.total
    chance[rows] = 1.0 if share > 1 - NOBODY else max(share, 0.0)
    return chance
