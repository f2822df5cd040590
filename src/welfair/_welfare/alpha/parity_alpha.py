"""Find the alphas at which the best selection has each parity.

With finitely many people a gap moves in steps, so it seldom equals zero. A parity holds where its gap is zero or,
with two groups, changes sign. Several such events between which the gap stays within a person or two are one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.tolerances import HUGE
from welfair._parity import metrics
from welfair._parity.counts import divide
from welfair._parity.metrics import SELECTION_RATE, Criterion
from welfair._parity.samples import UNSEEN
from welfair._parity.tally import Groups
from welfair._welfare.alpha.path import AlphaPath, Points, Search, changes, runs
from welfair._welfare.alpha.ranges import Crossing, Interval, ParityAlpha

_PRECISION = 1e-4  # of a parity's alpha, as a share of it
_CROSSING_PRECISION = 4e-3  # of one group with the reference, and of the edges of `near`
_MOST_REFINED = 16  # groups whose crossings are narrowed; with more, each is given as its step of the scan
_ZERO = 1e-11  # a gap that is only the rounding of sums of chances
_LEAST_JITTER, _MOST_JITTER = 2e-4, 0.1  # of a gap, however many or few people the groups have
_ADJOINING = 1.02  # intervals of `near` are one if the next starts within this multiple of the last one's end


def parity_alphas(
    path: AlphaPath, groups: Groups, bound: Bools, reference: int, tolerance: float, *, labels_seen: bool
) -> Search[dict[str, ParityAlpha]]:
    """Each parity binds the groups in `bound`. `reference` is the group that the others' crossings are with."""
    wanted = metrics.parities(groups.labelled)
    if bound.sum() < 2:
        nothing = ParityAlpha.undefined("nothing to compare: there are fewer than two groups")
        return Search(groups, lambda _: np.zeros(1, bool), lambda _: dict.fromkeys(wanted, nothing))
    searches = {
        name: _OneParity(path, groups, bound, reference, tolerance, parity)
        for name, parity in metrics.parities(groups.labelled and labels_seen).items()
    }

    def unsettled(points: Points) -> Bools:
        return np.asarray(np.any([search.unsettled(points) for search in searches.values()], axis=0))

    def read(points: Points) -> dict[str, ParityAlpha]:
        unseen = ParityAlpha.undefined(UNSEEN)
        return {name: searches[name].read(points) if name in searches else unseen for name in wanted}

    return Search(groups, unsettled, read)


