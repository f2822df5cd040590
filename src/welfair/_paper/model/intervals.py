"""The intervals of alpha, from 0 to infinity, on which a continuous function is not positive."""

import math
from collections.abc import Callable, Iterable, Sequence

from scipy.optimize import brentq

from welfair._base.tolerances import RATE_ROUNDING
from welfair._welfare.alpha.ranges import Interval

EVERY: tuple[Interval, ...] = ((0.0, math.inf),)
_A_POINT = (
    1e-6  # an interval narrower than this share of its alpha is open only by the allowance for rounding
)
_ROOT_ERROR = 1e-12  # in the log of 1 + alpha
_ADJACENT = 1e-13  # alphas this close have no float worth trying between them
Excess = Callable[[float], float]


def narrow(intervals: Iterable[Interval], excess: Excess, grid: Sequence[float]) -> list[Interval]:
    """The parts of `intervals` where `excess` is at most zero. It crosses zero at most once a grid step."""
    kept = []
    for low, high in intervals:
        points = [low, *(alpha for alpha in grid if low < alpha < high), high]
        inside = [excess(alpha) <= RATE_ROUNDING for alpha in points]
        start = low
        for before, after, was, now in zip(points, points[1:], inside, inside[1:]):
            if now and not was:
                start = _edge(excess, after, before)
                if _is_limit(excess, start):
                    start = math.inf
            elif was and not now:
                kept.append((start, _edge(excess, before, after)))
        if inside[-1]:
            kept.append((start, high))
    return [(low, high) for low, high in kept if low <= high]


def tidy(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    """Make a point of each interval that only the allowance for rounding keeps open."""
    tidied = []
    for low, high in intervals:
        if high - low < _A_POINT * (1 + low):
            low = high = (low + high) / 2 if low else 0.0
        tidied.append((low, high))
    return tuple(tidied)


def _edge(excess: Excess, inside: float, outside: float) -> float:
    """The boundary between the two, erring outward so that a crossing survives narrowing from both sides."""
    low, high = sorted([inside, outside])
    if high - low < _ADJACENT * (1 + low):
        return outside
    if high == math.inf:
        return inside
    ends = {math.log1p(low): low, math.log1p(high): high}  # so that their signs cannot change by rounding

    def over(x: float) -> float:
        return excess(ends.get(x, math.expm1(x))) - RATE_ROUNDING

    root = brentq(over, min(ends), max(ends), xtol=_ROOT_ERROR, maxiter=500)
    return min(max(math.expm1(root + math.copysign(10 * _ROOT_ERROR, outside - inside)), low), high)


def _is_limit(excess: Excess, edge: float) -> bool:
    """Whether the excess only fades into rounding at `edge`, and truly reaches zero at infinity alone."""
    return edge > 1 and abs(excess(math.inf)) <= RATE_ROUNDING and excess(0.9 * edge) < 1000 * RATE_ROUNDING
