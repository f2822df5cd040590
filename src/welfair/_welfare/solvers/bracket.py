"""Floyd and Rivest's selection by sampling, which settles most of a large crowd without computing their scores.

1. Score a random sample, and read off two scores that almost surely bracket the cut-off.
2. Split the baselines into narrow ranges. A score rises with the benefit and is monotone in the baseline, so for
   each range a bisection finds the benefit from which a person surely beats the bracket, and the benefit up to
   which they surely fall short of it.
3. Compare everyone's benefit with those two, by a table lookup. Only the few in between need their scores.

The caller checks that the cut-off did fall inside the bracket, and otherwise scores everyone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import rounding

FROM_ROWS = 300_000  # below this, scoring everyone is as quick
_RANGES = 2048
_BISECTIONS = 12
_DEVIATIONS = 4  # of the sample's rank, on each side of the cut-off

Score = Callable[[Floats, Floats], Floats]  # of benefits and baselines


class Bracket(NamedTuple):
    above: Bools
    undecided: Ints  # rows still to be scored
    people: People  # of those rows
    low: float  # all this holds only if the cut-off's score turns out to lie between these
    high: float


class _Ranges(NamedTuple):
    """Of positive floats, by their leading bits. The bit patterns rise as the floats do, and a shift is quick."""

    first: int
    number: int
    shift: int

    @classmethod
    def spanning(cls, values: Floats) -> "_Ranges":
        least, greatest = np.array([values.min(), values.max()]).view(np.int64).tolist()
        shift = ((greatest - least) // _RANGES).bit_length()
        return cls(least >> shift, (greatest >> shift) - (least >> shift) + 1, shift)

    def ends(self) -> tuple[Floats, Floats]:
        """The least and the greatest float in each range."""
        starts = np.arange(self.first, self.first + self.number) << self.shift
        return starts.view(np.float64), (starts + (1 << self.shift) - 1).view(np.float64)

    def position(self, values: Floats) -> Ints:
        """From 1. Values beyond the ranges get 0 or less, or more than `number`."""
        position = values.view(np.int64) >> self.shift
        position -= self.first - 1
        return position


def bracket(people: People, places: float, score: Score, side: int) -> Bracket:
    """For positive baselines and one person a row. `side` is the sign of the benefit at the cut-off."""
    size = int(len(people) ** (2 / 3))
    sample = people[np.random.default_rng(0).integers(len(people), size=size)]
    low, high = _around(np.sort(score(sample.benefit, sample.baseline)), 1 - places / len(people))

    ranges = _Ranges.spanning(sample.baseline)
    least, greatest = ranges.ends()
    worst, best = (
        (greatest, least) if side > 0 else (least, greatest)
    )  # a high baseline shrinks gains and harms
    benefits = np.r_[-np.inf, np.sort(np.resize(sample.benefit, 2**_BISECTIONS - 1)), np.inf]

    def last_failing(passes: Callable[[Floats], Bools]) -> Ints:
        """For each range, the position of the last of the sample's benefits that does not pass."""
        at = np.zeros(ranges.number, int)
        for step in 2 ** np.arange(_BISECTIONS)[::-1]:
            at += step * ~passes(benefits[at + step])
        return at

    sure = benefits[1 + last_failing(lambda benefit: score(benefit, worst) > high + 4 * rounding(high))]
    short = benefits[last_failing(lambda benefit: ~(score(benefit, best) < low - 4 * rounding(low)))]
    sure, short = (
        np.r_[np.inf, sure, np.inf],
        np.r_[-np.inf, short, -np.inf],
    )  # nobody beyond the ranges is settled
    above = np.empty(len(people), bool)

    def settle(rows: slice) -> tuple[Ints, Floats, Floats]:
        benefit, baseline = people.benefit[rows], people.baseline[rows]
        position = ranges.position(baseline)
        above[rows] = benefit >= sure.take(position, mode="clip")
        left = np.flatnonzero((benefit > short.take(position, mode="clip")) & ~above[rows])
        return left + rows.start, benefit[left], baseline[left]

    rows, benefit, baseline = map(np.concatenate, zip(*threads.each(settle, threads.slices(len(people)))))
    return Bracket(above, rows, People(benefit, baseline), low, high)


def _around(scores: Floats, quantile: float) -> tuple[float, float]:
    """From a sorted sample, two scores that the quantile almost surely lies between."""
    size = len(scores)
    reach = _DEVIATIONS * ((size * quantile * (1 - quantile)) ** 0.5 + 1)
    ranks = np.clip([int(size * quantile - reach), int(size * quantile + reach) + 1], 0, size + 1)
    low, high = np.r_[-np.inf, scores, np.inf][ranks].tolist()
    return low, high
