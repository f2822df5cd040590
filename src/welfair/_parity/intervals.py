"""Score intervals for a rate, and for the difference and the ratio of two.

Each takes successes `x` out of `n`, as arrays. With survey weights, `n` is the effective sample size.
"""

from statistics import NormalDist

import numpy as np

from welfair._base.arrays import Floats

LEVEL = 0.05
_SETTLED = 1e-12  # the share by which an iteration may still move when it stops


def critical(comparisons: int = 1) -> float:
    """The normal quantile that holds `LEVEL` over so many comparisons (Bonferroni)."""
    return NormalDist().inv_cdf(1 - LEVEL / 2 / comparisons)


Z = critical()


def wilson(x: Floats, n: Floats, z: Floats | float = Z) -> tuple[Floats, Floats]:
    """Wilson's score interval for a rate. Its ends are exactly 0 and 1 where the rate is."""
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


def _least_ratio(x: Floats, n: Floats, z_squared: Floats | float) -> Floats:
    """The lower end of the interval for each of a pair over the other. The first axis is the pair.

    Holding the ratio to some value moves the fitted rates to (x - s) / (n - s) and (x' + s) / (n' + s), for a shift
    s. The score statistic is then s^2 (u / (x - s) + v / (x' + s)), with u and v the two failure rates. Setting it
    to z^2 gives a quadratic in s whose leading coefficient depends a little on s, so it is solved by iteration.
    """
    other_x, other_n = x[::-1], n[::-1]
    u = 1 - x / n
    v = u[::-1]
    linear, constant = z_squared * (x - other_x) / 2, z_squared * x * other_x
    shift = np.zeros_like(x)
    for _ in range(200):
        square = z_squared + u * (other_x + shift) + v * (x - shift)
        shift, before = (linear + np.sqrt(linear * linear + square * constant)) / square, shift
        if not (np.abs(shift - before) > _SETTLED * shift).any():
            break
    # With no failures the first rate stays at 1 until the shift is all of x.
    without_failures = (z_squared + np.sqrt(z_squared * z_squared + 4 * v * z_squared * other_x)) / (2 * v)
    shift = np.where(u == 0, np.fmin(x, without_failures), shift)
    fitted = 1 / (1 + n * (z_squared / shift**2 - v / (other_x + shift)))
    return np.where(x == 0, 0.0, fitted * (other_n + shift) / (other_x + shift))
