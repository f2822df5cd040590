"""Settle most of a large crowd without computing their scores.

A sample brackets the cut-off. For each narrow range of baselines, a table then gives the benefit above which
a person surely beats the bracket, and the benefit below which they surely fall short of it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import rounding

FROM_ROWS = 300_000
_RANGES = 2048


class Bracket(NamedTuple):
    above: Bools
    open: Ints  # rows still to be scored
    people: People  # of those rows
    low: float  # all this holds only if the cut-off's score turns out to lie between these
    high: float


def bracket(people: People, places: float, score: Callable[[Floats, Floats], Floats], side: int) -> Bracket:
    """For positive baselines, whose bit patterns rise as they do."""
    size = int(len(people) ** (2 / 3))
    sample = people[np.random.default_rng(0).integers(len(people), size=size)]
    share = 1 - places / len(people)
    reach = 4 * (size * share * (1 - share)) ** 0.5 + 4
    scores = np.r_[-np.inf, np.sort(score(sample.benefit, sample.baseline)), np.inf]
    low, high = scores[
        np.clip([int(size * share - reach), int(size * share + reach) + 1], 0, size + 1)
    ].tolist()

    first, last = (
        int(end) for end in np.array([sample.baseline.min(), sample.baseline.max()]).view(np.int64)
    )
    shift = ((last - first) // _RANGES).bit_length()
    starts = np.arange(first >> shift, (last >> shift) + 1) << shift
    worst, best = np.array([starts + (1 << shift) - 1, starts]).view(np.float64)[::side]
    benefits = np.r_[-np.inf, np.sort(np.resize(sample.benefit, 4095)), np.inf]

    def boundary(passes: Callable[[Floats], Bools]) -> Ints:
        """For each range, the last of the sample's benefits that does not pass, by bisection."""
        at = np.zeros(len(starts), int)
        for step in 2 ** np.arange(12)[::-1]:
            at += step * ~passes(benefits[at + step])
        return at

    sure = benefits[1 + boundary(lambda benefit: score(benefit, worst) > high + 4 * rounding(high))]
    short = benefits[boundary(lambda benefit: ~(score(benefit, best) < low - 4 * rounding(low)))]
    sure, short = np.r_[np.inf, sure, np.inf], np.r_[-np.inf, short, -np.inf]  # beyond the sample's baselines
    above = np.empty(len(people), bool)

    def settle(rows: slice) -> tuple[Ints, Floats, Floats]:
        benefit, baseline = people.benefit[rows], people.baseline[rows]
        ranges = baseline.view(np.int64) >> shift
        ranges -= (first >> shift) - 1
        np.greater_equal(benefit, sure.take(ranges, mode="clip"), out=above[rows])
        left = np.flatnonzero((benefit > short.take(ranges, mode="clip")) ^ above[rows])
        return left + rows.start, benefit[left], baseline[left]  # taken while they are in the cache

    rows, benefit, baseline = map(np.concatenate, zip(*threads.each(settle, threads.slices(len(people)))))
    return Bracket(above, rows, People(benefit, baseline), low, high)
