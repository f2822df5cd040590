"""The alpha whose fair selection has group totals nearest the actual ones."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity.tally import YES, Groups
from welfair._welfare.alpha.path import Path, Points, Search, changes, runs
from welfair._welfare.alpha.ranges import Stretch


@dataclass(frozen=True)
class ImpliedAlpha:
    """It describes group totals only. Choosing the worst people in each group would leave it unchanged."""

    value: float
    stretch: Stretch  # from the first to the last alpha that does equally well
    ranges: tuple[Stretch, ...]  # the parts of that stretch that do
    places_off: float
    places_off_by_chance: float  # the 95th percentile
    explained: bool
    favoured: tuple[str | None, ...] | None = None  # where no alpha explains the decisions
    disfavoured: tuple[str | None, ...] | None = None
    through_ties: bool = False  # somewhere in `ranges`, only an uneven split of tied people comes so near
    interval: Stretch | None = None  # 95%, by the bootstrap


def implied_alpha(path: Path, groups: Groups, actual: Floats, seed: int) -> Search[ImpliedAlpha]:
    """`actual` is the number selected in each group, with the unknown last."""
    crumb, distance = _crumb(actual), partial(_distance, actual)

    def unsettled(points: Points) -> Bools:
        off = distance(points.least, points.most)
        between = distance(
            np.minimum(points.least[1:], points.least[:-1]), np.maximum(points.most[1:], points.most[:-1])
        )
        promising = (between < 0.998 * off.min() - crumb) & path.wider_than(points, 1e-9)
        promising[np.argsort(np.where(promising, off[1:] + off[:-1], np.inf), kind="stable")[6:]] = False
        # In a large crowd the totals jitter, so only the two ends of the stretch are followed closely.
        edges = changes(off <= off.min() + crumb)
        outer = np.isin(np.arange(len(edges)), np.r_[np.flatnonzero(edges)[:1], np.flatnonzero(edges)[-1:]])
        closely = outer & path.wider_than(points, 1e-7) & (off.min() <= crumb)
        return np.asarray(promising | closely | (edges & path.wider_than(points, 1e-3)))

    return Search(groups, unsettled, partial(_read, groups, actual, seed))


def _crumb(actual: Floats) -> float:
    return 1e-9 * max(math.sqrt(actual.sum()), 1)


def _distance(actual: Floats, least: Floats, most: Floats) -> Floats:
    """Half the summed differences to the nearest totals between these that fill the same places."""
    over, under = np.maximum(actual - most, 0).sum(axis=-1), np.maximum(least - actual, 0).sum(axis=-1)
    return np.asarray(np.maximum(over, under))


def _read(groups: Groups, actual: Floats, seed: int, points: Points) -> ImpliedAlpha:
    off, crumb = _distance(actual, points.least, points.most), _crumb(actual)
    best = off <= off.min() + crumb
    ranges = tuple((float(points.alphas[first]), float(points.alphas[last])) for first, last in runs(best))
    at = min(np.flatnonzero(best), key=lambda at: len(f"{min(points.alphas[at], 1e15):.12f}".rstrip("0")))
    fair = points.chosen[at]

    # Survey weights make the draw coarser: fewer people, each standing for more.
    weight, squares = groups.sums[:, 1:, YES].sum(axis=(0, 2))
    draws = max(round(weight**2 / squares), 1) if squares else 0
    lots = (
        np.random.default_rng(seed).multinomial(draws, fair / (fair.sum() or 1), 2000)
        * weight
        / max(draws, 1)
    )
    by_chance = float(np.quantile(np.abs(lots - fair).sum(axis=1) / 2, 0.95))
    places_off = float(off[at]) if off[at] > crumb else 0.0
    names = groups.names_and_unknown
    explained = places_off <= by_chance
    favoured, disfavoured = (
        (None, None) if explained else (names[np.argmax(actual - fair)], names[np.argmin(actual - fair)])
    )
    through_ties = bool(_distance(actual, points.chosen[best], points.chosen[best]).max() > places_off + 1)
    stretch = ranges[0][0], ranges[-1][1]
    return ImpliedAlpha(
        float(points.alphas[at]),
        stretch,
        ranges,
        places_off,
        by_chance,
        explained,
        favoured,
        disfavoured,
        through_ties,
    )
