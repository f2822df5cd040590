"""Alike people as one row with a count, so that neither ties nor the order of the rows can matter."""

from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.people import People


class UniqueRows(NamedTuple):
    people: People
    first: Ints  # a row of the input for each of them
    inverse: Ints  # the unique row for each row of the input


def unique_rows(people: People, *keys: Floats | Ints) -> UniqueRows:
    """One row for each distinct value of the keys, sorted by the first key, then the next."""
    order = _sorted_by(keys)
    is_first = first_of_run(*(key[order] for key in keys))
    inverse = np.empty(len(order), int)
    inverse[order] = np.cumsum(is_first) - 1
    counts = np.bincount(inverse, people.weight).astype(float)
    first = people[order[is_first]]
    merged = People(first.benefit, first.baseline, None if (counts == 1).all() else counts, first.block)
    return UniqueRows(merged, order[is_first], inverse)


def first_of_run(*keys: Floats | Ints) -> Bools:
    """Whether each row differs from the one before it."""
    is_first = np.ones(len(keys[0]), bool)
    is_first[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return is_first


def _sorted_by(keys: tuple[Floats | Ints, ...]) -> Ints:
    """A most-significant-key-first sort. `np.lexsort` sorts everyone by every key, and here only ties need the rest."""
    order = np.argsort(keys[0])
    is_first = first_of_run(keys[0][order])
    is_last = np.r_[is_first[1:], True]
    tied = np.flatnonzero(~(is_first & is_last))
    rows = order[tied]
    order[tied] = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    return order
