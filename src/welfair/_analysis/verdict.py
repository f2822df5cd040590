"""The welfare part of an audit: what the decisions did for people, and what each parity would stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from welfair._analysis import bootstrap
from welfair._analysis.costs import parity_costs
from welfair._analysis.gather import Gathering
from welfair._analysis.implied_alpha import implied_alpha
from welfair._analysis.loss import Reckoning, WelfareSummary, by_group
from welfair._analysis.parity_alpha import parity_alphas
from welfair._analysis.path import Path
from welfair._analysis.sensitivity import sensitivity, variations
from welfair._arrays import Floats
from welfair._parity.rates import divide
from welfair._parity.samples import defined
from welfair._parity.table import Standards
from welfair._parity.tally import YES, Groups
from welfair._progress import progress
from welfair._welfare.additive import SCAN, AlphaFair
from welfair._welfare.crowd import LocalCrowd
from welfair._welfare.function import Welfare
from welfair._welfare.people import People


@dataclass(frozen=True)
class WelfareFindings:
    welfare: WelfareSummary
    fair_rates: list[list[float | None]]  # by table and group
    tables: list[dict[str, Any]]  # the welfare fields of each table
    path: Path | None
    notes: list[str]


def verdict(
    gathering: Gathering,
    function: Welfare,
    tables: Sequence[Groups],
    standards: Standards,
    *,
    positive: bool,
    tolerance: float,
    resamples: int,
) -> WelfareFindings:
    crowd, notes = gathering.crowd, []
    reckoning = _reckoning(gathering, function, tables)
    bounds = [groups.comparable(standards.min_group) for groups in tables]
    seen = [not groups.labels_depend_on_decision[bound].any() for groups, bound in zip(tables, bounds)]
    fields: list[dict[str, Any]] = [{"loss": reckoning.loss(groups)} for groups in tables]

    def across_alpha(path: Path, at: int, actual: Floats) -> dict[str, Any]:
        groups = tables[at]
        reference = standards.reference(groups)
        return {
            "implied_alpha": implied_alpha(path, groups, actual, standards.seed),
            "parity_alpha": parity_alphas(
                path, groups, bounds[at], reference, tolerance, labels_seen=seen[at]
            ),
        }

    own_alpha = [function.parameter] if isinstance(function, AlphaFair) else []
    path = Path(crowd, AlphaFair, SCAN, also=own_alpha) if positive else None
    if path:
        for at, groups in enumerate(tables):
            fields[at] |= across_alpha(path, at, groups.sums[:, 1, YES].sum(axis=-1))
    else:
        notes.append(
            "Some utilities are 0 or less, so the implied alpha and each parity's alpha are left out."
        )
    if gathering.table is None:
        notes.append("The cost of each parity and the sensitivity cannot run in an engine, and are left out.")
    else:
        with progress("Varying the utilities"):
            varied = variations(reckoning)
        for own, groups, bound, labels_seen in zip(fields, tables, bounds, seen):
            own["parity_cost"] = parity_costs(reckoning, groups, bound, labels_seen)
            own["sensitivity"] = sensitivity(reckoning, groups, bound, varied, tolerance)
    if path and resamples and gathering.table is not None:
        draws = [
            [across_alpha(again, at, groups.total(actual)) for at, groups in enumerate(tables)]
            for again, actual in bootstrap.resampled(path, gathering.table, resamples, standards.seed)
        ]
        for own, found in zip(fields, zip(*draws)):
            stretch = bootstrap.interval([draw["implied_alpha"].stretch for draw in found])
            own["implied_alpha"] = replace(own["implied_alpha"], interval=stretch)
            own["parity_alpha"] = bootstrap.with_intervals(
                own["parity_alpha"], [draw["parity_alpha"] for draw in found]
            )

    fair = (
        divide(by_group(groups, reckoning.people, reckoning.best), groups.total(crowd.everyone))
        for groups in tables
    )
    return WelfareFindings(
        reckoning.summary, [list(map(defined, rates[:-1])) for rates in fair], fields, path, notes
    )


def _reckoning(gathering: Gathering, function: Welfare, tables: Sequence[Groups]) -> Reckoning:
    crowd: Any = gathering.crowd
    if gathering.table is not None:
        return Reckoning(crowd, function, gathering.table["selected"].to_numpy().astype(float))

    def reckon(people: People, table: pl.DataFrame) -> Reckoning:
        local = LocalCrowd(people, crowd.places, tables[-1].of_block)
        return Reckoning(local, function, np.asarray(table["selected"], dtype=float))

    return reckon(
        *crowd.condensed(function, ["block", "selected"], lambda *rows: reckon(*rows).splits(tables))
    )
