"""The alpha whose best selection has group totals nearest the actual ones."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.tolerances import NOBODY
from welfair._parity.tally import Groups
from welfair._welfare.alpha.path import AlphaPath, Points, Search, changes, runs
from welfair._welfare.alpha.ranges import Interval

_DRAWS = 2000
_MOST_FOLLOWED = 6  # intervals at a time that may hide a nearer alpha
_WORTH_FOLLOWING = 0.998  # of the least distance so far
# How narrowly an interval is halved, as a share of its alpha: in the hope of a nearer alpha, at the two ends of an
# exact match, and at any other edge of the nearest alphas.
_HOPEFUL_PRECISION, _END_PRECISION, _EDGE_PRECISION = 1e-9, 1e-7, 1e-3


@dataclass(frozen=True)
class ImpliedAlpha:
    """It describes group totals only. Choosing the worst people in each group would leave it unchanged."""

    value: float
    stretch: Interval  # from the first to the last alpha that does equally well
    ranges: tuple[Interval, ...]  # the parts of that which do
    places_off: float
    places_off_by_chance: float  # the 95th percentile
    explained: bool
    favoured: tuple[str | None, ...] | None = None  # where no alpha explains the decisions
    disfavoured: tuple[str | None, ...] | None = None
    through_ties: bool = False  # somewhere in `ranges`, only an uneven split of tied people comes so near
    interval: Interval | None = None  # 95%, by the bootstrap


def implied_alpha(path: AlphaPath, groups: Groups, actual: Floats, seed: int) -> Search[ImpliedAlpha]:
    """`actual` is the number selected, over `names_and_unknown`."""
    return Search(groups, partial(_unsettled, path, actual), partial(_read, groups, actual, seed))


def _unsettled(path: AlphaPath, actual: Floats, points: Points) -> Bools:
    least, most, tolerance = points.least, points.most, _tolerance(actual)
    off = _places_off(actual, least, most)
    # If each group's total stays between its values at the ends of an interval, no alpha there is nearer than this.
    between = _places_off(actual, np.minimum(least[1:], least[:-1]), np.maximum(most[1:], most[:-1]))
    hopeful = (between < _WORTH_FOLLOWING * off.min() - tolerance) & path.wider_than(
        points, _HOPEFUL_PRECISION
    )
    by_promise = np.argsort(np.where(hopeful, off[1:] + off[:-1], np.inf), kind="stable")
    hopeful[by_promise[_MOST_FOLLOWED:]] = False

    # Among many people the totals jitter, so only the outermost edges are followed closely.
    edges = changes(off <= off.min() + tolerance)
    ends = np.zeros_like(edges)
    if edges.any() and off.min() <= tolerance:
        ends[np.flatnonzero(edges)[[0, -1]]] = True
    closely, roughly = path.wider_than(points, _END_PRECISION), path.wider_than(points, _EDGE_PRECISION)
    return np.asarray(hopeful | (ends & closely) | (edges & roughly))


def _read(groups: Groups, actual: Floats, seed: int, points: Points) -> ImpliedAlpha:
    off, tolerance = _places_off(actual, points.least, points.most), _tolerance(actual)
    nearest = off <= off.min() + tolerance
    ranges = tuple((float(points.alphas[first]), float(points.alphas[last])) for first, last in runs(nearest))
    roundest = min(np.flatnonzero(nearest), key=lambda at: _digits(float(points.alphas[at])))
    best = points.chosen[roundest]
    places_off = float(off[roundest]) if off[roundest] > tolerance else 0.0
    by_chance = _off_by_chance(groups, best, seed)
    explained = places_off <= by_chance
    evenly_split = _places_off(actual, points.chosen[nearest], points.chosen[nearest])
    names = groups.names_and_unknown
    return ImpliedAlpha(
        value=float(points.alphas[roundest]),
        stretch=(ranges[0][0], ranges[-1][1]),
        ranges=ranges,
        places_off=places_off,
        places_off_by_chance=by_chance,
        explained=explained,
        favoured=None if explained else names[np.argmax(actual - best)],
        disfavoured=None if explained else names[np.argmin(actual - best)],
        through_ties=bool(evenly_split.max() > places_off + 1),
    )


def _tolerance(actual: Floats) -> float:
    """The rounding in a total of places, which grows as the root of their number."""
    return NOBODY * max(math.sqrt(actual.sum()), 1)


def _places_off(actual: Floats, least: Floats, most: Floats) -> Floats:
    """Half the summed differences to the nearest totals between these that fill the same places."""
    over, under = np.maximum(actual - most, 0).sum(axis=-1), np.maximum(least - actual, 0).sum(axis=-1)
    return np.asarray(np.maximum(over, under))


def _off_by_chance(groups: Groups, best: Floats, seed: int) -> float:
    """The 95th percentile, in multinomial draws from these totals. Survey weights make the draws fewer and larger."""
    weight, squares = groups.places_and_squares
    people = max(round(weight**2 / squares), 1) if squares else 0
    drawn = np.random.default_rng(seed).multinomial(people, best / (best.sum() or 1), _DRAWS)
    totals = drawn * weight / max(people, 1)
    return float(np.quantile(np.abs(totals - best).sum(axis=1) / 2, 0.95))


def _digits(alpha: float) -> int:
    return len(f"{min(alpha, 1e15):.12f}".rstrip("0"))
