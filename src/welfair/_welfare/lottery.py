"""From chances to people."""

from collections.abc import Sequence

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints


def draw(chance: Floats, kinds: Sequence[Floats | Ints], seed: int) -> Bools:
    """Each row wins with its chance. Rows that agree in `kinds`, which include the chance, win their share.

    The kinds' shares are laid end to end and rounded by one random offset, so the total is kept too.
    """
    if not ((chance > 0) & (chance < 1)).any():
        return chance >= 1
    generator = np.random.default_rng(seed)
    keys = [key for key in reversed(kinds) if key.min() < key.max()]
    if not keys:
        return _winners(len(chance), _rounded(chance[:1] * len(chance), generator)[0], generator)
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.r_[True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0)])
    sizes = np.diff(starts, append=len(chance))
    won = np.zeros(len(chance), bool)
    for start, size, places in zip(starts, sizes, _rounded(chance[order[starts]] * sizes, generator)):
        won[order[start : start + size]] = _winners(size, places, generator)
    return won


def _rounded(shares: Floats, generator: np.random.Generator) -> Ints:
    ends = np.cumsum(shares)
    ends = np.where(np.abs(ends - np.round(ends)) < 1e-6, np.round(ends), ends)
    return np.diff(np.floor(ends + generator.uniform(1e-6, 1 - 1e-6)), prepend=0).astype(int)


def _winners(people: int, places: int, generator: np.random.Generator) -> Bools:
    """Toss a coin for each, then correct the total at random, which is quicker than shuffling them."""
    won = generator.random(people, np.float32) < places / people
    surplus = np.count_nonzero(won) - places
    won[generator.choice(np.flatnonzero(won == (surplus > 0)), abs(surplus), replace=False)] = surplus < 0
    return won
