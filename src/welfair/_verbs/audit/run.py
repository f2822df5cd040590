"""Audit decisions that have been made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import narwhals as nw

from welfair._base.errors import InputError
from welfair._parity.informative import informative
from welfair._parity.ll144 import BiasAudit, bias_audit
from welfair._parity.samples import whole
from welfair._parity.strata import within as stratify
from welfair._parity.table import METHODS, ParityTable, Standards, parity_table
from welfair._parity.tally import MISSING, YES, Groups, Tally
from welfair._results.audit import Audit, AuditTable, Record
from welfair._spec.defaults import MIN_GROUP, TOLERANCE
from welfair._spec.kinds import check_comparing, refuse
from welfair._table import people, utilities
from welfair._table.cells import Reading
from welfair._table.prepare import Dataset, as_list
from welfair._verbs.audit.gate import Condition
from welfair._verbs.notes import count_notes, data_notes
from welfair._welfare.functions import registry as names

if TYPE_CHECKING:
    from welfair._verbs.audit.welfare import WelfareFindings
    from welfair._welfare.functions.base import Welfare

_RULES = ("decision", "qualified", "where", "within", "count", "selected", "weight")
_ROLES = (*_RULES, "benefit", "baseline", "score", "gain", "loss")


def audit(
    data: Any,
    *,
    group: str | Sequence[str],
    decision: str | None = None,
    qualified: str | None = None,
    where: str | None = None,
    within: str | None = None,
    reference: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    count: str | None = None,
    selected: str | None = None,
    weight: str | None = None,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    alpha: float | str | None = None,
    welfare: names.WelfareName | None = None,
    tolerance: float = TOLERANCE,
    resamples: int = 0,
    ll144: bool = False,
    exclude_small: bool = False,
    require: str | Sequence[str] | None = None,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Audit:
    """Compare groups on every parity metric and, given utilities, with the allocation that does most good.

    `data` is a path, a dict of arrays, or a pandas, Polars, PyArrow, DuckDB or Spark table. The other
    arguments are those of `welfair audit --help`. A rule is a column, `column=value` or SQL.

    >>> import welfair as wf
    >>> result = wf.audit(wf.loan_book(), group="ethnicity", decision="approved", qualified="repaid")
    >>> result.tables[0].parity["demographic_parity"].verdict
    'gap'
    """
    given = dict(locals())
    roles = {role: given[role] for role in _ROLES}
    has_utilities = utilities.check_arguments(
        roles, calibrate, alpha is not None or welfare is not None or bool(resamples)
    )
    _check_arguments(given, has_utilities)
    function = names.resolve(alpha, welfare)
    conditions = [Condition.parse(text, qualified is not None, has_utilities) for text in as_list(require)]

    dataset = Dataset(data, Reading(sheet, encoding, decimal, date_format), group, **roles)
    dataset.resolve()
    tally, scoring = _tallies(dataset, as_list(unknown), ll144, exclude_small, has_utilities)
    standards = Standards(min_group, dataset.references(reference), seed)
    groups, tables = tally.tables(len(dataset.groups)), []
    for each in groups:
        table = parity_table(each, standards)
        _check_reference(table, standards)
        strata = stratify(tally, each.positions, table, standards) if within is not None else None
        tables.append(
            AuditTable(**vars(table), within=strata, informative=informative(each) if qualified else None)
        )
    selecting = [
        bias_audit(each, "selection", exclude_small) for each in groups if ll144 and (decision or selected)
    ]

    assumed = utilities.prepare(dataset, calibrate) if has_utilities else None
    found = (
        _welfare(dataset, tally, groups, function, standards, tolerance, resamples) if has_utilities else None
    )
    if found:
        tables = [
            replace(
                table,
                groups=tuple(replace(row, fair_rate=r) for row, r in zip(table.groups, rates)),
                **fields,
            )
            for table, rates, fields in zip(tables, found.fair_rates, found.tables)
        ]
    summary = found.welfare if found else None
    rules = {role: dataset.formulas[role].request.text for role in _RULES if role in dataset}
    if not decision and not selected:
        rules["decision"] = f"{score} > {scoring[0].median:g}"
    return Audit(
        people=whole(tally.people),
        undecided=whole(tally.sums[:, 0, MISSING].sum()),
        rules=rules,
        notes=(
            *dataset.notes,
            *count_notes(dataset),
            *data_notes(tally, groups),
            *(found.notes if found else ()),
        ),
        tables=tuple(tables),
        methods=dict(METHODS),
        min_group=min_group,
        seed=seed,
        utilities=assumed,
        welfare=summary,
        ll144=(*selecting, *scoring) or None,
        checks=tuple(check for condition in conditions for check in condition.checks(tables, summary))
        or None,
        _record=Record(dataset.source.origin, _changed(given), groups, found.path if found else None),
    )


def _changed(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that are needed to run the audit again."""
    defaults = audit.__kwdefaults__ or {}
    return {
        name: value
        for name, value in given.items()
        if name != "data" and value is not None and (name == "group" or value != defaults[name])
    }


def _check_arguments(given: dict[str, Any], has_utilities: bool) -> None:
    check_comparing(given)
    has = {name for name, value in given.items() if value is not None and value is not False}
    faults = {
        "Say who was selected: --decision RULE, or --count with --selected.": not has
        & {"decision", "selected"}
        and (has_utilities or not has >= {"ll144", "score"}),
        "--decision and --selected both say who was selected. Give one.": has >= {"decision", "selected"},
        "--selected is a number out of --count, so give --count too.": "selected" in has
        and "count" not in has,
        "--score needs --gain, --loss and --baseline, or else --ll144.": "score" in has
        and not (has_utilities or "ll144" in has),
        "--exclude-small is for the Local Law 144 tables. Add --ll144.": "exclude_small" in has
        and "ll144" not in has,
    }
    refuse(faults)


def _check_reference(table: ParityTable, standards: Standards) -> None:
    named = standards.references.get(table.by[0])
    if named and len(table.by) == 1 and table.reference != (named,):
        raise InputError(f'--reference names "{named}", but nobody there has a decision. Name another group.')


def _tallies(
    dataset: Dataset, unknown: list[str], ll144: bool, exclude_small: bool, has_utilities: bool
) -> tuple[Tally, list[BiasAudit]]:
    """The tally of the decisions, and any scoring tables. With no decision, a score over the median is one."""
    scoring = []
    if ll144 and "score" in dataset:
        median = utilities.median_score(dataset)
        tally = dataset.tally(unknown, decision=nw.col("__score") > median)
        scoring = [
            bias_audit(each, "scoring", exclude_small, median) for each in tally.tables(len(dataset.groups))
        ]
    if "decision" in dataset or "selected" in dataset:
        tally = people.tally_blocks(dataset, unknown) if has_utilities else dataset.tally(unknown)
    if not tally.sums[:, 0, :MISSING].any():
        raise InputError("Nobody has a decision: its cells are all empty. Check --decision.")
    return tally, scoring


def _welfare(
    dataset: Dataset,
    tally: Tally,
    groups: Sequence[Groups],
    function: Welfare,
    standards: Standards,
    tolerance: float,
    resamples: int,
) -> WelfareFindings:
    from welfair._engines.interface import gather
    from welfair._verbs.audit.welfare import welfare_findings

    places = float(tally.sums[:, 1, YES].sum())
    gathering = gather(dataset, groups[-1], function, places, resamples)
    positive = function.needs_positive or utilities.all_positive(dataset)
    return welfare_findings(
        gathering, function, groups, standards, positive=positive, tolerance=tolerance, resamples=resamples
    )
