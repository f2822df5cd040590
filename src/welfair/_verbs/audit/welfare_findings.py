"""Decide what the welfare analysis has to say."""

from collections.abc import Iterator, Sequence
from typing import Any

from welfair._results.audit import AuditTable
from welfair._results.findings import Finding
from welfair._welfare.assessment.loss import WelfareSummary
from welfair._welfare.assessment.sensitivity import Sensitivity


def welfare_findings(tables: Sequence[AuditTable], welfare: WelfareSummary) -> Iterator[Finding]:
    code = "achieved_undefined" if welfare.achieved is None else "achieved"
    yield Finding("welfare", code, figures={"welfare": welfare})
    if welfare.harmed or welfare.harmed_at_optimum:
        yield Finding(
            "welfare", "harmed", figures={"people": welfare.harmed, "forced": welfare.harmed_at_optimum}
        )
    for table in tables:
        if len(table.groups) > 1:
            yield from _of_table(table, welfare)


def _of_table(table: AuditTable, welfare: WelfareSummary) -> Iterator[Finding]:
    def finding(code: str, **figures: Any) -> Finding:
        return Finding("welfare", code, table.by, figures=figures)

    if table.sensitivity:
        yield finding("under_selected", **_under_selected(table, table.sensitivity))

    lost_within = None  # as a share of all that is lost
    if table.loss and table.loss.within_groups is not None and welfare.lost > 0:
        lost_within = table.loss.within_groups / welfare.lost
    loss = {"nothing_lost": not welfare.lost, "lost_within": lost_within}
    if table.implied_alpha:
        yield finding("implied_alpha", implied=table.implied_alpha, **loss)
    elif lost_within is not None or not welfare.lost:
        yield finding("loss", **loss)

    if table.parity_alpha:
        yield finding(
            "parity_alpha", parity="demographic_parity", found=table.parity_alpha["demographic_parity"]
        )
    for parity, cost in (table.parity_cost or {}).items():
        if cost.levels_down:
            yield finding("levels_down", parity=parity, losers=cost.affected("loses"))


def _under_selected(table: AuditTable, sensitivity: Sensitivity) -> dict[str, Any]:
    rows = [row for row in table.groups if row.group in sensitivity.under_selected]
    rows.sort(key=lambda row: row.selected - row.people * (row.fair_rate or 0))  # the most places short first
    variations = sensitivity.variations
    return {
        "rates": {row.group: (row.selection_rate.value, row.fair_rate) for row in rows},
        "survives": [each.change for each in variations if each.holds],
        "overturned_by": [each.change for each in variations if each.holds is False],
        "all_tried": all(each.holds is not None for each in variations),
    }
