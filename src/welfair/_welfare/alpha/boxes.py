"""People in memory, sorted into the boxes of a grid so that any box's rows are quick to find.

The sort is cache-blocked: each shard of rows is sorted on its own, so that moving them stays in the processor's
cache and threads can share the work. A box's people are then one run of rows in each shard.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Floats, Ints
from welfair._base.tolerances import TINY
from welfair._welfare.alpha.grid import Axis, Grid, axes, boxes_for
from welfair._welfare.alpha.moments import TERMS, Moments
from welfair._welfare.people import People

_SHARD = 1 << 19  # rows
_SAMPLE = 4096  # rows to which the axes are fitted


class _Shard(NamedTuple):
    """What one sorted shard adds to the grid. Arrays run over all boxes, but for the last two."""

    starts: Ints  # of each box's rows, and the end of the last
    least: Floats  # benefit and baseline
    greatest: Floats
    gain: Floats
    pairs: Ints  # box * blocks + block, for those that occur
    people: Floats  # in each pair


class Boxes:
    def __init__(self, people: People, blocks: int) -> None:
        sample = people[np.random.default_rng(0).integers(len(people), size=_SAMPLE)]
        across, down = axes(sample.benefit, sample.baseline, boxes_for(len(people), blocks))
        boxes = across.bins * down.bins
        self._people = people.by_column(np.empty_like)
        slices = threads.slices(len(people), max(_SHARD, 16 * boxes))
        shards = threads.each(
            lambda rows: _sort(people[rows], self._people[rows], across, down, blocks), slices
        )

        counts = np.zeros((boxes, blocks))
        for shard in shards:
            counts.ravel()[shard.pairs] += shard.people
        starts = np.array([rows.start + shard.starts for rows, shard in zip(slices, shards)])
        used = np.flatnonzero(np.diff(starts.sum(axis=0)))
        least = np.min([shard.least for shard in shards], axis=0)
        greatest = np.max([shard.greatest for shard in shards], axis=0)
        benefit, baseline = np.stack([least, greatest], axis=1).take(used, axis=-1)
        self.grid = Grid(
            benefit, baseline, counts[used], np.sum([shard.gain for shard in shards], axis=0)[used]
        )
        self._starts = starts[:, np.r_[used, boxes]]  # by shard and the grid's box

    def people(self, boxes: Ints) -> People:
        """Of these boxes, which are in rising order. Neighbours lie together, and are read as one run."""
        firsts, lasts = boxes[np.diff(boxes, prepend=-2) > 1], boxes[np.diff(boxes, append=-1) != 1]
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
                offset = np.log(np.maximum(utility, TINY)) - np.repeat(centre, sizes)
                power = people.counts.copy()
                for term in own:
                    power *= offset
                    term[used] = np.add.reduceat(power, firsts)
            return sums

        return np.asarray(sum(threads.each(of_shard, self._starts)))


def _sort(given: People, ordered: People, across: Axis, down: Axis, blocks: int) -> _Shard:
    """Write the given people into `ordered`, by box and then block."""
    boxes = across.bins * down.bins
    # Key packing: with its row in its low bits, each key can go through NumPy's SIMD sort, which argsort is not.
    keys, bits = np.arange(len(given)), len(given).bit_length()
    for rows in threads.slices(len(given)):
        box = down.position(given.baseline[rows]).astype(np.int32) * across.bins
        box += across.position(given.benefit[rows]).astype(np.int32)
        keys[rows] |= np.left_shift(box * blocks + given.blocks[rows], bits, dtype=np.int64)
    keys.sort()
    pairs, order = keys >> bits, np.bitwise_and(keys, (1 << bits) - 1, out=keys)
    for column, target in zip(given.columns, ordered.columns):
        if column is not None:
            column.take(order, out=target, mode="clip")

    starts = np.searchsorted(pairs, np.arange(boxes + 1) * blocks)
    used = np.flatnonzero(np.diff(starts))
    least, greatest, gain = np.full((2, boxes), np.inf), np.full((2, boxes), -np.inf), np.zeros(boxes)
    for at, utility in enumerate((ordered.benefit, ordered.baseline)):
        least[at, used] = np.minimum.reduceat(utility, starts[used])
        greatest[at, used] = np.maximum.reduceat(utility, starts[used])
    gain[used] = np.add.reduceat(ordered.weighted(ordered.benefit), starts[used])
    firsts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]])
    sizes = (
        np.diff(firsts, append=len(pairs))
        if ordered.weight is None
        else np.add.reduceat(ordered.weight, firsts)
    )
    return _Shard(starts, least, greatest, gain, pairs[firsts], sizes)
