"""Many selections from the same people, each reported only as totals by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Floats, Ints
from welfair._welfare.alpha.boxes import Boxes
from welfair._welfare.alpha.grid import Band
from welfair._welfare.alpha.moments import pooled
from welfair._welfare.functions.additive import Additive, AlphaFair, side_of_cut
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import BySign, People
from welfair._welfare.solvers.cutoff import Cut

_GRID_FROM = 20_000  # rows
Read = TypeVar("Read")


class Totals(NamedTuple):
    """Of one selection. The people are by block."""

    chosen: Floats
    least: Floats  # the fewest and the most that any selection of the same welfare takes
    most: Floats
    benefit: float

    @classmethod
    def of(cls, people: People, cut: Cut, blocks: int) -> "Totals":
        level, chosen = people[cut.level], people[np.flatnonzero(cut.above)]
        above = np.bincount(chosen.blocks, chosen.weight, blocks).astype(float)
        return cls(
            chosen=above + level.sum_by_block(cut.share, blocks),
            least=above,
            most=above + level.sum_by_block(np.ones(len(level)), blocks),
            benefit=chosen.sum(chosen.benefit) + level.sum(level.benefit * cut.share),
        )

    def plus(self, people: Floats, benefit: float) -> "Totals":
        return Totals(self.chosen + people, self.least + people, self.most + people, self.benefit + benefit)


@dataclass(frozen=True)
class Pool:
    """Who competes for the places, in counts alone."""

    places: float
    by_sign: BySign

    @cached_property
    def everyone(self) -> Floats:
        """By block."""
        return np.asarray(np.sum(self.by_sign, axis=0))

    @cached_property
    def side(self) -> int:
        """The sign of the benefit of whoever takes the last place."""
        return side_of_cut(self.by_sign.helped.sum(), self.by_sign.indifferent.sum(), self.places)

    @property
    def harmed(self) -> float:
        """Among the selected, when those whom selection harms are taken last."""
        unharmed = float(np.sum([self.by_sign.indifferent, self.by_sign.helped]))
        return max(self.places - unharmed, 0.0) if self.side < 0 else 0.0


class Selector(ABC):
    """Every selection fills the places exactly."""

    batch = 1  # how many selections are worth making at once

    @property
    @abstractmethod
    def pool(self) -> Pool: ...

    @abstractmethod
    def scan(self, family: Welfare) -> Floats:
        """`Welfare.scan` for these people."""

    @abstractmethod
    def totals(self, functions: Sequence[Welfare]) -> list[Totals]:
        """Of each function's best selection. The functions are of one family."""

    @abstractmethod
    def welfare(self, functions: Sequence[Welfare]) -> list[float]:
        """Of each function's best selection, by that function. NaN where it cannot be computed."""


class ArraySelector(Selector):
    """For people in NumPy arrays. Where they are many and are ranked by a score, it works through a grid."""

    def __init__(self, people: People, places: float, group_of_block: Ints) -> None:
        self.people, self.places, self.group_of_block = people, places, group_of_block
        self._blocks = len(group_of_block)

    @cached_property
    def pool(self) -> Pool:
        if len(self.people) >= _GRID_FROM and self.people.benefits.least > 0:  # the grid has counted them
            nobody = np.zeros(self._blocks)
            return Pool(self.places, BySign(nobody, nobody, helped=self._boxes.grid.people.sum(axis=0)))
        return Pool(self.places, self.people.by_sign(self._blocks))

    def scan(self, family: Welfare) -> Floats:
        return family.scan(self.people)

    def choose(self, function: Welfare, people: People | None = None, *, fill: bool = True) -> Floats:
        """Each row's chance. `people` are the same people with other utilities."""
        return function.choose(
            function.view(people or self.people, self.group_of_block), self.places, fill=fill
        )

    def value(self, function: Welfare, chance: Floats) -> float:
        return function.value(function.view(self.people, self.group_of_block), chance)

    def totals(self, functions: Sequence[Welfare]) -> list[Totals]:
        if len(self.people) < _GRID_FROM or not isinstance(functions[0], Additive):
            return [self._totals_of_everyone(function) for function in functions]

        def totals(_: Additive, band: Band, near: People, cut: Cut) -> Totals:
            return Totals.of(near, cut, self._blocks).plus(*self._boxes.grid.totals(band))

        return self._through_grid(functions, totals)

    def welfare(self, functions: Sequence[Welfare]) -> list[float]:
        if len(self.people) < _GRID_FROM or not isinstance(functions[0], AlphaFair):
            return threads.each(lambda function: self.value(function, self.choose(function)), functions)
        boxes, moments = self._boxes, self._boxes.moments

        def welfare(function: AlphaFair, band: Band, near: People, cut: Cut) -> float:
            standing, wide = moments.condensed(function, band)
            chosen, rejected = (
                boxes.people(wide[band.selected[wide]]),
                boxes.people(wide[~band.selected[wide]]),
            )
            return pooled(function, (standing, 0.0), (rejected, 0.0), (chosen, 1.0), (near, cut.chance))

        return self._through_grid(functions, welfare)

    def _totals_of_everyone(self, function: Welfare) -> Totals:
        if isinstance(function, Additive):
            return Totals.of(self.people, function.cut(self.people, self.places), self._blocks)
        chance = self.choose(function)
        chosen = self.people.sum_by_block(chance, self._blocks)
        return Totals(chosen, chosen, chosen, self.people.sum(chance * self.people.benefit))

    @cached_property
    def _boxes(self) -> Boxes:
        return Boxes(self.people, self._blocks)

    def _through_grid(
        self, functions: Sequence[Any], read: Callable[[Any, Band, People, Cut], Read]
    ) -> list[Read]:
        """`read` is given each function, the band that holds its cut-off, the band's people, and their selection."""
        boxes, places, side = self._boxes, self.places, self.pool.side

        def select(guess: tuple[Additive, Band | None]) -> Read:
            function, band = guess
            if band:
                near = boxes.people(band.boxes)
                cut = function.cut_between(near, band.places, side, band.low, band.high)
                if cut:
                    return read(function, band, near, cut)
            band = boxes.grid.band(function, places, side)
            near = boxes.people(band.boxes)
            return read(function, band, near, band.ranking.cut(near, band.places))

        # Guessing works on short arrays, for which threads would contend for the interpreter, so it stays in this one.
        return threads.each(
            select, ((each, boxes.grid.likely_band(each, places, side)) for each in functions)
        )
