"""Equal rates where the denominator counts the selected too, as precision's does.

That is no linear constraint. But once the common value v is fixed it is one: numerator - v denominator = 0 in each
group. So this is a parametric LP, and a line search over v finds the value with the least regret.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.tolerances import RATE_ROUNDING
from welfair._parity.counts import divide
from welfair._welfare.solvers.line_search import Point, lowest
from welfair._welfare.solvers.master import Constraint, MasterLP, Mixture


def best_common_ratio(
    master: MasterLP,
    groups: Sequence[int],
    numerator: Floats,
    denominator: Floats,
    least: float,
    places: float,
    tolerance: float,
) -> Mixture | None:
    """`numerator` and `denominator` are what a selected person of each label adds to them.

    Each group's denominator must reach `least`, since selecting nobody would hide its rate and not equalise it.
    """
    curves = [master.curves[group] for group in groups]
    rates = [divide(*np.einsum("wl,lk->wk", [numerator, denominator], curve.people)) for curve in curves]
    if np.isnan([each[-1] for each in rates]).any():
        return None
    low, high = max(map(np.nanmin, rates)) - tolerance, min(map(np.nanmax, rates))
    if low > high + RATE_ROUNDING:
        return None
    unit = len(groups) / places  # which makes each row about 1 in size
    mixtures: dict[float, Mixture] = {}

    @cache
    def constraints(common: float) -> list[Constraint]:
        return [
            constraint
            for group in groups
            for constraint in (
                Constraint(group, (numerator - common * denominator) * unit, 0, np.inf),
                Constraint(group, (numerator - (common + tolerance) * denominator) * unit, -np.inf, 0),
                Constraint(group, denominator * unit, least * unit, np.inf),
            )
        ]

    def probe(common: float, rival: float) -> Point:
        """The slope is by the envelope theorem: each dual times how fast its constraint moves with the value."""
        mixture = mixtures[common] = master.solve(constraints(common), rival)
        at_least, at_most, _ = mixture.duals.constraints.reshape(len(groups), -1).T
        sizes = [
            denominator @ curve.people[:, mixture.cutoffs[group]] @ mixture.probabilities[group]
            for group, curve in zip(groups, curves)
        ]
        return Point(common, mixture.feasible, mixture.regret, float((at_least + at_most) @ sizes) * unit)

    @cache
    def lower_bound(one: float, other: float) -> tuple[float, float]:
        """From the duals at each value, on the constraints at the other."""
        if one == other:
            return master.lower_bound((mixtures[one], constraints(one)))
        return master.lower_bound((mixtures[one], constraints(other)), (mixtures[other], constraints(one)))

    def stays_above(left: float, right: float, regret: float) -> bool:
        """Slide the duals with the common value: each cut-off's reduced cost is then quadratic in it.

        The least of each Bernstein coefficient gives a quadratic below them all, to second order.
        """
        bounds = lower_bound(left, left), lower_bound(left, right), lower_bound(right, right)
        first, middle, last = (amount - weight * regret if weight else amount for amount, weight in bounds)
        return bool(min(first, last) > 0 and middle > -np.sqrt(first * last))

    # The best value is often near what the groups have unconstrained.
    unconstrained = [each[curve.regret.argmin()] for curve, each in zip(curves, rates)]
    starts = np.clip(np.nan_to_num([np.fmin.reduce(unconstrained), low, high]), min(low, high), high)
    best = lowest(probe, stays_above, dict.fromkeys(starts.tolist()))
    return None if best is None else mixtures[best]
