"""Find the alphas at which the fair selection has each parity."""

from collections.abc import Sequence

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity.metrics import PARITIES, RATES, divide
from welfair._parity.samples import UNSEEN
from welfair._parity.tally import Groups
from welfair._welfare.alpha.path import Path, Points, Search, changes, runs
from welfair._welfare.alpha.ranges import Crossing, ParityAlpha, Stretch

_PRECISION = 1e-4
_CROSSING_PRECISION = 4e-3  # of one group with the reference, and of the edges of `near`
_MOST_REFINED = 16  # groups whose crossings are narrowed; with more, each is given as its step of the scan
_ZERO = 1e-11


def parity_alphas(
    path: Path, groups: Groups, bound: Bools, reference: int, tolerance: float, *, labels_seen: bool
) -> Search[dict[str, ParityAlpha]]:
    names = list(PARITIES) if groups.labelled and labels_seen else ["demographic_parity"]
    unseen = {name: ParityAlpha((), (), None, None, UNSEEN) for name in PARITIES if groups.labelled}
    if bound.sum() < 2:
        nothing = ParityAlpha((), (), None, None, "nothing to compare: there are fewer than two groups")
        return Search(groups, lambda _: np.zeros(1, bool), lambda _: dict.fromkeys(unseen or names, nothing))

    def unsettled(points: Points) -> Bools:
        fine, rough = np.zeros((2, len(points.alphas) - 1), bool)
        for name in names:
            gap, signs = _gap(points, name, bound)
            fine |= changes(signs)
            rough |= changes(np.array([gap <= tolerance, gap <= np.fmin.reduce(gap)]).T)
            if len(groups) in range(3, _MOST_REFINED + 1) and len(PARITIES[name].rates) == 1:
                rough |= changes(_signs(_against(points, name, reference)))
        return (fine & path.wider_than(points, _PRECISION)) | (
            rough & path.wider_than(points, _CROSSING_PRECISION)
        )

    def read(points: Points) -> dict[str, ParityAlpha]:
        return unseen | {
            name: _read(path, points, name, groups, bound, reference, tolerance) for name in names
        }

    return Search(groups, unsettled, read)


def _rates(points: Points, name: str) -> Floats:
    """Over alpha, rate and group."""
    return np.stack([RATES[rate](points.counts) for rate in PARITIES[name].rates], axis=1)


def _against(points: Points, name: str, reference: int) -> Floats:
    rates = _rates(points, name)
    return rates - rates[..., [reference]]


def _signs(differences: Floats) -> Floats:
    return np.sign(differences) * (np.abs(differences) > _ZERO)


def _gap(points: Points, name: str, bound: Bools) -> tuple[Floats, Floats]:
    """The gap at each alpha, and its sign in each rate. With more than two groups it is never negative."""
    rates = _rates(points, name)[..., bound]
    ever = ~np.isnan(rates).all(axis=0)
    # A group that lacks a rate only because none of it is selected leaves the parity undefined there.
    usable = ((~np.isnan(rates) == ever).all(axis=-1)) & (ever.sum(axis=-1) >= 2)
    spread = np.fmax.reduce(rates, axis=-1) - np.fmin.reduce(rates, axis=-1)
    signed = (np.nan_to_num(rates) * np.where(np.cumsum(ever, axis=-1) == 1, 1, -1)).sum(axis=-1)
    gaps = np.where(usable, np.where(ever.sum(axis=-1) == 2, signed, spread), np.nan)
    return np.abs(gaps).max(axis=1), _signs(gaps)


