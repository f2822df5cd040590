"""Alike people as one row with a count, so that neither ties nor the order of the rows can matter."""

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.people import People


def merge(people: People, *keys: Floats | Ints) -> tuple[People, Ints, Ints]:
    """One row for each distinct value of the keys, sorted by the first key, then the next.

    Also gives a row of `people` for each merged row, and the merged row for each row of `people`.
    """
    order = np.argsort(keys[0])
    new = starts(keys[0][order])
    # Sorting by several keys is slow, and only the rows that tie on the first need it.
    tied = np.flatnonzero(~(new & np.r_[new[1:], True]))
    rows = order[tied]
    order[tied] = rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    new[tied] = starts(*(key[rows] for key in keys))
    merged_row = np.empty(len(order), int)
    merged_row[order] = np.cumsum(new) - 1
    weight = np.bincount(merged_row, people.weight).astype(float)
    first = people[order[new]]
    merged = People(first.benefit, first.baseline, None if (weight == 1).all() else weight, first.group)
    return merged, order[new], merged_row


def starts(*keys: Floats | Ints) -> Bools:
    """Whether each row differs from the one before it."""
    new = np.ones(len(keys[0]), bool)
    new[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return new


def counts(people: People) -> Floats:
    """How many people each row stands for."""
    return people.weighted(np.ones(len(people)))


def are_whole(people: People, places: float) -> bool:
    """Whether people and places come in whole numbers, which survey weights need not."""
    return places == round(places) and (people.weight is None or not (people.weight % 1).any())
