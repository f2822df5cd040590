"""The best selection as alpha varies, computed where it is needed and remembered.

Alpha stands for the parameter of whichever family of welfare functions is given.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.progress import progress
from welfair._parity.counts import Counts
from welfair._parity.tally import Groups
from welfair._welfare.alpha.selector import Selector, Totals
from welfair._welfare.functions.additive import AlphaFair, KolmPollak
from welfair._welfare.functions.base import Welfare

Found = TypeVar("Found")
_MOST_HALVINGS = 40  # past which an interval is narrower than a float can tell
_STEPS_TO_A_UNIT = 20  # at the start of a scan


class Points(NamedTuple):
    """Best selections in one table, by alpha and then group. All but `counts` run over `names_and_unknown`."""

    alphas: Floats
    counts: Counts
    chosen: Floats
    least: Floats
    most: Floats


class Search(NamedTuple, Generic[Found]):
    groups: Groups
    unsettled: Callable[[Points], Bools]  # the intervals between the points that are still to be halved
    read: Callable[[Points], Found]


class AlphaPath:
    """What it remembers is totals by block. The people are behind its selector, and a pickle leaves them out."""

    def __init__(self, selector: Selector, family: Welfare, also: Sequence[float] = ()) -> None:
        """Searches start from the family's scan, and from the alphas in `also`."""
        self.pool, self.scan, self.also = selector.pool, selector.scan(family), also
        self.function, self.parameter = family.name, family.parameter_name
        self.unit = _STEPS_TO_A_UNIT * float(
            self.scan[:2].max()
        )  # 1 for alpha; the like for another parameter
        self._starts_utilitarian = family.at(0.0) in (AlphaFair(0.0), KolmPollak(0.0))
        self._people: tuple[Selector, Welfare] | None = selector, family
        self._totals: dict[float, Totals] = {}
        self._welfare: dict[float, float] = {}
        self._most_benefit: float | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_people": None}

    def among(self, others: Selector) -> "AlphaPath":
        """The same path for other people, with the same scan."""
        path = AlphaPath(others, self._live()[1], self.also)
        path.scan, path.unit = self.scan, self.unit
        return path

    def totals(self, alphas: Iterable[float]) -> list[Totals]:
        return self._remembered(
            self._totals, alphas, "Selecting across alpha", lambda selector: selector.totals
        )

    def welfare(self, alphas: Iterable[float]) -> list[float]:
        """Of each alpha's selection, by that alpha."""
        return self._remembered(self._welfare, alphas, "Measuring welfare", lambda selector: selector.welfare)

    def benefits(self, alphas: Sequence[float]) -> tuple[list[float], float]:
        """The total benefit at each alpha, and the most that any selection has."""
        if self._starts_utilitarian:  # then one batch serves both
            *each, most = self.totals([*alphas, 0.0])
            return [totals.benefit for totals in each], most.benefit
        if self._most_benefit is None:
            self._most_benefit = self._live()[0].totals([AlphaFair(0.0)])[0].benefit
        return [totals.benefit for totals in self.totals(alphas)], self._most_benefit

    def points(self, groups: Groups, alphas: Sequence[float] | Floats) -> Points:
        chosen, least, most, _ = map(np.array, zip(*self.totals(alphas)))
        counts = groups.counts_of(chosen, self.pool.everyone)
        return Points(np.asarray(alphas, float), counts, *map(groups.totals, (chosen, least, most)))

    def run(self, searches: Sequence[Search[Any]]) -> list[Any]:
        """Scan, then bisect every unsettled interval. One bisection would not do, since a rate need not be monotone.

        The searches advance in step, so that each round is one batch. Where a batch costs an engine the same whatever
        its size, it is filled by looking several halvings ahead. Each search reads only the alphas that it asked for,
        so its answer is the same in every engine.
        """
        found: list[Any] = [None] * len(searches)

        def bisect(at: int) -> Iterator[Floats]:
            """Yields intervals whenever it must wait for their middles."""
            search = searches[at]
            points = self.points(search.groups, np.union1d(self.scan, self.also))
            for _ in range(_MOST_HALVINGS):
                starts = np.flatnonzero(search.unsettled(points) & np.isfinite(points.alphas[1:]))
                if not len(starts):
                    break
                intervals = points.alphas[[starts, starts + 1]].T
                middles = intervals.mean(axis=1)
                is_new = ~np.isin(middles, list(self._totals))
                if is_new.any():
                    yield intervals[is_new]
                points = self.points(search.groups, np.union1d(points.alphas, middles))
            found[at] = search.read(points)

        for waiting in zip_longest(*map(bisect, range(len(searches))), fillvalue=np.zeros((0, 2))):
            intervals = _halves(np.concatenate(waiting))
            while 2 * len(intervals) <= self._live()[0].batch:
                intervals = _halves(intervals)
            self.totals(intervals.ravel())
        return found

    def wider_than(self, points: Points, precision: float) -> Bools:
        """The intervals that are wider than this share of their alpha, or of the scan's unit near 0."""
        return np.asarray(np.diff(points.alphas) > precision * points.alphas[:-1].clip(self.unit))

    def _remembered(
        self,
        memory: dict[float, Found],
        alphas: Iterable[float],
        task: str,
        method: Callable[[Selector], Callable[[Sequence[Welfare]], list[Found]]],
    ) -> list[Found]:
        wanted = [float(alpha) for alpha in alphas]
        new = [alpha for alpha in dict.fromkeys(wanted) if alpha not in memory]
        if new:
            selector, family = self._live()
            with progress(task):
                memory.update(zip(new, method(selector)([family.at(alpha) for alpha in new])))
        return [memory[alpha] for alpha in wanted]

    def _live(self) -> tuple[Selector, Welfare]:
        if self._people is None:
            raise InputError(
                "A pickled result has no people to select from, which other alphas need, as can withholding a group. "
                "Do this before pickling, or run it again on the data."
            )
        return self._people


def _halves(intervals: Floats) -> Floats:
    (low, high), middle = intervals.T, intervals.mean(axis=1)
    return np.column_stack([np.r_[low, middle], np.r_[middle, high]])


def runs(flags: Bools) -> list[tuple[int, int]]:
    """The first and last position of each run of true flags."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist()))


def changes(states: Floats | Bools) -> Bools:
    """The intervals over which any state changes. Alpha runs along the first axis, and NaN is a state too."""
    flat = np.nan_to_num(states.reshape(len(states), -1).astype(float), nan=np.inf)
    return np.asarray((flat[1:] != flat[:-1]).any(axis=1))
