"""The lowest point of a function of one number that has kinks, several valleys and gaps in its domain.

This is branch and bound over intervals, guided by cutting planes:

1. Probe the starting points. Each probe gives a height and a slope.
2. Between neighbouring probes, the tangents say how low the function could go if it were convex there. Probe where
   they meet, lowest first, which leads quickly to the bottom of a valley.
3. Tangents cannot show that no deeper valley lies between two probes. So halve every interval until the caller
   can prove that it stays above the best height, less `PROVEN`.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from welfair._welfare.solvers.master import ACCURACY, Unmet
from welfair._welfare.solvers.simplex import FEASIBLE

PROVEN = 1e-4  # the share by which another valley might still be lower
_NARROWEST = 1e-10  # interval that is still divided
_MOST_POINTS = 1000
_BEYOND, _AT_EDGE = -1e-6, 0.1  # of an outer point's height, what its tangent has left at the inner point

StaysAbove = Callable[
    [float, float, float], bool
]  # whether, between two probed places, it stays above a height


class Point(NamedTuple):
    at: float
    inside: bool
    height: float  # outside the domain, a measure of the distance to it
    slope: float

    def tangent(self, at: float) -> float:
        return self.height + self.slope * (at - self.at)


class _Guess(NamedTuple):
    """How low the tangents say the function could go between two neighbours, and where to look."""

    height: float
    at: float


def lowest(
    probe: Callable[[float, float], Point], stays_above: StaysAbove, starts: Iterable[float]
) -> float | None:
    """Where a nonnegative function is least, or None if it has no domain. `probe` also takes the height to beat."""
    points: list[Point] = []
    waiting = list(starts)
    best, where = inf, None
    while waiting and best > 0:
        if len(points) == _MOST_POINTS:
            raise Unmet("the search for the best common value did not settle")
        point = probe(waiting.pop(0), best)
        insort(points, point)
        if point.inside and point.height < best:
            best, where = point.height, point.at
        waiting = waiting or _next(points, stays_above, best)
    return where


def _next(points: Sequence[Point], stays_above: StaysAbove, best: float) -> list[float]:
    """The place to probe next, or none if the best is proven."""
    intervals = [(left, right) for left, right in pairwise(points) if right.at - left.at > _NARROWEST]
    for guess, left, right in sorted((_guess(left, right), left, right) for left, right in intervals):
        better = best * (1 - ACCURACY)
        if guess.height < better and not stays_above(left.at, right.at, better):
            return [guess.at]
        if not stays_above(left.at, right.at, best * (1 - PROVEN)):
            return [(left.at + right.at) / 2]
    return []


def _guess(left: Point, right: Point) -> _Guess:
    width = right.at - left.at
    middle = left.at + width / 2
    if left.inside != right.inside:
        height, at = _towards_edge(*((left, right) if left.inside else (right, left)), middle)
    elif left.slope < (right.height - left.height) / width < right.slope:  # as if convex
        at = left.at + (right.tangent(left.at) - left.height) / (left.slope - right.slope)
        height = left.tangent(at) if left.slope < 0 < right.slope else inf
    else:
        height, at = min(left.tangent(right.at), right.tangent(left.at)), middle
    if not (left.inside or right.inside):  # only worth a look if the domain may begin and end between them
        height = 0 if height < FEASIBLE and left.slope < 0 < right.slope else inf
    return _Guess(height, min(max(at, left.at + width / 100), right.at - width / 100))


def _towards_edge(inner: Point, outer: Point, middle: float) -> _Guess:
    """The outer tangent points to the domain's edge. If that is the inner point, look just beyond it."""
    height = inner.tangent(outer.at)
    left_over = outer.tangent(inner.at) / (outer.height or 1)
    if left_over < _BEYOND:
        return _Guess(height, outer.at - outer.height / outer.slope)
    if left_over < _AT_EDGE:
        return _Guess(height, inner.at + (outer.at - inner.at) / 100)
    return _Guess(height, middle)
