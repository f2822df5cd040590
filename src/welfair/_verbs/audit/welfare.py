"""The welfare part of an audit: what the decisions did for people, and what each parity would stand for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from welfair._base.notes import Note
from welfair._base.progress import progress
from welfair._engines.interface import Engine
from welfair._parity.counts import defined
from welfair._parity.table import Standards
from welfair._parity.tally import Groups
from welfair._results.audit import AuditTable
from welfair._spec.verbs import AuditSpec
from welfair._table.applicants import competing
from welfair._table.table import Table
from welfair._table.tally import Tallied
from welfair._table.utilities import all_positive
from welfair._welfare.alpha.path import AlphaPath
from welfair._welfare.alpha.search import find_alphas
from welfair._welfare.assessment.costs import parity_costs
from welfair._welfare.assessment.loss import Assessment, WelfareSummary
from welfair._welfare.assessment.sensitivity import sensitivity, vary
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.functions.base import Welfare

_NO_ALPHAS = Note(
    "Some utilities are 0 or less, so the implied alpha and each parity's alpha are left out.",
    "alphas_left_out",
)
_NO_COSTS = Note(
    "The cost of each parity and the sensitivity cannot run in an engine, and are left out.", "costs_left_out"
)


class WelfareAudit(NamedTuple):
    summary: WelfareSummary
    tables: tuple[AuditTable, ...]
    notes: Sequence[Note]
    path: AlphaPath | None


def audit_welfare(
    engine: Engine,
    table: Table,
    tallied: Tallied,
    audited: Sequence[AuditTable],
    function: Welfare,
    standards: Standards,
    spec: AuditSpec,
) -> WelfareAudit:
    """`audited` are the parity audit's tables, which come back with their welfare figures."""
    table, by_table = tallied.with_blocks(competing(table)), tallied.tables
    applicants = engine.applicants(table, by_table[-1], function, tallied.tally.selected_weight)
    resamples = applicants.resamples(spec.resamples, spec.seed)
    assessment = applicants.assess(function, by_table)
    tables = [_with_loss(own, groups, assessment) for own, groups in zip(audited, by_table)]
    notes, path = [], None

    if function.needs_positive or all_positive(table):
        own_alpha = [function.parameter] if isinstance(function, AlphaFair) else []
        path = AlphaPath(applicants.selector, AlphaFair(1.0), also=own_alpha)
        alphas = find_alphas(path, by_table, standards, spec.tolerance, resamples, decided=True)
        tables = [
            replace(own, parity_alpha=found.parity_alpha, implied_alpha=found.implied_alpha)
            for own, found in zip(tables, alphas)
        ]
    else:
        notes.append(_NO_ALPHAS)

    if applicants.assesses_everyone:
        with progress("Varying the utilities"):
            varied = vary(assessment.optimum)
        for at, groups in enumerate(by_table):
            bound = groups.comparable(standards.min_group)
            tables[at] = replace(
                tables[at],
                parity_cost=parity_costs(assessment.optimum, groups, bound),
                sensitivity=sensitivity(assessment, groups, bound, varied, spec.tolerance),
            )
    else:
        notes.append(_NO_COSTS)
    return WelfareAudit(assessment.summary, tuple(tables), notes, path)


def _with_loss(table: AuditTable, groups: Groups, assessment: Assessment) -> AuditTable:
    rates = assessment.optimum.rates(groups)
    rows = tuple(replace(row, fair_rate=defined(rate)) for row, rate in zip(table.groups, rates))
    return replace(table, groups=rows, loss=assessment.loss(groups))
