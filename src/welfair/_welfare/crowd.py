"""Many selections from the same people, each reported only as totals by block.

A block is a set of people whom the caller wants counted together, such as one group's qualified members.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._arrays import Floats, Ints
from welfair._welfare import threads
from welfair._welfare.additive import Additive, AlphaFair, side_of_cut
from welfair._welfare.cells import Cells
from welfair._welfare.cutoff import Cut
from welfair._welfare.function import Welfare
from welfair._welfare.grid import Band
from welfair._welfare.moments import pooled
from welfair._welfare.people import People

_GRID_FROM = 20_000  # rows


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
        def count(rows: slice) -> Floats:
            part = self.people[rows]
            sign = 1 if self.people.ends[0, 0] > 0 else np.sign(part.benefit).astype(np.intp)
            codes = part.codes + (sign + 1) * len(self.groups)
            return np.asarray(np.bincount(codes, part.weight, 3 * len(self.groups)), dtype=float)

        return np.reshape(sum(threads.each(count, threads.blocks(len(self.people)))), (3, -1))

    def grouped(self, people: People) -> People:
        """As welfare functions see them: in groups, not blocks."""
        return replace(people, group=self.groups[people.group])

    def choose(self, function: Welfare, people: People | None = None, *, fill: bool = True) -> Floats:
        people = people or self.people
        return function.choose(
            self.grouped(people) if function.uses_groups else people, self.places, fill=fill
        )

    def value(self, function: Welfare, chance: Floats) -> float:
        return function.value(self.grouped(self.people) if function.uses_groups else self.people, chance)

    def values(self, functions: Sequence[Welfare]) -> list[float]:
        if not self._suits_grid(functions, AlphaFair):
            return threads.each(lambda function: self.value(function, self.choose(function)), functions)
        cells, moments = self._cells, self._cells.moments

        def value(function: Any) -> float:
            band, near, cut = self._settle(function)
            standing, wide = moments.condensed(function, band)
            chosen, rejected = (cells.people(wide[band.inside[wide] == side]) for side in (True, False))
            return pooled(function, (standing, 0.0), (rejected, 0.0), (chosen, 1.0), (near, cut.chance))

        return threads.each(value, functions)

    def shares(self, functions: Sequence[Welfare]) -> list[Shares]:
        if not self._suits_grid(functions, Additive):
            return [self._directly(function) for function in functions]
        grid = self._cells.grid

        def near(function: Any) -> tuple[Band, Shares]:
            band, people, cut = self._settle(function)
            return band, Shares.of(people, cut, len(self.groups))

        bands, found = zip(*threads.each(near, functions))
        return [shares.plus(*sure) for shares, sure in zip(found, grid.totals(bands))]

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

    def _settle(self, function: Additive) -> tuple[Band, People, Cut]:
        """The band that holds the cut-off, its people, and the selection among them."""
        cells = self._cells
        if band := cells.grid.likely_band(function, self.places, self.side):
            near = cells.people(band.cells)
            if cut := function.cut_between(near, band.places, self.side, band.low, band.high):
                return band, near, cut
        band = cells.grid.band(function, self.places, self.side)
        near = cells.people(band.cells)
        return band, near, band.ranking.cut(near, band.places)
