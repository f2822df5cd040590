"""From chances to people."""

from collections.abc import Sequence

import numpy as np

from welfair._arrays import Bools, Floats, Ints


def draw(chance: Floats, kinds: Sequence[Floats | Ints], seed: int) -> Bools:
    """Each row wins with its chance. Rows that agree in `kinds`, which include the chance, win their share.

    The rows are shuffled, lined up by kind, and laid end to end; the winners lie one place apart.
    """
    if not ((chance > 0) & (chance < 1)).any():
        return chance == 1
    generator = np.random.default_rng(seed)
    keys = [key for key in reversed(kinds) if len(key) and key.min() < key.max()]
    won = np.zeros(len(chance), bool)
    if not keys and abs((places := float(chance.sum())) - round(places)) < 1e-6:
        won[generator.choice(len(chance), round(places), replace=False, shuffle=False)] = True
        return won
    order = generator.permutation(len(chance))
    order = order[np.lexsort([key[order] for key in [np.zeros(len(chance)), *keys]])]
    ends = np.cumsum(chance[order], dtype=np.longdouble).astype(float)
    ends = np.where(np.abs(ends - np.round(ends)) < 1e-6, np.round(ends), ends)
    won[order] = np.diff(np.floor(ends + generator.uniform(1e-6, 1 - 1e-6)), prepend=0) > 0
    return won
