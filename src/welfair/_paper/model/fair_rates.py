"""The alpha-fair selection rate of each group (Theorem 4.1, for any groups).

Everyone whose welfare differential is above one cut-off is selected (Theorem 3.1), and the cut-off is where
the places run out (equation 5). As alpha grows the differentials within a group agree to more digits than a
float holds, so the cut-off is held as a benefit: that of the last person selected at the highest baseline
that gets places. Each lower baseline has an equivalent benefit, which is well conditioned at every alpha.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import brentq

from welfair._base.arrays import Floats
from welfair._base.errors import InputError
from welfair._paper.model.group import Checked
from welfair._welfare.functions.additive import AlphaFair

_ALL_OR_NONE = 1e-14  # a rate this near 0 or 1 is that
_FILLED, _FILLED_AT_LEAST = (
    1e-7,
    1e-10,
)  # how nearly the places must be filled: as a share of them, and of everyone


def fair_rates(groups: Sequence[Checked], capacity: float, alpha: float) -> Floats:
    """The rate of each group when exactly the share `capacity` of everyone is selected."""
    if capacity == 1:
        return np.ones(len(groups))

    def rates(span: float, pivot: float) -> list[float]:
        # The unknown is log(utility if selected / baseline), which tames long tails and has no unit.
        benefit = pivot * math.expm1(span)
        return [
            g.benefits.above(equivalent(alpha, benefit, pivot, g.baseline)) if g.baseline <= pivot else 0.0
            for g in groups
        ]

    def excess(span: float, pivot: float) -> float:
        return sum(g.share * rate for g, rate in zip(groups, rates(span, pivot))) - capacity

    baselines = sorted({g.baseline for g in groups}, reverse=True)
    pivot = baselines[0]
    if excess(0, pivot) < 0:  # more places than people who gain
        least = min(g.baseline + g.benefits.lowest for g in groups)
        low, high = math.log(max(least / pivot / 2, 1e-15)), 0.0
    else:
        for pivot in baselines:
            best = max(0, *(g.benefits.highest for g in groups if g.baseline == pivot))
            low, high = 0.0, math.log1p(best / pivot) * (1 + 1e-14)
            if excess(high, pivot) < 0:
                break
    span = low
    if excess(low, pivot) > 0:
        span = brentq(excess, low, high, (pivot,), xtol=1e-300, rtol=1e-15, maxiter=2000)
    found = np.array(rates(span, pivot))
    if not abs(excess(span, pivot)) <= _FILLED * min(capacity, 1 - capacity) + _FILLED_AT_LEAST:
        jumps = np.abs(np.subtract(rates(span * (1 - 1e-12), pivot), rates(span * (1 + 1e-12), pivot)))
        raise InputError(
            f'Group "{groups[int(jumps.argmax())].name}": benefit is too concentrated for a cut-off to '
            "divide the group. Give it more spread, or list the people in a file for select or sweep."
        )
    # Whether a group is wholly in or out decides the case, and must not hang on rounding.
    return np.where(np.minimum(found, 1 - found) < _ALL_OR_NONE, found.round(), found)


def equivalent(alpha: float, benefit: float, baseline: float, lower: float) -> float:
    """The benefit that has, at a `lower` baseline, the same differential as `benefit` at `baseline`."""
    if alpha == 0 or benefit == 0 or lower == baseline:
        return benefit
    if alpha == math.inf:  # any gain to the worse off comes first; harms rank by the utility that is left
        return 0.0 if benefit > 0 else min(baseline + benefit - lower, 0.0)
    person: Any = abs(benefit), baseline + min(benefit, 0)  # plain floats, for speed
    power = 1 - alpha
    level = float(AlphaFair(alpha).magnitude(*person))
    if power == 0:
        return lower * math.expm1(math.copysign(math.exp(level), benefit))
    # (1 + equivalent / lower) ** power = 1 +- exp(change)
    change = level + math.log(abs(power)) - power * math.log(lower)
    if (power > 0) == (benefit > 0):
        growth = max(change, 0) + math.log1p(math.exp(-abs(change)))
    elif (part := math.exp(min(change, 0))) < 1:
        growth = math.log1p(-part)
    else:  # no harm at the lower baseline is as bad, or the two baselines differ only by rounding
        return benefit if benefit > 0 else -lower
    return lower * math.expm1(growth / power)


def case(nonprotected: float, protected: float) -> str:
    """Theorem 4.1: (a) the nonprotected take every place they can, (b) the protected do, (c) neither."""
    if nonprotected == 1 or protected == 0:
        return "a"
    return "b" if protected == 1 or nonprotected == 0 else "c"
