"""The welfare of whole boxes at any alpha, from one pass over their people.

Alpha-fair welfare is a mean of exp(-k x), where x is log utility and k = alpha - 1. Within a narrow box, its Taylor
series about the centre needs only the first moments of x to be exact to rounding. It is the far-field expansion of
the fast Gauss transform, in one dimension.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._base.tolerances import TINY
from welfair._welfare.alpha.grid import Band, Grid
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.people import People

TERMS = 12
_NARROW = 0.4  # k times half a box's range of x, at which the terms left out come to 1e-15
_NEGLIGIBLE = 100.0  # k times the distance in x beyond which a box adds nothing


class Moments:
    """Arrays run first over the baseline and the outcome, and last over the boxes.

    Given each box's centre, `power_sums` totals the powers 1 to `TERMS` of its people's distance from it.
    """

    def __init__(self, grid: Grid, power_sums: Callable[[Floats], Floats]) -> None:
        ends = np.stack([grid.baseline, grid.baseline + grid.benefit], axis=1)
        self._low, self._high = np.log(np.maximum(ends, TINY))
        self._positive, self._sizes = ends[0] > 0, grid.sizes
        self._means = power_sums((self._low + self._high) / 2) / grid.sizes

    def condensed(self, function: AlphaFair, band: Band) -> tuple[People, Ints]:
        """Of the boxes outside the band: a row to stand for each narrow one, and the boxes that are too wide."""

        def as_decided(by_utility: Any) -> Any:
            if_rejected, if_selected = by_utility
            return np.where(band.selected, if_selected, if_rejected)

        k = function.parameter - 1
        outside = np.ones(len(self._sizes), bool)
        outside[band.boxes] = False
        low, high = as_decided(self._low), as_decided(self._high)
        with np.errstate(invalid="ignore", over="ignore"):
            narrow = outside & as_decided(self._positive) & (abs(k) * (high - low) / 2 <= _NARROW)
            far = outside & (k > 0) & (k * (low - high.min(where=outside, initial=np.inf)) > _NEGLIGIBLE)
        x = (low + high) / 2
        if narrow.any():
            series = as_decided(self._series(k))[narrow]
            x[narrow] += -np.log1p(-k * series) / k if k else series
        closed = narrow | far
        standing = People(np.zeros(closed.sum()), np.exp(x[closed]), self._sizes[closed])
        return standing, np.flatnonzero(outside & ~closed)

    def _series(self, k: float) -> Floats:
        """The mean of (1 - exp(-k d)) / k over distances d from the centre, by Horner's rule."""
        series = np.zeros(self._low.shape)
        with np.errstate(invalid="ignore", over="ignore"):
            for term in range(TERMS, 0, -1):
                series = (self._means[:, term - 1] - k * series) / term
        return series


def pooled(function: AlphaFair, *parts: tuple[People, Floats | float]) -> float:
    """The welfare of several sets of people together, each with their chances."""
    present = [(people, np.broadcast_to(chance, len(people))) for people, chance in parts if len(people)]
    equivalents = np.array([function.value(people, chance) for people, chance in present])
    sizes = np.array([people.total for people, _ in present])
    nothing = np.zeros(len(present))
    return function.value(People(nothing, equivalents, sizes), nothing)
