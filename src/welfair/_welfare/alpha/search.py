"""Every table's search for its implied alpha and its parities' alphas, run together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from welfair._base.arrays import Floats
from welfair._parity.table import Standards
from welfair._parity.tally import YES, Groups
from welfair._welfare.alpha import bootstrap
from welfair._welfare.alpha.implied_alpha import ImpliedAlpha, implied_alpha
from welfair._welfare.alpha.parity_alpha import parity_alphas
from welfair._welfare.alpha.path import Path
from welfair._welfare.alpha.ranges import ParityAlpha


class Alphas(NamedTuple):
    parity_alpha: Mapping[str, ParityAlpha]
    implied_alpha: ImpliedAlpha | None = None  # where there are decisions


def find_alphas(
    path: Path,
    tables: Sequence[Groups],
    standards: Standards,
    rows: pl.DataFrame | None,
    *,
    decided: bool,
    tolerance: float,
    resamples: int,
) -> list[Alphas]:
    """`rows` are the crowd's, to resample. Without decisions, the reference is the best off at alpha 0."""
    bounds = [groups.comparable(standards.min_group) for groups in tables]
    references = [
        standards.reference(groups, None if decided else path.points(groups, path.scan[:1]).chosen[0, :-1])
        for groups in tables
    ]

    def find(path: Path, actual: Sequence[Floats]) -> list[Alphas]:
        searches = [
            parity_alphas(
                path,
                groups,
                bound,
                reference,
                tolerance,
                labels_seen=not decided or groups.labels_seen(bound),
            )
            for groups, bound, reference in zip(tables, bounds, references)
        ]
        implied = [implied_alpha(path, *each, standards.seed) for each in zip(tables, actual) if decided]
        found = path.run([*searches, *implied])
        return [Alphas(*found[at :: len(tables)]) for at in range(len(tables))]

    found = find(path, [groups.sums[:, 1, YES].sum(axis=-1) for groups in tables])
    if not resamples:
        return found
    assert rows is not None
    draws = [
        find(again, [groups.total(actual) for groups in tables])
        for again, actual in bootstrap.resampled(path, rows, resamples, standards.seed)
    ]
    return list(map(_with_intervals, found, zip(*draws)))


def _with_intervals(found: Alphas, draws: Sequence[Alphas]) -> Alphas:
    stretches = [draw.implied_alpha.stretch for draw in draws if draw.implied_alpha]
    return Alphas(
        bootstrap.with_intervals(found.parity_alpha, [draw.parity_alpha for draw in draws]),
        found.implied_alpha and replace(found.implied_alpha, interval=bootstrap.interval(stretches)),
    )
