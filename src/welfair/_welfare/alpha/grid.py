"""Bounding boxes in the plane of benefit and baseline, which let a selection skip nearly everyone.

A score rises with the benefit and is monotone in the baseline, so the corners of a box bound everyone in it. The
people are sorted into boxes once. At each alpha, whole boxes are then in or out, and only the band of boxes that
straddle the cut-off need their rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._base.tolerances import TINY
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.solvers.cutoff import last_score, left_over, rounding

_MARGIN = 0.06  # of a box's range of scores, by which a guess at the cut-off may be wrong
_MOST_COUNTS = 2e7  # boxes times blocks
_JUST_UNDER_HALF = 0.5 - 1e-9  # so that rounding cannot put anyone past the last bin


class Axis(NamedTuple):
    """Bins of roughly equal population. The arithmetic suits both NumPy arrays and column expressions."""

    centre: float
    spread: float
    bins: int
    logarithmic: bool = False

    @classmethod
    def fit(cls, sample: Floats, bins: int) -> "Axis":
        low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9]).tolist()
        return cls(centre, (high - low) / 2 or float(sample.std()) or 1.0, bins)

    @classmethod
    def fit_to_tails(cls, sample: Floats, bins: int) -> "Axis":
        """On a log scale where the values are positive and skewed, as incomes are, or the tail would fill few bins."""
        low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9])
        if low > 0 and high - centre > 2 * (centre - low) > 0:
            return cls.fit(np.log(sample.clip(TINY)), bins)._replace(logarithmic=True)
        return cls.fit(sample, bins)

    def position(self, value: Any) -> Any:
        """From 0 to just under `bins`, by the softsign x / (|x| + spread). No outlier can crowd the rest together."""
        is_array = isinstance(value, np.ndarray)
        if self.logarithmic:
            value = np.log(value.clip(TINY)) if is_array else value.clip(TINY).log()
        offset = value - self.centre
        size = np.abs(offset) if is_array else offset.abs()
        size += self.spread  # in place, for an array
        offset /= size
        offset += 1
        offset *= self.bins * _JUST_UNDER_HALF
        return offset


def axes(benefit: Floats, baseline: Floats, boxes: int) -> tuple[Axis, Axis]:
    """For the benefit and the baseline, fitted to a sample."""
    bins = max(int(boxes**0.5), 1)
    return Axis.fit_to_tails(benefit, bins), Axis.fit_to_tails(baseline, bins)


def boxes_for(rows: float, blocks: int) -> int:
    """Enough that the corners cost about as much as the straddling rows, and the counts stay small."""
    return int(min(0.8 * rows ** (2 / 3), _MOST_COUNTS / blocks)) + 1


class Band(NamedTuple):
    """Where one selection's cut-off lies."""

    selected: Bools  # boxes that are wholly selected
    boxes: Ints  # that straddle the cut-off
    places: float  # left for their people
    ranking: Additive  # orders their people as the welfare function does
    low: float  # the band is right if the cut-off's score by that ranking is between these
    high: float


@dataclass(frozen=True)
class Grid:
    """The boxes that hold anyone. `side`, below, is the sign of the benefit at the cut-off."""

    benefit: Floats  # the least and the greatest, by box
    baseline: Floats
    people: Floats  # by box and block
    gain: Floats  # the total benefit, by box

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(self.people.sum(axis=1))

    def totals(self, band: Band) -> tuple[Floats, float]:
        """The people by block, and the total benefit, of the boxes that are wholly selected.

        Those lie in a few long runs, so prefix sums give each run's people in one subtraction.
        """
        starts, ends = np.flatnonzero(np.diff(band.selected, prepend=False, append=False)).reshape(-1, 2).T
        people = (self._prefix_sums[ends] - self._prefix_sums[starts]).sum(axis=0)
        return people, float(self.gain[band.selected].sum())

    def band(self, function: Additive, places: float, side: int) -> Band:
        """Sure to be right, since it allows for everyone being at either corner of their box."""
        band = self._sure_band(function, places, side, slice(None))
        if side > 0 and len(band.boxes) and np.ptp(self.baseline[:, band.boxes]) == 0:
            # One baseline: the benefit orders these people, even where large alphas blur their scores.
            inner = self._sure_band(AlphaFair(0.0), band.places, side, band.boxes)
            band.selected[band.boxes[inner.selected]] = True
            return inner._replace(selected=band.selected, boxes=band.boxes[inner.boxes])
        return band

    def likely_band(self, function: Additive, places: float, side: int) -> Band | None:
        """A speculative band of about half as many rows, around the cut-off if everyone were in mid-box.

        The caller checks it, and falls back on the sure band.
        """
        floor, ceiling = self._corners(function, side, slice(None))
        with np.errstate(invalid="ignore"):
            guess = last_score(np.fmax(floor / 2 + ceiling / 2, floor), self.sizes, places)
            around = np.flatnonzero((floor <= guess) & (guess <= ceiling))
            margin = _MARGIN * float(np.median(ceiling[around] - floor[around])) if len(around) else np.inf
        if not np.isfinite(guess + margin) or margin <= rounding(guess):
            return None
        return _band(function, places, self.sizes, floor, ceiling, guess - margin, guess + margin)

    @cached_property
    def _prefix_sums(self) -> Floats:
        return np.vstack([np.zeros(self.people.shape[1]), np.cumsum(self.people, axis=0)])

    def _sure_band(self, function: Additive, places: float, side: int, boxes: Ints | slice) -> Band:
        (floor, ceiling), sizes = self._corners(function, side, boxes), self.sizes[boxes]
        low, high = last_score(floor, sizes, places), last_score(ceiling, sizes, places)
        return _band(function, places, sizes, floor, ceiling, low, high)

    def _corners(self, function: Additive, side: int, boxes: Ints | slice) -> tuple[Floats, Floats]:
        """The least and the greatest score that anyone in each box could have."""
        (least, most), baselines = self.benefit[:, boxes], self.baseline[:, boxes]
        worst, best = baselines[::-1] if side > 0 else baselines
        # A corner can lie where utility is undefined, though none of the box's people do.
        floor = np.fmax(function.score(least, worst, side), -np.inf)
        return floor, np.fmin(function.score(most, best, side), np.inf)


def _band(
    function: Additive, places: float, sizes: Floats, floor: Floats, ceiling: Floats, low: float, high: float
) -> Band:
    selected = floor > high + 4 * rounding(high)
    straddling = np.flatnonzero(~selected & (ceiling >= low - 4 * rounding(low)))
    left = left_over(places, float((sizes * selected).sum()), float(sizes[straddling].sum()))
    return Band(selected, straddling, left, function, low, high)