def _read(
    path: Path, points: Points, name: str, groups: Groups, bound: Bools, reference: int, tolerance: float
) -> ParityAlpha:
    gap, signs = _gap(points, name, bound)
    if np.isnan(gap).all():
        return ParityAlpha((), (), None, None, "the rates are not defined for two groups at any alpha")
    alphas = points.alphas
    sizes = np.array([RATES[rate].parts(points.counts)[1] for rate in PARITIES[name].rates]).min(axis=0)
    weight = divide(groups.squares.people, groups.weights.people)  # of a typical person
    one_person = np.nan_to_num(divide(weight, sizes))
    ranges = _zeros(path, points, signs, gap, one_person[:, bound].sum(axis=1))
    near = _joined([(alphas[i], alphas[j]) for i, j in runs(gap <= tolerance + _ZERO)])
    least = np.flatnonzero(gap <= np.nanmin(gap) + _ZERO)
    finite = np.minimum(alphas[least], 1e300)
    best = least[
        np.argmin(np.min([np.abs(finite - min(low, 1e300)) for low, _ in ranges or [(0, 0)]], axis=0))
    ]

    crossings = None
    if len(groups) > 2 and len(PARITIES[name].rates) == 1:
        against = _against(points, name, reference)
        crossings = tuple(
            Crossing(
                group,
                groups.names[reference],
                _zeros(
                    path, points, _signs(own), np.abs(own[:, 0]), one_person[:, at] + one_person[:, reference]
                ),
            )
            for at, (group, own) in enumerate(zip(groups.names, np.moveaxis(against, -1, 0)))
            if at != reference
        )
    reason = None if ranges else _why_none(path, groups, bound, name, alphas[best])
    return ParityAlpha(ranges, near, _rounded(alphas[best]), float(gap[best]), reason, crossings)


def _zeros(path: Path, points: Points, signs: Floats, gap: Floats, swap: Floats) -> tuple[Stretch, ...]:
    """Where every sign is 0 or flips. `swap` is how far the gap moves when two people change places."""
    alphas, zero = points.alphas, (signs == 0).all(axis=1)
    flips = (signs[1:] * signs[:-1] <= 0).all(axis=1) & ~zero[1:] & ~zero[:-1]
    jitter = np.clip(2 * swap, 2e-4, 0.1)
    events = sorted([*runs(zero), *((at, at + 1) for at in np.flatnonzero(flips).tolist())])
    clusters: list[list[tuple[int, int]]] = []
    for event in events:
        if clusters and (gap <= jitter)[clusters[-1][-1][1] : event[0] + 1].all():
            clusters[-1].append(event)
        else:
            clusters.append([event])
    wide = path.wider_than(points, _CROSSING_PRECISION)

    def stretch(first: int, last: int) -> Stretch:
        """A point, unless the gap stays at zero for a while or the search did not narrow the crossing."""
        low, high = float(alphas[first]), float(alphas[last])
        lasting = high - low > 5 * _PRECISION * max(low, path.unit) if zero[first] else wide[first]
        return (_rounded(low), _rounded(high)) if lasting else (_rounded((low + high) / 2),) * 2

    def one_for(cluster: list[tuple[int, int]]) -> Stretch:
        """Its longest stretch, or else its middle point."""
        found = [stretch(*event) for event in cluster]
        return max([found[len(found) // 2], *found], key=lambda each: each[0] < each[1] and each[1] - each[0])

    return tuple(map(one_for, clusters))


def _joined(stretches: Sequence[Stretch]) -> tuple[Stretch, ...]:
    """Stretches that only jitter parts are one."""
    joined: list[Stretch] = []
    for low, high in stretches:
        start = joined.pop()[0] if joined and low <= joined[-1][1] * 1.02 else low
        joined.append((start, high))
    return tuple((_rounded(low), _rounded(high)) for low, high in joined)


def _rounded(alpha: float) -> float:
    return float(f"{alpha:.6g}")


def _why_none(path: Path, groups: Groups, bound: Bools, name: str, closest: float) -> str:
    signs = groups.collect(path.crowd.signs.reshape(3, -1, 3)).sum(axis=-1)
    unharmed = divide(signs[1:, :-1][:, bound].sum(axis=0), signs[:, :-1][:, bound].sum(axis=0))
    if (
        name == "demographic_parity"
        and path.crowd.side > 0
        and unharmed.min() < path.crowd.places / signs.sum()
    ):
        return "equal rates would mean selecting people whom selection harms"
    if bound.sum() > 2:
        return "the groups' rates never all meet"
    if closest == 0:
        return "the gap is smallest when only the total benefit counts"
    return "the gap narrows but never closes"
