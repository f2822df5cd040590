"""Score intervals for a rate, and for the difference and the ratio of two.

Each takes successes `x` out of `n`, as arrays. With survey weights, `n` is the effective sample size.
"""

from statistics import NormalDist

import numpy as np

from welfair._base.arrays import Floats

LEVEL = 0.05


def critical(comparisons: int = 1) -> float:
    """The normal quantile that holds `LEVEL` over so many comparisons (Bonferroni)."""
    return NormalDist().inv_cdf(1 - LEVEL / 2 / comparisons)


Z = critical()


def wilson(x: Floats, n: Floats, z: Floats | float = Z) -> tuple[Floats, Floats]:
    centre, half = x + z * z / 2, z * np.sqrt(x * (n - x) / n + z * z / 4)
    return (centre - half) / (n + z * z) * (x > 0), np.where(x == n, 1.0, (centre + half) / (n + z * z))


def newcombe(x1: Floats, n1: Floats, x2: Floats, n2: Floats, z: Floats | float = Z) -> tuple[Floats, Floats]:
    """Newcombe's hybrid score interval for the first rate minus the second."""
    p1, p2 = x1 / n1, x2 / n2
    (low1, high1), (low2, high2) = wilson(x1, n1, z), wilson(x2, n2, z)
    return p1 - p2 - np.hypot(p1 - low1, high2 - p2), p1 - p2 + np.hypot(high1 - p1, p2 - low2)


def koopman(x1: Floats, n1: Floats, x2: Floats, n2: Floats, z: Floats | float = Z) -> tuple[Floats, Floats]:
    """Koopman's score interval for the first rate over the second. It has no upper end if the second is 0."""
    x1, n1, x2, n2 = np.broadcast_arrays(x1, n1, x2, n2)
    with np.errstate(divide="ignore", invalid="ignore"):
        low, inverse = _least_ratio(np.array([x1, x2]), np.array([n1, n2]), z * z)
        return low, 1 / inverse


def _least_ratio(x: Floats, n: Floats, zz: Floats | float) -> Floats:
    """The lower end for each of a pair over the other.

    Constraining the ratio moves the fitted rates to (x - s) / (n - s) and (x' + s) / (n' + s), and the score
    statistic is s^2 (u / (x - s) + v / (x' + s)), with u and v the failure rates. Solve that for s.
    """
    other, size = x[::-1], n[::-1]
    u = 1 - x / n
    v = u[::-1]
    linear, constant = zz * (x - other) / 2, zz * x * other
    shift = np.zeros_like(x)
    for _ in range(200):
        square = zz + u * (other + shift) + v * (x - shift)
        shift, before = (linear + np.sqrt(linear * linear + square * constant)) / square, shift
        if not (np.abs(shift - before) > 1e-12 * shift).any():
            break
    # With no failures the first rate stays at 1 until the shift is all of x.
    shift = np.where(u == 0, np.fmin(x, (zz + np.sqrt(zz * zz + 4 * v * zz * other)) / (2 * v)), shift)
    first = 1 / (1 + n * (zz / shift**2 - v / (other + shift)))
    return np.where(x == 0, 0.0, first * (size + shift) / (other + shift))
