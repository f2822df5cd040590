"""The welfare of whole cells at any alpha, from one pass over their people.

Alpha-fair welfare is a mean of exp(-k x), where x is log utility and k = alpha - 1. Within a narrow cell, its
Taylor series about the centre needs only the first moments of x to be exact to rounding.
"""

from collections.abc import Callable

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._welfare.alpha.grid import LEAST, Band, Grid
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.people import People

TERMS = 12
_NARROW = 0.4  # k times half a cell's range of x, at which the terms left out come to 1e-15
_NEGLIGIBLE = 100.0  # k times the distance in x beyond which a cell adds nothing


class Moments:
    """Arrays run over the baseline and the outcome, and last over the cells.

    Given each cell's centre, `power_sums` totals the powers 1 to `TERMS` of its people's distance from it.
    """

    def __init__(self, grid: Grid, power_sums: Callable[[Floats], Floats]) -> None:
        ends = np.stack([grid.baseline, grid.baseline + grid.benefit], axis=1)
        self._low, self._high = np.log(np.maximum(ends, LEAST))
        self._positive, self._sizes = ends[0] > 0, grid.sizes
        self._means = power_sums((self._low + self._high) / 2) / grid.sizes

    def condensed(self, function: AlphaFair, band: Band) -> tuple[People, Ints]:
        """Of the cells outside the band: a person to stand for each narrow one, and the rest."""
        k, outside = function.parameter - 1, np.ones(len(self._sizes), bool)
        outside[band.cells] = False
        low, high, positive = (
            np.where(band.inside, *pair[::-1]) for pair in (self._low, self._high, self._positive)
        )
        with np.errstate(invalid="ignore", over="ignore"):
            narrow = outside & positive & (abs(k) * (high - low) / 2 <= _NARROW)
            far = outside & (k > 0) & (k * (low - high.min(where=outside, initial=np.inf)) > _NEGLIGIBLE)
        x = (low + high) / 2
        if narrow.any():
            with np.errstate(invalid="ignore", over="ignore"):
                series = np.zeros(self._low.shape)
                for term in range(TERMS, 0, -1):
                    series = (self._means[:, term - 1] - k * series) / term
            series = np.where(band.inside, *series[::-1])[narrow]
            x[narrow] += -np.log1p(-k * series) / k if k else series
        closed = narrow | far
        standing = People(np.zeros(closed.sum()), np.exp(x[closed]), self._sizes[closed])
        return standing, np.flatnonzero(outside & ~closed)


def pooled(function: AlphaFair, *parts: tuple[People, Floats | float]) -> float:
    """The welfare of several sets of people together, each with their chances."""
    values, sizes = np.array(
        [
            (function.value(people, np.broadcast_to(chance, len(people))), people.total)
            for people, chance in parts
            if len(people)
        ]
    ).T
    return function.value(People(0 * values, values, sizes), 0 * values)