@dataclass(frozen=True)
class _OneParity:
    path: AlphaPath
    groups: Groups
    bound: Bools
    reference: int
    tolerance: float
    parity: Criterion

    def unsettled(self, points: Points) -> Bools:
        rates = self._rates(points)
        gap, signs = _gap(rates[..., self.bound])
        rough = changes(np.column_stack([gap <= self.tolerance, gap <= np.fmin.reduce(gap)]))
        if self._has_crossings and len(self.groups) <= _MOST_REFINED:
            rough |= changes(_signs(rates - rates[..., [self.reference]]))
        fine = changes(signs) & self.path.wider_than(points, _PRECISION)
        return fine | (rough & self.path.wider_than(points, _CROSSING_PRECISION))

    def read(self, points: Points) -> ParityAlpha:
        alphas, rates = points.alphas, self._rates(points)
        gap, signs = _gap(rates[..., self.bound])
        if np.isnan(gap).all():
            return ParityAlpha.undefined("the rates are not defined for two groups at any alpha")
        one_person = self._one_person(points)
        ranges = self._zeros(points, signs, gap, one_person[:, self.bound].sum(axis=1))
        near = _joined([(alphas[first], alphas[last]) for first, last in runs(gap <= self.tolerance + _ZERO)])

        # Of the alphas with the smallest gap, the nearest to where the parity holds, or else to 0.
        smallest = np.flatnonzero(gap <= np.nanmin(gap) + _ZERO)
        starts = np.minimum([low for low, _ in ranges] or [0], HUGE)
        distances = np.abs(np.minimum(alphas[smallest], HUGE) - starts[:, None]).min(axis=0)
        closest = smallest[np.argmin(distances)]
        return ParityAlpha(
            ranges=ranges,
            near=near,
            closest=_rounded(alphas[closest]),
            gap=float(gap[closest]),
            reason=None if ranges else self._why_never(alphas[closest]),
            crossings=self._crossings(points, rates, one_person) if self._has_crossings else None,
        )

    @property
    def _has_crossings(self) -> bool:
        return len(self.groups) > 2 and len(self.parity.metrics) == 1

    def _rates(self, points: Points) -> Floats:
        """By alpha, metric and group."""
        return np.stack([metric(points.counts) for metric in self.parity.metrics], axis=1)

    def _one_person(self, points: Points) -> Floats:
        """How far one typical person moves a rate, by alpha and group."""
        denominators = np.min([metric.formula(points.counts)[1] for metric in self.parity.metrics], axis=0)
        weight = divide(self.groups.squared_weights.people, self.groups.weights.people)
        return np.nan_to_num(divide(weight, denominators))

    def _crossings(self, points: Points, rates: Floats, one_person: Floats) -> tuple[Crossing, ...]:
        names, reference = self.groups.names, self.reference

        def crossing(group: int) -> Crossing:
            lead = rates[..., group] - rates[..., reference]
            swap = one_person[:, group] + one_person[:, reference]
            return Crossing(
                names[group], names[reference], self._zeros(points, _signs(lead), abs(lead[:, 0]), swap)
            )

        return tuple(crossing(group) for group in range(len(names)) if group != reference)

    def _zeros(self, points: Points, signs: Floats, gap: Floats, swap: Floats) -> tuple[Interval, ...]:
        """Where every sign is 0 or flips. `swap` is how far the gap moves when two people change places."""
        alphas, zero = points.alphas, (signs == 0).all(axis=1)
        flips = (signs[1:] * signs[:-1] <= 0).all(axis=1) & ~zero[1:] & ~zero[:-1]
        events = sorted([*runs(zero), *((at, at + 1) for at in np.flatnonzero(flips).tolist())])
        is_jitter = gap <= np.clip(2 * swap, _LEAST_JITTER, _MOST_JITTER)
        wide = self.path.wider_than(points, _CROSSING_PRECISION)

        def interval(first: int, last: int) -> Interval:
            """A point, unless the gap stays at zero for a while or the search did not narrow the crossing."""
            low, high = float(alphas[first]), float(alphas[last])
            lasting = high - low > 5 * _PRECISION * max(low, self.path.unit) if zero[first] else wide[first]
            middle = (low + high) / 2
            return (_rounded(low), _rounded(high)) if lasting else (_rounded(middle), _rounded(middle))

        clusters: list[list[Interval]] = []
        previous_end = 0
        for first, last in events:
            if not clusters or not is_jitter[previous_end : first + 1].all():
                clusters.append([])
            clusters[-1].append(interval(first, last))
            previous_end = last
        return tuple(map(_representative, clusters))

    def _why_never(self, closest: float) -> str:
        pool = self.path.pool
        everyone = self.groups.named_total(pool.everyone)[self.bound]
        unharmed = self.groups.named_total(pool.by_sign.indifferent + pool.by_sign.helped)[self.bound]
        too_few_gain = divide(unharmed, everyone).min() < pool.places / pool.everyone.sum()
        if self.parity.metrics == (SELECTION_RATE,) and pool.side > 0 and too_few_gain:
            return "equal rates would mean selecting people whom selection harms"
        if self.bound.sum() > 2:
            return "the groups' rates never all meet"
        if closest == 0:
            return "the gap is smallest when only the total benefit counts"
        return "the gap narrows but never closes"


def _signs(differences: Floats) -> Floats:
    return np.sign(differences) * (np.abs(differences) > _ZERO)


def _gap(rates: Floats) -> tuple[Floats, Floats]:
    """The gap at each alpha, and its sign in each metric. With more than two groups that is never negative."""
    ever_defined = ~np.isnan(rates).all(axis=0)  # by metric and group
    groups = ever_defined.sum(axis=-1)
    # A group that lacks a rate only because none of it is selected leaves the parity undefined there.
    usable = (~np.isnan(rates) == ever_defined).all(axis=-1) & (groups >= 2)
    spread = np.fmax.reduce(rates, axis=-1) - np.fmin.reduce(rates, axis=-1)
    is_first = np.cumsum(ever_defined, axis=-1) == 1
    first_less_second = (np.nan_to_num(rates) * np.where(is_first, 1, -1)).sum(axis=-1)
    gaps = np.where(usable, np.where(groups == 2, first_less_second, spread), np.nan)
    return np.abs(gaps).max(axis=1), _signs(gaps)


def _representative(cluster: Sequence[Interval]) -> Interval:
    """Its longest interval, or its middle one if all are points."""
    middle = cluster[len(cluster) // 2]
    return max([middle, *cluster], key=lambda each: each[1] - each[0] if each[0] < each[1] else 0)


def _joined(intervals: Sequence[Interval]) -> tuple[Interval, ...]:
    """Intervals that only jitter parts are one."""
    joined: list[Interval] = []
    for low, high in intervals:
        if joined and low <= joined[-1][1] * _ADJOINING:
            low, _ = joined.pop()
        joined.append((low, high))
    return tuple((_rounded(low), _rounded(high)) for low, high in joined)


def _rounded(alpha: float) -> float:
    return float(f"{alpha:.6g}")
