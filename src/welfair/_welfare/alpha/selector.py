"""Many selections from the same people, each reported only as totals by block.

A block is a set of people whom the caller wants counted together, such as one group's qualified members.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Floats, Ints
from welfair._welfare.alpha.boxes import Cells
from welfair._welfare.alpha.grid import Band
from welfair._welfare.alpha.moments import pooled
from welfair._welfare.functions.additive import Additive, AlphaFair, side_of_cut
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import Cut

_GRID_FROM = 20_000  # rows
_THREADS_FROM = 4_000_000


class Shares(NamedTuple):
    chosen: Floats
    least: Floats  # the fewest and the most that any selection of the same welfare takes
    most: Floats
    benefit: float  # in total

    @classmethod
    def of(cls, people: People, cut: Cut, blocks: int) -> "Shares":
        level, chosen = people[cut.level], people[np.flatnonzero(cut.above)]
        above = np.bincount(chosen.codes, chosen.weight, blocks).astype(float)
        return cls(
            above + level.sum_by_group(cut.share, blocks),
            above,
            above + level.sum_by_group(np.ones(len(level)), blocks),
            chosen.sum(chosen.benefit) + level.sum(level.benefit * cut.share),
        )

    def plus(self, people: Floats, benefit: float) -> "Shares":
        return Shares(self.chosen + people, self.least + people, self.most + people, self.benefit + benefit)


class Crowd(ABC):
    """Every selection fills exactly `places`."""

    places: float
    signs: Floats  # people whom selection harms, leaves as they are, and helps; by block
    batch = 1  # how many selections are worth making at once

    @abstractmethod
    def shares(self, functions: Sequence[Welfare]) -> list[Shares]: ...

    @abstractmethod
    def values(self, functions: Sequence[Welfare]) -> list[float]:
        """The welfare of each function's best selection."""

    @cached_property
    def everyone(self) -> Floats:
        return np.asarray(self.signs.sum(axis=0))

    @cached_property
    def side(self) -> int:
        return side_of_cut(self.signs[2].sum(), self.signs[1].sum(), self.places)

    @property
    def harmed(self) -> float:
        """Among the selected, when those whom selection harms are taken last."""
        return max(self.places - float(self.signs[1:].sum()), 0.0) if self.side < 0 else 0.0


class LocalCrowd(Crowd):
    """People in memory, whose `group` is their block. `groups` gives the group of each block."""

    def __init__(self, people: People, places: float, groups: Ints) -> None:
        self.people, self.places, self.groups = people, places, groups

    @cached_property
    def signs(self) -> Floats:  # type: ignore[override]
        if len(self.people) >= _GRID_FROM and self.people.ends[0, 0] > 0:
            return np.outer([0, 0, 1], self._cells.grid.people.sum(axis=0))

        def count(rows: slice) -> Floats:
            part = self.people[rows]
            codes = (np.sign(part.benefit).astype(np.intp) + 1) * len(self.groups) + part.codes
            return np.asarray(np.bincount(codes, part.weight, 3 * len(self.groups)), dtype=float)

        return np.reshape(sum(threads.each(count, threads.slices(len(self.people)))), (3, -1))

    def choose(self, function: Welfare, people: People | None = None, *, fill: bool = True) -> Floats:
        return function.choose(function.view(people or self.people, self.groups), self.places, fill=fill)

    def value(self, function: Welfare, chance: Floats) -> float:
        return function.value(function.view(self.people, self.groups), chance)

    def values(self, functions: Sequence[Welfare]) -> list[float]:
        if not self._suits_grid(functions, AlphaFair):
            return threads.each(lambda function: self.value(function, self.choose(function)), functions)
        cells, moments = self._cells, self._cells.moments

        def value(function: Any, band: Band, near: People, cut: Cut) -> float:
            standing, wide = moments.condensed(function, band)
            chosen, rejected = (cells.people(wide[band.inside[wide] == side]) for side in (True, False))
            return pooled(function, (standing, 0.0), (rejected, 0.0), (chosen, 1.0), (near, cut.chance))

        return self._through_grid(functions, value)

    def shares(self, functions: Sequence[Welfare]) -> list[Shares]:
        if not self._suits_grid(functions, Additive):
            return [self._directly(function) for function in functions]

        def shares(_: Additive, band: Band, near: People, cut: Cut) -> Shares:
            return Shares.of(near, cut, len(self.groups)).plus(*self._cells.grid.totals(band))

        return self._through_grid(functions, shares)

    def _directly(self, function: Welfare) -> Shares:
        if isinstance(function, Additive):
            return Shares.of(self.people, function.cut(self.people, self.places), len(self.groups))
        chance = self.choose(function)
        chosen = self.people.sum_by_group(chance, len(self.groups))
        return Shares(chosen, chosen, chosen, self.people.sum(chance * self.people.benefit))

    def _suits_grid(self, functions: Sequence[Welfare], kind: type) -> bool:
        return len(self.people) >= _GRID_FROM and isinstance(functions[0], kind)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.people, len(self.groups))

    def _through_grid(
        self, functions: Sequence[Any], read: Callable[[Additive, Band, People, Cut], Any]
    ) -> list[Any]:
        """`read` is given each function, the band that holds its cut-off, its people, and their selection."""
        cells, places, side = self._cells, self.places, self.side

        def settle(guess: tuple[Additive, Band | None]) -> Any:
            function, band = guess
            if band:
                near = cells.people(band.cells)
                if cut := function.cut_between(near, band.places, side, band.low, band.high):
                    return read(function, band, near, cut)
            band = cells.grid.band(function, places, side)
            near = cells.people(band.cells)
            return read(function, band, near, band.ranking.cut(near, band.places))

        guesses = [(function, cells.grid.likely_band(function, places, side)) for function in functions]
        # On short arrays, threads spend longer handing over the interpreter than they save.
        return (
            threads.each(settle, guesses) if len(self.people) >= _THREADS_FROM else list(map(settle, guesses))
        )
