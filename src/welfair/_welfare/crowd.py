"""Many selections from the same people, each reported only as totals by block.

A block is a set of people whom the caller wants counted together, such as one group's qualified members.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from welfair._arrays import Floats, Ints
from welfair._welfare import threads
from welfair._welfare.additive import Additive, side_of_cut
from welfair._welfare.function import Welfare
from welfair._welfare.grid import Grid, axes
from welfair._welfare.people import People

_GRID_FROM = 20_000  # rows


class Shares(NamedTuple):
    chosen: Floats
    least: Floats  # the fewest and the most that any selection of the same welfare takes
    most: Floats
    benefit: float  # in total

    @classmethod
    def of(cls, function: Additive, people: People, places: float, blocks: int) -> "Shares":
        cut = function.cut(people, places)
        level = people[cut.level]
        above = people.sum_by_group(cut.above, blocks)
        return cls(
            above + level.sum_by_group(cut.share, blocks),
            above,
            above + level.sum_by_group(np.ones(len(level)), blocks),
            people.sum(people.benefit * cut.above) + level.sum(level.benefit * cut.share),
        )

    def plus(self, people: Floats, benefit: float) -> "Shares":
        return Shares(self.chosen + people, self.least + people, self.most + people, self.benefit + benefit)


class Crowd(ABC):
    """Every selection fills exactly `places`."""

    places: float
    signs: Floats  # people whom selection harms, leaves as they are, and helps; by block
    sections = 2  # into how many parts a search should split an interval at a time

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
            codes = (np.sign(part.benefit).astype(np.intp) + 1) * len(self.groups) + part.codes
            return np.asarray(np.bincount(codes, part.weight, 3 * len(self.groups)), dtype=float)

        return np.asarray(np.sum(threads.each(count, threads.blocks(len(self.people))), axis=0)).reshape(
            3, -1
        )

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
        return threads.each(lambda function: self.value(function, self.choose(function)), functions)

    def shares(self, functions: Sequence[Welfare]) -> list[Shares]:
        if len(self.people) < _GRID_FROM or not functions or not isinstance(functions[0], Additive):
            return [self._directly(function) for function in functions]
        grid, people, starts = self._binned

        def through_grid(function: Welfare) -> Shares:
            assert isinstance(function, Additive)
            band = grid.band(function, self.places, self.side)
            # Neighbouring cells lie together, so their rows are copied a run at a time.
            breaks = np.flatnonzero(np.diff(band.cells) > 1)
            firsts, lasts = band.cells[np.r_[0, breaks + 1]], band.cells[np.r_[breaks, -1]]
            runs = list(map(slice, starts[firsts].tolist(), starts[lasts + 1].tolist()))
            near = people.by_column(lambda column: np.concatenate([column[run] for run in runs]))
            shares = Shares.of(band.ranking, near, band.places, len(self.groups))
            return shares.plus(
                np.einsum("c,cb->b", band.inside, grid.people), float(grid.gain[band.inside].sum())
            )

        return threads.each(through_grid, functions)

    def _directly(self, function: Welfare) -> Shares:
        if isinstance(function, Additive):
            return Shares.of(function, self.people, self.places, len(self.groups))
        chance = self.choose(function)
        chosen = self.people.sum_by_group(chance, len(self.groups))
        return Shares(chosen, chosen, chosen, self.people.sum(chance * self.people.benefit))

    @cached_property
    def _binned(self) -> tuple[Grid, People, Ints]:
        """The grid, the people in order of cell, and where each cell starts."""
        people, blocks = self.people, len(self.groups)
        sample = people[np.random.default_rng(0).integers(len(people), size=4096)]
        across, down = axes(sample.benefit, sample.baseline, cells_for(len(people), blocks))
        # Cell, block and row in one integer, since sorting values is far quicker than sorting positions.
        keys, bits = np.empty(len(people), np.int64), len(people).bit_length()

        def place(rows: slice) -> None:
            cell = down.position(people.baseline[rows]).astype(np.int64) * across.bins
            cell += across.position(people.benefit[rows]).astype(np.int64)
            keys[rows] = (cell * blocks + people.codes[rows]) << bits | np.arange(
                rows.start, rows.start + len(cell)
            )

        threads.each(place, threads.blocks(len(people)))
        keys.sort()
        edges = np.searchsorted(keys, np.arange(across.bins * down.bins + 1) * blocks << bits)
        starts, firsts = np.unique(edges), np.flatnonzero(np.diff(edges)) * blocks
        ordered = people.by_column(np.empty_like)
        lowest, highest = np.empty((2, 2, len(firsts)))
        counts, gain = np.empty((len(firsts), blocks)), np.empty(len(firsts))

        def summarise(cells: Ints) -> None:
            rows = slice(starts[cells[0]], starts[cells[-1] + 1])
            part, own = ordered[rows], starts[cells] - rows.start
            source, pair = keys[rows] & (1 << bits) - 1, keys[rows] >> bits
            for whole, column in zip(people.columns[:3], part.columns):
                if whole is not None:
                    whole.take(source, out=column, mode="clip")
            sizes = np.diff(own, append=len(pair))
            part.codes[:] = pair - np.repeat(firsts[cells], sizes)
            pair = np.repeat(np.arange(len(cells)) * blocks, sizes) + part.codes
            counts[cells] = np.bincount(pair, part.weight, len(cells) * blocks).reshape(-1, blocks)
            lowest[:, cells] = [np.minimum.reduceat(column, own) for column in part.columns[:2]]
            highest[:, cells] = [np.maximum.reduceat(column, own) for column in part.columns[:2]]
            gain[cells] = np.add.reduceat(part.weighted(part.benefit), own)

        batches = np.flatnonzero(np.diff(starts[:-1] // threads.BLOCK)) + 1
        threads.each(summarise, np.split(np.arange(len(firsts)), batches))
        benefit, baseline = np.stack([lowest, highest], axis=1)
        return Grid(benefit, baseline, counts, gain), ordered, starts


def cells_for(rows: float, blocks: int) -> int:
    """Enough that the corners cost about as much as the straddling rows, and the tally stays small."""
    return int(min(0.6 * rows ** (2 / 3), 2e7 / blocks)) + 1
