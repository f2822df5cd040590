"""People in memory, sorted into the cells of a grid so that any cell's rows are quick to find."""

from functools import cached_property

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Floats, Ints
from welfair._welfare.alpha.grid import LEAST, Grid, axes, cells_for
from welfair._welfare.alpha.moments import TERMS, Moments
from welfair._welfare.people import People

_SHARD = 1 << 19  # rows that are sorted together, so that moving them stays in the processor's cache


class Cells:
    """The `group` of the people is their block."""

    def __init__(self, people: People, blocks: int) -> None:
        sample = people[np.random.default_rng(0).integers(len(people), size=4096)]
        across, down = axes(sample.benefit, sample.baseline, cells_for(len(people), blocks))
        count = across.bins * down.bins
        shards = threads.slices(len(people), max(_SHARD, 16 * count))
        self._people = people.by_column(np.empty_like)
        starts, gain = np.empty((len(shards), count + 1), int), np.zeros((len(shards), count))
        lowest, highest = (np.full((len(shards), 2, count), end) for end in (np.inf, -np.inf))

        def sort(at: int) -> tuple[Ints, Floats]:
            """Returns the pairs of cell and block that occur, and their people."""
            given, ordered = people[shards[at]], self._people[shards[at]]
            # Cell, block and row in one integer, since sorting values is far quicker than sorting positions.
            keys, bits = np.arange(len(given)), len(given).bit_length()
            for rows in threads.slices(len(given)):
                cell = down.position(given.baseline[rows]).astype(np.int32) * across.bins
                cell += across.position(given.benefit[rows]).astype(np.int32)
                keys[rows] |= np.left_shift(cell * blocks + given.codes[rows], bits, dtype=int)
            keys.sort()
            edges = np.searchsorted(keys, np.arange(count + 1) * blocks << bits)
            starts[at], pairs = shards[at].start + edges, keys >> bits
            keys &= (1 << bits) - 1
            for column, target in zip(given.columns, ordered.columns):
                if column is not None:
                    column.take(keys, out=target, mode="clip")

            used = np.flatnonzero(np.diff(edges))
            for utility, column in enumerate(ordered.columns[:2]):
                lowest[at, utility, used] = np.minimum.reduceat(column, edges[used])
                highest[at, utility, used] = np.maximum.reduceat(column, edges[used])
            gain[at, used] = np.add.reduceat(ordered.weighted(ordered.benefit), edges[used])
            firsts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]])
            if ordered.weight is None:
                return pairs[firsts], np.diff(firsts, append=len(pairs)).astype(float)
            return pairs[firsts], np.add.reduceat(ordered.weight, firsts)

        sizes = np.zeros((count, blocks))
        for pairs, size in threads.each(sort, range(len(shards))):
            np.add.at(sizes.ravel(), pairs, size)
        used = np.flatnonzero(np.diff(starts.sum(axis=0)))
        benefit, baseline = np.stack([lowest.min(axis=0), highest.max(axis=0)], axis=1).take(used, axis=-1)
        self.grid = Grid(benefit, baseline, sizes[used], gain.sum(axis=0)[used])
        self._starts = starts[:, np.r_[used, count]]  # by shard and cell

    def people(self, cells: Ints) -> People:
        """Of these cells, which are in rising order. Neighbours lie together, and are read as one run."""
        firsts, lasts = cells[np.diff(cells, prepend=-2) > 1], cells[np.diff(cells, append=-1) != 1]
        starts = self._starts[:, firsts].ravel()
        sizes = self._starts[:, lasts + 1].ravel() - starts
        rows = np.repeat(starts + sizes - np.cumsum(sizes), sizes)
        rows += np.arange(len(rows))
        return self._people.by_column(lambda column: column.take(rows, mode="clip"))

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.grid, self._power_sums)

    def _power_sums(self, centres: Floats) -> Floats:
        def of_shard(starts: Ints) -> Floats:
            people, sizes = self._people[starts[0] : starts[-1]], np.diff(starts)
            used, sums = np.flatnonzero(sizes), np.zeros((2, TERMS, len(sizes)))
            firsts = starts[used] - starts[0]
            for own, utility, centre in zip(sums, (people.baseline, people.outcome), centres):
                offset = np.log(np.maximum(utility, LEAST)) - np.repeat(centre, sizes)
                power = people.weighted(np.ones(len(people)))
                for term in own:
                    power *= offset
                    term[used] = np.add.reduceat(power, firsts)
            return sums

        return np.asarray(sum(threads.each(of_shard, self._starts)))
