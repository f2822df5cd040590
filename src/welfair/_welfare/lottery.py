"""From chances to people."""

from collections.abc import Sequence

import numpy as np

from welfair._arrays import Bools, Floats, Ints


def draw(chance: Floats, kinds: Sequence[Floats | Ints], seed: int) -> Bools:
    """Each row wins with its chance. Rows that agree in `kinds`, which include the chance, win their share.

    The kinds' shares are laid end to end and rounded by one random offset, so the total is kept too.
    """
    if not ((chance > 0) & (chance < 1)).any():
        return chance == 1
    generator = np.random.default_rng(seed)
    keys = [key for key in reversed(kinds) if key.min() < key.max()]
    order = np.lexsort(keys) if keys else np.arange(len(chance))
    starts = np.flatnonzero(
        np.r_[True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0) if keys else []]
    )
    sizes = np.diff(starts, append=len(chance))
    ends = np.cumsum(chance[order[starts]] * sizes)
    ends = np.where(np.abs(ends - np.round(ends)) < 1e-6, np.round(ends), ends)
    places = np.diff(np.floor(ends + generator.uniform(1e-6, 1 - 1e-6)), prepend=0).astype(int)
    won = np.zeros(len(chance), bool)
    for start, size, number in zip(starts[places > 0], sizes[places > 0], places[places > 0]):
        won[order[start + generator.choice(size, number, replace=False, shuffle=False)]] = True
    return won
