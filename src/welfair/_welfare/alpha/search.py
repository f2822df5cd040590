"""Every table's search for its implied alpha and its parities' alphas, run together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from welfair._base.arrays import Floats
from welfair._parity.table import Standards
from welfair._parity.tally import Groups
from welfair._welfare.alpha.bootstrap import Resample, percentile_interval, with_intervals
from welfair._welfare.alpha.implied_alpha import ImpliedAlpha, implied_alpha
from welfair._welfare.alpha.parity_alpha import parity_alphas
from welfair._welfare.alpha.path import AlphaPath
from welfair._welfare.alpha.ranges import ParityAlpha


class Alphas(NamedTuple):
    parity_alpha: Mapping[str, ParityAlpha]
    implied_alpha: ImpliedAlpha | None = None  # where there are decisions


def find_alphas(
    path: AlphaPath,
    tables: Sequence[Groups],
    standards: Standards,
    tolerance: float,
    resamples: Iterable[Resample],
    *,
    decided: bool,
) -> list[Alphas]:
    """One for each table. Without decisions, the reference is the group that alpha 0 selects most often."""

    def reference(groups: Groups) -> int:
        if decided:
            return standards.reference(groups)
        return standards.reference(groups, path.points(groups, path.scan[:1]).counts.selected[0])

    settings = [(groups, groups.comparable(standards.min_group), reference(groups)) for groups in tables]

    def find(path: AlphaPath, actual: Sequence[Floats]) -> list[Alphas]:
        of_parities = [
            parity_alphas(
                path, groups, bound, first, tolerance, labels_seen=not decided or groups.labels_seen(bound)
            )
            for groups, bound, first in settings
        ]
        if not decided:
            return [Alphas(found) for found in path.run(of_parities)]
        implied = [
            implied_alpha(path, groups, places, standards.seed) for groups, places in zip(tables, actual)
        ]
        found = path.run([*of_parities, *implied])
        return list(map(Alphas, found[: len(tables)], found[len(tables) :]))

    found = find(path, [groups.places for groups in tables])
    draws = [
        find(path.among(resample.selector), [groups.total(resample.selected) for groups in tables])
        for resample in resamples
    ]
    return list(map(_with_intervals, found, zip(*draws))) if draws else found


def _with_intervals(found: Alphas, draws: Sequence[Alphas]) -> Alphas:
    implied = found.implied_alpha
    if implied:
        spans = [draw.implied_alpha.stretch for draw in draws if draw.implied_alpha]
        implied = replace(implied, interval=percentile_interval(spans))
    return Alphas(with_intervals(found.parity_alpha, [draw.parity_alpha for draw in draws]), implied)
