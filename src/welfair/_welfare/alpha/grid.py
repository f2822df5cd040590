"""Cells in the plane of benefit and baseline, which let a selection skip nearly everyone.

A score rises with the benefit and is monotone in the baseline, so a cell's corners bound everyone in it.
Whole cells are then in or out, and only those that straddle the cut-off need their rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.solvers.cutoff import last_score, left_over, rounding

LEAST = 1e-300  # stands in for a number that has no logarithm
_MARGIN = 0.06  # of a cell's range of scores, by which a guess at the cut-off may be wrong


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

    def position(self, value: Any) -> Any:
        """From 0 to just under `bins`. Tails are squeezed, so no outlier can crowd the rest together."""
        if isinstance(value, np.ndarray):
            offset = (np.log(value.clip(LEAST)) if self.logarithmic else value) - self.centre
            size = np.abs(offset)
        else:
            offset = (value.clip(LEAST).log() if self.logarithmic else value) - self.centre
            size = offset.abs()
        size += self.spread
        offset /= size
        offset += 1
        offset *= self.bins * (0.5 - 1e-9)
        return offset


def axes(benefit: Floats, baseline: Floats, cells: int) -> tuple[Axis, Axis]:
    """Fitted to a sample. Where baselines are few, the benefit gets some of the bins that they leave unused."""

    def fit(sample: Floats, bins: int) -> Axis:
        low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9])
        if low > 0 and high - centre > 2 * (centre - low) > 0:
            return Axis.fit(np.log(sample.clip(LEAST)), bins)._replace(logarithmic=True)
        return Axis.fit(sample, bins)

    def used(axis: Axis) -> int:
        return len(np.unique(axis.position(baseline).astype(int)))

    down = fit(baseline, side := max(int(cells**0.5), 1))
    rows = used(down)
    while down.bins > 1 and used(fewer := down._replace(bins=down.bins // 2)) == rows:
        down = fewer
    return fit(benefit, min(cells // rows, 6 * side)), down


def cells_for(rows: float, blocks: int) -> int:
    """Enough that the corners cost about as much as the straddling rows, and the tally stays small."""
    return int(min(0.6 * rows ** (2 / 3), 2e7 / blocks)) + 1


class Band(NamedTuple):
    """Where one selection's cut-off lies."""

    inside: Bools  # cells that are wholly selected
    cells: Ints  # cells that straddle the cut-off
    places: float  # left for their people
    ranking: Additive  # orders their people as the welfare function does
    low: float  # the band is right if the cut-off's score by that ranking is between these
    high: float


@dataclass(frozen=True)
class Grid:
    benefit: Floats  # lowest and highest, by cell
    baseline: Floats
    people: Floats  # by cell and block
    gain: Floats  # the total benefit, by cell

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(self.people.sum(axis=1))

    def totals(self, band: Band) -> tuple[Floats, float]:
        """The people by block, and the total benefit, of the cells that are wholly selected."""
        starts, ends = np.flatnonzero(np.diff(band.inside, prepend=False, append=False)).reshape(-1, 2).T
        return (self._before[ends] - self._before[starts]).sum(axis=0), float(self.gain[band.inside].sum())

    def band(self, function: Additive, places: float, side: int) -> Band:
        """Sure to be right, since it allows for everyone being at either corner of their cell."""
        band = self._sure(function, places, side, slice(None))
        if side > 0 and len(band.cells) and np.ptp(self.baseline[:, band.cells]) == 0:
            # One baseline: the benefit orders these people, even where large alphas blur their scores.
            inner = self._sure(AlphaFair(0.0), band.places, side, band.cells)
            band.inside[band.cells[inner.inside]] = True
            return inner._replace(inside=band.inside, cells=band.cells[inner.cells])
        return band

    def likely_band(self, function: Additive, places: float, side: int) -> Band | None:
        """About half as many rows, around the cut-off that there would be with everyone in mid-cell."""
        if self._few_baselines:  # the sure band is thin already
            return None
        floor, ceiling = self._corners(function, side, slice(None))
        with np.errstate(invalid="ignore"):
            guess = last_score(np.fmax(floor / 2 + ceiling / 2, floor), self.sizes, places)
            around = np.flatnonzero((floor <= guess) & (guess <= ceiling))
            margin = _MARGIN * float(np.median(ceiling[around] - floor[around])) if len(around) else np.inf
        if not np.isfinite(guess + margin):
            return None
        return _band(function, places, self.sizes, floor, ceiling, guess - margin, guess + margin)

    @cached_property
    def _before(self) -> Floats:
        return np.cumulative_sum(self.people, axis=0, include_initial=True)

    @cached_property
    def _few_baselines(self) -> bool:
        return bool(self.sizes[self.baseline[0] == self.baseline[1]].sum() > self.sizes.sum() / 2)

    def _sure(self, function: Additive, places: float, side: int, cells: Ints | slice) -> Band:
        corners, sizes = self._corners(function, side, cells), self.sizes[cells]
        low, high = (last_score(scores, sizes, places) for scores in corners)
        return _band(function, places, sizes, *corners, low, high)

    def _corners(self, function: Additive, side: int, cells: Ints | slice) -> tuple[Floats, Floats]:
        """The least and the greatest score that anyone in each cell could have."""
        (least, most), baselines = self.benefit[:, cells], self.baseline[:, cells]
        worst, best = baselines[::-1] if side > 0 else baselines
        # A corner can lie where utility is undefined, though none of the cell's people do.
        floor = np.fmax(function.score(least, worst, side), -np.inf)
        return floor, np.fmin(function.score(most, best, side), np.inf)


def _band(
    function: Additive, places: float, sizes: Floats, floor: Floats, ceiling: Floats, low: float, high: float
) -> Band:
    inside = floor > high + 4 * rounding(high)
    straddling = np.flatnonzero(~inside & (ceiling >= low - 4 * rounding(low)))
    left = left_over(places, float((sizes * inside).sum()), float(sizes[straddling].sum()))
    return Band(inside, straddling, left, function, low, high)
