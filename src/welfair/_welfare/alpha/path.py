"""The fair selection as alpha varies, computed where it is needed and remembered."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap, zip_longest
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.progress import progress
from welfair._parity.metrics import Counts
from welfair._parity.tally import Groups
from welfair._welfare.alpha.selector import Crowd, Shares
from welfair._welfare.functions.base import Welfare

Found = TypeVar("Found")


class Points(NamedTuple):
    """Fair selections of one table, by alpha and then group. All but `counts` have the unknown last."""

    alphas: Floats
    counts: Counts
    chosen: Floats
    least: Floats
    most: Floats


class Search(NamedTuple, Generic[Found]):
    groups: Groups
    unsettled: Callable[[Points], Bools]  # the intervals that are still to be split
    read: Callable[[Points], Found]


class Path:
    """Alpha stands for the parameter of whichever `family` of welfare functions is given."""

    def __init__(
        self, crowd: Crowd, family: Callable[[float], Welfare], scan: Floats, also: Sequence[float] = ()
    ) -> None:
        self.crowd, self.family, self.scan, self.also = crowd, family, scan, also  # searches try these too
        self.unit = 20 * float(scan[:2].max())  # 1 for alpha; the like for another parameter
        self._found: dict[float, Shares] = {}

    def shares(self, alphas: Iterable[float]) -> list[Shares]:
        wanted = [float(alpha) for alpha in alphas]
        if new := [alpha for alpha in dict.fromkeys(wanted) if alpha not in self._found]:
            with progress("Selecting across alpha"):
                self._found |= zip(new, self.crowd.shares([self.family(alpha) for alpha in new]))
        return [self._found[alpha] for alpha in wanted]

    def points(self, groups: Groups, alphas: Sequence[float] | Floats) -> Points:
        by_block = np.array([shares[:3] for shares in self.shares(alphas)])
        chosen, least, most = np.swapaxes(groups.collect(by_block.reshape(len(alphas), 3, -1, 3)), 0, 1)
        everyone = groups.collect(self.crowd.everyone.reshape(-1, 3))
        # Sums of fractional weights can pass their total by a crumb.
        counts = Counts.of(np.minimum(chosen, everyone)[:, :-1], everyone[:-1])
        return Points(
            np.asarray(alphas, dtype=float), counts, *(part.sum(axis=-1) for part in (chosen, least, most))
        )

    def run(self, searches: Sequence[Search[Any]]) -> list[Any]:
        """Scan, then keep halving the unsettled intervals, since a rate need not be monotone.

        The searches share batches, which look several halvings ahead where that saves an engine passes. Each
        search reads only the alphas that it asked for, so its answer is the same in every engine.
        """
        found: list[Any] = [None] * len(searches)

        def refine(at: int, search: Search[Any]) -> Iterator[Floats]:
            """Yields intervals whenever it must wait for their middles."""
            points = self.points(search.groups, np.union1d(self.scan, self.also))
            for _ in range(40):
                marked = np.flatnonzero(search.unsettled(points) & np.isfinite(points.alphas[1:]))
                if not len(marked):
                    break
                intervals = points.alphas[[marked, marked + 1]].T
                if (new := ~np.isin(middles := intervals.mean(axis=1), list(self._found))).any():
                    yield intervals[new]
                points = self.points(search.groups, np.union1d(points.alphas, middles))
            found[at] = search.read(points)

        for waiting in zip_longest(*starmap(refine, enumerate(searches)), fillvalue=np.zeros((0, 2))):
            intervals = _halves(np.concatenate(waiting))
            while 2 * len(intervals) <= self.crowd.batch:
                intervals = _halves(intervals)
            self.shares(intervals.ravel())
        return found

    def wider_than(self, points: Points, precision: float) -> Bools:
        """The intervals that are wider than this share of their alpha, or of the scan's unit near 0."""
        return np.asarray(np.diff(points.alphas) > precision * points.alphas[:-1].clip(self.unit))


def _halves(intervals: Floats) -> Floats:
    (low, high), middle = intervals.T, intervals.mean(axis=1)
    return np.column_stack([np.r_[low, middle], np.r_[middle, high]])


def runs(flags: Bools) -> list[tuple[int, int]]:
    """The first and last position of each run of true flags."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist()))


def changes(states: Floats | Bools) -> Bools:
    """The intervals over which any state changes. Alpha runs along the first axis."""
    flat = np.nan_to_num(states.reshape(len(states), -1).astype(float), nan=9)
    return np.asarray((flat[1:] != flat[:-1]).any(axis=1))
