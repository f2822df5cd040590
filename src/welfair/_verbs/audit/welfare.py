"""The welfare part of an audit: what the decisions did for people, and what each parity would stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from welfair._base.progress import progress
from welfair._engines.interface import Gathering
from welfair._engines.remote.condensed import Condensed
from welfair._parity.metrics import divide
from welfair._parity.samples import defined
from welfair._parity.table import Standards
from welfair._parity.tally import Groups
from welfair._welfare.alpha.path import Path
from welfair._welfare.alpha.search import find_alphas
from welfair._welfare.alpha.selector import LocalCrowd
from welfair._welfare.assessment.costs import parity_costs
from welfair._welfare.assessment.loss import Reckoning, WelfareSummary, by_group
from welfair._welfare.assessment.sensitivity import sensitivity, variations
from welfair._welfare.functions.additive import SCAN, AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People


@dataclass(frozen=True)
class WelfareFindings:
    welfare: WelfareSummary
    fair_rates: list[list[float | None]]  # by table and group
    tables: list[dict[str, Any]]  # the welfare fields of each table
    path: Path | None
    notes: list[str]


def welfare_findings(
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
    fields: list[dict[str, Any]] = [{"loss": reckoning.loss(groups)} for groups in tables]

    own_alpha = [function.parameter] if isinstance(function, AlphaFair) else []
    path = Path(crowd, AlphaFair, SCAN, also=own_alpha) if positive else None
    if path:
        found = find_alphas(
            path, tables, standards, gathering.table, decided=True, tolerance=tolerance, resamples=resamples
        )
        for own, alphas in zip(fields, found):
            own |= alphas._asdict()
    else:
        notes.append(
            "Some utilities are 0 or less, so the implied alpha and each parity's alpha are left out."
        )
    if gathering.table is None:
        notes.append("The cost of each parity and the sensitivity cannot run in an engine, and are left out.")
    else:
        with progress("Varying the utilities"):
            varied = variations(reckoning)
        for own, groups in zip(fields, tables):
            bound = groups.comparable(standards.min_group)
            own["parity_cost"] = parity_costs(reckoning, groups, bound)
            own["sensitivity"] = sensitivity(reckoning, groups, bound, varied, tolerance)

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

    assert isinstance(function, AlphaFair)
    few = Condensed(crowd.remote, function, ["block", "selected"], lambda *rows: reckon(*rows).splits(tables))
    return reckon(few.people, few.table)
