"""From a risk score to a benefit."""

from typing import Any

import numpy as np

from welfair._base.arrays import Floats


def expected_benefit(p: Any, gain: Any, loss: Any) -> Any:
    """Gain with probability p and lose otherwise. It takes numbers, arrays or column expressions."""
    return p * gain - (1 - p) * loss


def calibrate(qualified: Floats, labelled: Floats) -> tuple[Floats, bool]:
    """The probability of being qualified at each score, and whether it rises with the score.

    The counts are in order of score. Isotonic regression is run both ways, and the closer fit is kept.
    """
    from scipy.optimize import isotonic_regression

    rate = qualified / labelled
    rising, falling = (isotonic_regression(rate, weights=labelled, increasing=way).x for way in (True, False))
    rises = bool(labelled @ (rising - rate) ** 2 <= labelled @ (falling - rate) ** 2)
    return np.asarray(rising if rises else falling), rises
