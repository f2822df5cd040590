"""Cells in the plane of benefit and baseline, which let a selection skip nearly everyone.

A score rises with the benefit and is monotone in the baseline, so a cell's corners bound everyone in it.
Whole cells are then in or out, and only those that straddle the cut-off need their rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._arrays import Bools, Floats, Ints
from welfair._welfare.additive import Additive, AlphaFair
from welfair._welfare.cutoff import last_score, rounding


class Axis(NamedTuple):
    """Bins of roughly equal population. The arithmetic suits both NumPy arrays and column expressions."""

    centre: float
    spread: float
    bins: int

    @classmethod
    def fit(cls, sample: Floats, bins: int) -> "Axis":
        low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9]).tolist()
        return cls(centre, (high - low) / 2 or float(sample.std()) or 1.0, bins)

    def position(self, value: Any) -> Any:
        """From 0 to just under `bins`. Tails are squeezed, so no outlier can crowd the rest together."""
        offset = value - self.centre
        size = abs(offset) if isinstance(offset, np.ndarray) else offset.abs()
        return (offset / (size + self.spread) + 1) * (self.bins * (0.5 - 1e-9))


def axes(benefit: Floats, baseline: Floats, cells: int) -> tuple[Axis, Axis]:
    """Fitted to a sample. Where baselines are few, the benefit gets the bins that they leave unused."""
    down = Axis.fit(baseline, max(int(cells**0.5), 1))
    used = len(np.unique(down.position(baseline).astype(int)))
    return Axis.fit(benefit, max(cells // used, 1)), down


class Band(NamedTuple):
    """Where one selection's cut-off lies."""

    inside: Bools  # cells that are wholly selected
    cells: Ints  # cells that straddle the cut-off
    places: float  # left for their people
    ranking: Additive  # orders their people as the welfare function does
    low: float  # the cut-off's score by that ranking is between these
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

    def band(self, function: Additive, places: float, side: int) -> Band:
        band = self._narrow(
            function, np.arange(len(self.sizes)), np.zeros(len(self.sizes), bool), places, side
        )
        if side > 0 and len(band.cells) and np.ptp(self.baseline[:, band.cells]) == 0:
            # One baseline: the benefit orders these people, even where large alphas blur their scores.
            return self._narrow(AlphaFair(0.0), band.cells, band.inside, band.places, side)
        return band

    def _narrow(self, function: Additive, cells: Ints, inside: Bools, places: float, side: int) -> Band:
        (least, most), baselines, sizes = self.benefit[:, cells], self.baseline[:, cells], self.sizes[cells]
        worst, best = baselines[::-1] if side > 0 else baselines
        # A corner can lie where utility is undefined, though none of the cell's people do.
        floor = np.fmax(function.score(least, worst, side), -np.inf)
        ceiling = np.fmin(function.score(most, best, side), np.inf)
        low, high = last_score(floor, sizes, places), last_score(ceiling, sizes, places)
        above = floor > high + 4 * rounding(high)
        straddling = ~above & (ceiling >= low - 4 * rounding(low))
        inside[cells[above]] = True
        return Band(inside, cells[straddling], places - float(sizes[above].sum()), function, low, high)
