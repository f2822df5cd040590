"""The lowest point of a function of one number that has kinks, several valleys and gaps in its domain.

Tangents at the points tried so far lead quickly to the bottom of a valley. They cannot show that no deeper
one lies between two points, so every stretch is then halved until the caller can prove that.
"""

from bisect import insort
from collections.abc import Callable, Iterable
from itertools import pairwise
from math import inf
from typing import NamedTuple

from welfair._welfare.solvers.master import ACCURACY, Unmet

PROVEN = 1e-4  # the share by which another valley might still be lower
_MOST_POINTS = 1000


class Point(NamedTuple):
    at: float
    inside: bool
    height: float  # outside the domain, a measure of the distance to it
    slope: float

    def tangent(self, at: float) -> float:
        return self.height + self.slope * (at - self.at)


def lowest(
    probe: Callable[[float, float], Point],
    stays_above: Callable[[float, float, float], bool],
    starts: Iterable[float],
) -> float | None:
    """Where a nonnegative function is least, or None if it has no domain.

    `probe` takes a place and the height to beat; `stays_above` takes two probed places and a height.
    """
    points: list[Point] = []
    waiting, best, where = list(starts)[::-1], inf, None
    while waiting and best > 0:
        if len(points) == _MOST_POINTS:
            raise Unmet("the search for the best common value did not settle")
        insort(points, point := probe(waiting.pop(), best))
        if point.inside and point.height < best:
            best, where = point.height, point.at
        if waiting:
            continue
        stretches = [(left, right) for left, right in pairwise(points) if right.at - left.at > 1e-10]
        for (floor, at), left, right in sorted((_promise(*pair), *pair) for pair in stretches):
            if floor < best * (1 - ACCURACY) and not stays_above(left.at, right.at, best * (1 - ACCURACY)):
                waiting = [at]
            elif not stays_above(left.at, right.at, best * (1 - PROVEN)):
                waiting = [(left.at + right.at) / 2]
            if waiting:
                break
    return where


def _promise(left: Point, right: Point) -> tuple[float, float]:
    """How low the tangents say the function could go between two neighbours, and where to look."""
    width = right.at - left.at
    at = left.at + width / 2
    if left.inside != right.inside:
        inner, outer = (left, right) if left.inside else (right, left)
        floor = inner.tangent(outer.at)
        # The outer tangent points to the domain's edge. If that is the inner point, look just beyond it.
        if (left_over := outer.tangent(inner.at) / (outer.height or 1)) < -1e-6:
            at = outer.at - outer.height / outer.slope
        elif left_over < 0.1:
            at = inner.at + (outer.at - inner.at) / 100
    elif left.slope < (right.height - left.height) / width < right.slope:
        at = left.at + (right.tangent(left.at) - left.height) / (left.slope - right.slope)
        floor = left.tangent(at) if left.slope < 0 < right.slope else inf
    else:
        floor = min(left.tangent(right.at), right.tangent(left.at))
    if not (left.inside or right.inside):
        floor = 0 if floor < 1e-9 and left.slope < 0 < right.slope else inf
    return floor, min(max(at, left.at + width / 100), right.at - width / 100)
