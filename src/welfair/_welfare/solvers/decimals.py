"""Amounts written as decimals, made exact: in floating point, 0.1 + 0.2 is more than 0.3."""

import numpy as np

from welfair._base.arrays import Floats

_EXACT = 1e14  # whole numbers up to this have digits to spare in a float
_ROUNDING = 1e-15  # of reading a decimal and scaling it


def decimal_scale(amounts: Floats) -> float | None:
    """A power of ten that makes every amount a whole number, rounding apart, if a small one does."""
    for scale in (1.0, 1e2, 1e4, 1e6):
        scaled = amounts * scale
        if np.abs(scaled).max() < _EXACT and np.allclose(scaled, np.round(scaled), rtol=_ROUNDING, atol=0):
            return scale
    return None
