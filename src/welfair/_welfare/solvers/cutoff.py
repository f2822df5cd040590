"""Theorem 3.1: give the places to the highest scores, and treat ties at the cut-off alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.people import People

_SAMPLE = 1024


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
    return np.asarray(1e-13 + 4e-15 * np.minimum(np.abs(score), 1e308))


def reached(running: Floats, places: float) -> int:
    """The first position at which a running total of people fills the places, give or take its rounding."""
    return int(np.searchsorted(running, places * (1 - 1e-13)))


def left_over(places: float, taken: float, room: float) -> float:
    """The places that remain, or enough for all the `room` where only the rounding of large sums falls short.

    A crumb of rejection would decide the welfare at a large alpha.
    """
    return room * (1 + 1e-9) if abs(room - (places - taken)) <= 1e-12 * places else places - taken


def last_score(score: Floats, weight: Floats | None, places: float) -> float:
    """The score of the person who takes the last place."""
    if weight is None:
        position = min(max(len(score) - math.ceil(places), 0), len(score) - 1)
        return float(np.partition(score, position)[position])
    ahead = 0.0
    if len(score) > 8 * _SAMPLE:
        score, weight, ahead = _near_last(score, weight, places)
    order = np.argsort(-score)
    position = reached(ahead + np.cumsum(weight[order]), places)
    return float(score[order[min(position, len(score) - 1)]])


def _near_last(score: Floats, weight: Floats, places: float) -> tuple[Floats, Floats, float]:
    """The rows around a sample's last place, and the people ahead of them. All rows if the sample misleads."""
    some = slice(None, None, len(score) // _SAMPLE)
    order = np.argsort(-score[some])
    shares = np.cumsum(weight[some][order]) / weight[some].sum()
    ends = np.searchsorted(shares, places / weight.sum() + np.array([-0.06, 0.06]))
    high, low = score[some][order.take(ends, mode="clip")]
    near, ahead = np.flatnonzero((low <= score) & (score <= high)), float((weight * (score > high)).sum())
    if reached(ahead + np.array([0, weight[near].sum()]), places) != 1:
        return score, weight, 0.0
    return score[near], weight[near], ahead


def leximin_keys(people: People) -> Iterator[Floats]:
    """Scores that order people by leximin, highest first; each later one settles ties in those before."""
    sign = np.sign(people.benefit)
    yield sign
    yield -sign * np.minimum(people.baseline, people.outcome)
    yield np.minimum(sign, 0) * people.baseline
    yield people.benefit


def cut(people: People, score: Floats, places: float, last: float | None = None) -> Cut:
    """Fill the places by score. Scores that only rounding tells apart are ordered by leximin."""
    if places <= 0 or not len(people):
        return Cut(np.zeros(len(people), bool), np.zeros(0, int), np.zeros(0))
    last = last_score(score, people.weight, places) if last is None else last
    above = score > last + rounding(last)
    level = np.flatnonzero((score >= last - rounding(last)) ^ above)
    tied = people[level]
    share = _share(tied, left_over(places, people.sum(above), tied.total))
    if len(level) > 1 and share.min() < share.max() and not np.ptp(np.minimum(tied.baseline, tied.outcome)):
        # With the same lower utility, scores that look equal hide a real order, which leximin has found.
        last_in = tied.benefit == tied.benefit[share > 0].min(initial=np.inf)
        above[level[(share > 0) & ~last_in]] = True
        level, share = level[last_in], share[last_in]
    return Cut(above, level, share)


def _share(people: People, places: float) -> Floats:
    """Chances by leximin. People whom it cannot tell apart split the places that are left."""
    if len(people) == 1 or np.array_equal(*people.ends):
        return np.full(len(people), _snap(places / people.total))
    share = np.zeros(len(people))
    rows = np.arange(len(people))
    for key in leximin_keys(people):
        score = key[rows]
        if score.min() < score.max():
            rest = people[rows]
            last = last_score(score, rest.weight, places)
            share[rows[score > last]] = 1
            places -= rest.sum(score > last)
            rows = rows[score == last]
    share[rows] = _snap(places / people[rows].total)
    return share


def _snap(share: float) -> float:
    """Sums of fractional weights leave crumbs, which must not make a lottery of a sure place."""
    return 1.0 if share > 1 - 1e-9 else max(share, 0.0)
