"""Tests of whether rates differ. Each takes successes `x` out of `n` for each group."""

import math

import numpy as np

from welfair._base.arrays import Floats
from welfair._parity.intervals import LEVEL

# The least expected count at which the large-sample formula takes over.
_FISHER_BELOW = 100
_DRAWS_BELOW = 10
_TAIL = 700  # a count this far above an expectation under 100 has no probability that a float can hold
_AS_EXTREME = (
    1e-9  # an outcome that only this much rounding parts from the one observed counts as extreme too
)
_CONCLUSIVE = 1e-4  # a bound on the p-value that is under this saves the draws
_BATCHES = (199, 1800, 18_000)  # of draws
_MOST_DRAWN = 500_000  # draws times groups, after which no further batch starts


def chi_square_tail(statistic: float, freedom: int) -> float:
    """The finite series for whole degrees of freedom, which spares every audit the import of SciPy."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    powers = (k + freedom % 2 / 2 for k in range(freedom // 2))
    series = math.fsum(math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, series + freedom % 2 * math.erfc(math.sqrt(half)))


def pooled_z(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """The statistic of the two-standard-deviation test."""
    pooled = (x1 + x2) / (n1 + n2)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / n1 + 1 / n2))
    return (x1 / n1 - x2 / n2) / np.where(spread == 0, np.inf, spread)


def two_groups(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> tuple[Floats, Floats]:
    """Two-sided p-values, and where they come from Fisher's exact test rather than the pooled z."""
    x1, n1, x2, n2 = np.broadcast_arrays(x1, n1, x2, n2)
    p = np.vectorize(math.erfc, otypes=[float])(np.abs(pooled_z(x1, n1, x2, n2)) / math.sqrt(2))
    exact = np.minimum(n1, n2) * np.minimum(x1 + x2, n1 + n2 - x1 - x2) / (n1 + n2) < _FISHER_BELOW
    if exact.any():
        chance, seen, _ = _hypergeometric(x1[exact], n1[exact], x2[exact], n2[exact])
        observed = (chance * (np.arange(chance.shape[1]) == seen)).sum(axis=1, keepdims=True)
        p[exact] = np.minimum((chance * (chance <= observed * (1 + _AS_EXTREME))).sum(axis=1), 1)
    return p, exact


def _hypergeometric(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the entry of each 2 x 2 table that expects fewest: the chance of each count, its own count, and its mean.

    With the margins fixed, each chance is a simple multiple of the one before, so a running product gives them all.
    """
    x1, n1, x2, n2 = (_nearest(value)[:, None] for value in (x1, n1, x2, n2))
    total, flip = n1 + n2, 2 * (x1 + x2) > n1 + n2
    x1, x2 = np.where(flip, n1 - x1, x1), np.where(flip, n2 - x2, x2)
    row, column = np.minimum(n1, n2), x1 + x2
    k = np.arange(min(np.minimum(row, column).max(), _TAIL))
    step = np.maximum(row - k, 0) * np.maximum(column - k, 0) / ((k + 1) * (total - row - column + k + 1))
    chance = np.cumprod(np.hstack([np.ones_like(row), step]), axis=1)
    return chance / chance.sum(axis=1, keepdims=True), np.where(n1 <= n2, x1, x2), row * column / total


def all_groups(x: Floats, n: Floats, seed: int) -> tuple[float, str]:
    """The p-value of the chi-square statistic over all groups, and how it was judged."""
    pooled = x.sum() / n.sum()
    if n.min() * min(pooled, 1 - pooled) >= _DRAWS_BELOW:
        return chi_square_tail(float(_statistic(x, n, pooled)), len(n) - 1), "chi-square"
    order = np.argsort(n)
    x, n = _nearest(x[order]), _nearest(n[order])
    pooled = x.sum() / n.sum()
    if pooled in (0, 1):
        return 1.0, "chi-square, exact"
    if len(n) == 2:
        chance, seen, mean = _hypergeometric(x[:1], n[:1], x[1:], n[1:])
        further = np.abs(np.arange(chance.shape[1]) - mean) >= np.abs(seen - mean) - _AS_EXTREME
        return min(float(chance[further].sum()), 1.0), "chi-square, exact"
    statistic = float(_statistic(x, n, pooled))
    bound = _tail_bound(statistic, n, pooled)
    if bound < _CONCLUSIVE:
        return bound, "chi-square, upper bound on the exact p-value"
    return _by_draws(statistic, n, pooled, seed)


def _statistic(x: Floats, n: Floats, pooled: float) -> Floats:
    return np.asarray(((x - n * pooled) ** 2 / n).sum(axis=-1) / (pooled * (1 - pooled)))


def _tail_bound(statistic: float, n: Floats, pooled: float) -> float:
    """Some group must carry its share of the statistic, and Hoeffding's inequality bounds the chance of that."""
    away = np.sqrt(statistic / len(n) * pooled * (1 - pooled) / n) * (1 - _AS_EXTREME)
    rate = pooled + np.array([[-1], [1]]) * away
    inside = np.clip(rate, 1e-15, 1 - 1e-15)
    entropy = inside * np.log(inside / pooled) + (1 - inside) * np.log((1 - inside) / (1 - pooled))
    return float(np.exp(-n * entropy)[(rate >= 0) & (rate <= 1)].sum())


def _by_draws(statistic: float, n: Floats, pooled: float, seed: int) -> tuple[float, str]:
    """A permutation test: shuffle the successes among the groups, for longer where the verdict hangs on it."""
    sizes = n.astype(int) if n.sum() < 1e9 else np.minimum(n, 9e8 // len(n)).astype(int)  # NumPy's limit
    successes = min(max(round(pooled * sizes.sum()), 1), sizes.sum() - 1)
    generator = np.random.default_rng(seed)
    draws = reached = 0
    for batch in _BATCHES:
        shuffled = generator.multivariate_hypergeometric(sizes, successes, batch).astype(float)
        others = _statistic(shuffled, sizes.astype(float), successes / sizes.sum())
        draws += batch
        reached += int((others >= statistic * (1 - _AS_EXTREME)).sum())
        p = (reached + 1) / (draws + 1)
        clearly_above = p > LEVEL + 4 * math.sqrt(LEVEL / draws)
        clearly_below = p < 0.6 * LEVEL and draws > _BATCHES[0]
        if clearly_above or clearly_below or draws * len(n) > _MOST_DRAWN:
            break
    return p, f"chi-square, {draws:,} seeded draws"


def _nearest(effective: Floats) -> Floats:
    """Whole people for an exact test. A half goes the same way, whatever rounding its sum of weights met with."""
    return np.round(np.round(effective, 9))
