"""Amounts written as decimals, made exact: in floating point, 0.1 + 0.2 is more than 0.3."""

import numpy as np

from welfair._base.arrays import Floats


def decimal_scale(amounts: Floats) -> float | None:
    """A power of ten that makes every amount a whole number, rounding apart, if a small one does."""
    for scale in (1.0, 1e2, 1e4, 1e6):
        scaled = amounts * scale
        if np.abs(scaled).max() < 1e14 and np.allclose(scaled, np.round(scaled), rtol=1e-15, atol=0):
            return scale
    return None
