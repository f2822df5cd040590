"""From chances to people."""

from collections.abc import Sequence

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.unique_rows import first_of_run

_WHOLE = 1e-6  # a sum of chances that is this near a whole number of places is that number


def draw(chance: Floats, keys: Sequence[Floats | Ints], seed: int) -> Bools:
    """Each row wins with its chance. Rows that agree in the keys, which include the chance, win their share.

    This is systematic sampling: the strata's expected places are laid end to end and rounded by one random offset,
    so each stratum gets its expectation rounded up or down, and the total is kept.
    """
    if not ((chance > 0) & (chance < 1)).any():
        return chance >= 1
    generator = np.random.default_rng(seed)
    varying = [key for key in keys if key.min() < key.max()]
    if not varying:
        (places,) = _rounded(chance[:1] * len(chance), generator)
        return _winners(len(chance), places, generator)
    order = np.lexsort(varying[::-1])
    starts = np.flatnonzero(first_of_run(*(key[order] for key in varying)))
    sizes = np.diff(starts, append=len(chance))
    won = np.zeros(len(chance), bool)
    for start, size, places in zip(starts, sizes, _rounded(chance[order[starts]] * sizes, generator)):
        won[order[start : start + size]] = _winners(size, places, generator)
    return won


def _rounded(expected: Floats, generator: np.random.Generator) -> Ints:
    ends = np.cumsum(expected)
    ends = np.where(np.abs(ends - np.round(ends)) < _WHOLE, np.round(ends), ends)
    return np.diff(np.floor(ends + generator.uniform(_WHOLE, 1 - _WHOLE)), prepend=0).astype(int)


def _winners(people: int, places: int, generator: np.random.Generator) -> Bools:
    """A simple random sample: toss a coin for each, then correct the total at random.

    Users record the seed of a lottery, so the same seed must go on drawing the same people.
    """
    won = generator.random(people, np.float32) < places / people
    surplus = np.count_nonzero(won) - places
    too_many = surplus > 0
    corrected = generator.choice(np.flatnonzero(won == too_many), abs(surplus), replace=False)
    won[corrected] = not too_many
    return won
