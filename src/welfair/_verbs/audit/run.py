"""From the data and a spec to an audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._engines.open import open_engine
from welfair._parity.counts import whole
from welfair._parity.informative import informative
from welfair._parity.ll144 import BiasAudit, bias_audit
from welfair._parity.strata import within
from welfair._parity.table import METHODS, Standards, parity_table
from welfair._parity.tally import Groups, Tally
from welfair._results.audit import AuditResult, AuditTable
from welfair._spec.verbs import AuditSpec
from welfair._table import accounting
from welfair._table.groups import references
from welfair._table.ledger import Rows
from welfair._table.prepare import prepare
from welfair._table.table import Table, column
from welfair._table.tally import Tallied, tally
from welfair._table.utilities import median_score
from welfair._verbs.audit.findings import findings
from welfair._verbs.audit.gate import Condition
from welfair._verbs.audit.welfare import audit_welfare
from welfair._verbs.notes import data_notes, unused_counts
from welfair._welfare.alpha.path import AlphaPath
from welfair._welfare.functions import registry


@dataclass(frozen=True)
class Basis:
    """What an audit rests on, for the figures that are asked for later: by its report, a chart or a sweep."""

    tables: Sequence[Groups]
    path: AlphaPath | None  # where there are utilities, and all are positive
    tolerance: float


def audit(data: Any, spec: AuditSpec) -> tuple[AuditResult, Basis]:
    function = registry.resolve(spec.alpha, spec.welfare)
    conditions = [Condition.parse(text, spec) for text in spec.require or ()]
    engine = open_engine(data, spec)
    table, rules = prepare(engine, spec), spec.rules

    ll144: list[BiasAudit] = []
    if spec.has_decisions:
        tallied = tally(table)
        if spec.ll144:
            ll144 += [bias_audit(groups, "selection", spec.exclude_small) for groups in tallied.tables]
    if spec.ll144 and spec.score is not None:
        median = median_score(table)
        by_score = tally(table, decision=column("score") > median)
        ll144 += [bias_audit(groups, "scoring", spec.exclude_small, median) for groups in by_score.tables]
        if not spec.has_decisions:  # then a score over the median counts as one
            tallied, rules = by_score, rules | {"decision": f"{spec.score} > {median:g}"}
    counts = tallied.tally
    if not counts.decided.people:
        raise InputError(f"Nobody has a decision: its cells are all empty. Check {arg('decision')}.")

    named = references(spec.reference or (), counts.groupings[: len(table.groups)])
    standards = Standards(spec.min_group, named, spec.seed)
    tables = tuple(
        _table(counts, groups, standards, stratified=bool(table.strata)) for groups in tallied.tables
    )
    notes = (*table.notes, *tallied.notes, *unused_counts(table), *data_notes(tallied, decided=True))
    summary, path = None, None
    if spec.has_utilities:
        found = audit_welfare(engine, table, tallied, tables, function, standards, spec)
        tables, notes, summary, path = found.tables, (*notes, *found.notes), found.summary, found.path

    result = AuditResult(
        people=whole(counts.people),
        undecided=whole(counts.undecided),
        rows=_rows(table, tallied),
        rules=rules,
        notes=notes,
        tables=tables,
        methods=dict(METHODS),
        min_group=spec.min_group,
        seed=spec.seed,
        utilities=table.utilities,
        welfare=summary,
        ll144=tuple(ll144) or None,
        checks=tuple(check for condition in conditions for check in condition.checks(tables, summary))
        or None,
        findings=findings(tables, summary),
        origin=table.source.origin,
        flags=spec.flags(),
    )
    return result, Basis(tallied.tables, path, spec.tolerance)


def _rows(table: Table, tallied: Tallied) -> Rows:
    undecided = []
    if tallied.tally.undecided:
        role = next(role for role in ("decision", "selected", "score") if role in table)
        undecided = accounting.left_out(table.where(column(role).is_null()), nw.lit("no_decision"))
    return Rows.of(tallied.rows - sum(each.rows for each in undecided), (*table.left_out, *undecided))


def _table(counts: Tally, groups: Groups, standards: Standards, *, stratified: bool) -> AuditTable:
    table = parity_table(groups, standards)
    named = standards.references.get(groups.by[0])
    if named and len(groups.by) == 1 and table.reference != (named,):
        raise InputError(
            f'{arg("reference")} names "{named}", but nobody there has a decision. Name another group.'
        )
    return AuditTable(
        **vars(table),
        within=within(counts, groups.positions, table, standards) if stratified else None,
        informative=informative(groups) if groups.labelled else None,
    )
