"""Decide what an audit has to say: which groups, which way round, and how surely. The words come later."""

from collections.abc import Iterator, Sequence
from typing import Any

from welfair._parity.comparisons import FOUR_FIFTHS
from welfair._parity.gaps import Parity
from welfair._parity.metrics import PARITIES
from welfair._parity.strata import Within
from welfair._parity.table import GroupRates
from welfair._parity.tally import Name
from welfair._results.audit import AuditTable
from welfair._results.findings import Evidence, Finding
from welfair._verbs.audit.welfare_findings import welfare_findings
from welfair._welfare.assessment.loss import WelfareSummary

_SELECTION = "demographic_parity"
_MOST_POOLING_WARNINGS = 5  # for one table


def findings(tables: Sequence[AuditTable], welfare: WelfareSummary | None) -> tuple[Finding, ...]:
    """The headline, then each table's in order of importance, then those on welfare."""
    found = [_headline(tables)]
    for table in tables:
        found += [*_selection(table), *_small_groups(table), *_other_parities(table), *_left_out(table)]
        if table.within:
            found += _strata(table, table.within)
    if welfare:
        found += welfare_findings(tables, welfare)
    return tuple(found)


def _headline(tables: Sequence[AuditTable]) -> Finding:
    """From the first table with a gap in selection, or else the first that compares anything."""
    importance = {"gap": 0, "no_gap_shown": 1, "equal": 1, "undefined": 2}
    table = min(tables, key=lambda table: importance[table.parity[_SELECTION].quoted.verdict])
    gap, within = table.parity[_SELECTION].quoted, table.within
    if gap.verdict == "undefined":
        return Finding("headline", "headline_undefined", table.by)
    figures = _pair(table, gap) | {
        "large_only": table.leaves_out_small(table.parity[_SELECTION]),
        "strata": within and within.by,
        "in_strata": within and _in_strata(gap.verdict == "gap", within),
    }
    return Finding("headline", "headline", table.by, gap.lowest or (), gap.highest or (), figures)


def _in_strata(pooled_gap: bool, within: Within) -> str | None:
    """How the strata qualify the headline, if they do."""
    if within.p_value is None:
        return None
    if pooled_gap and not within.shows_gap:
        return "no_common_gap"
    if pooled_gap:
        return "reverses" if any(pair.pooling == "reverses" for pair in within.pairs) else None
    if within.shows_gap:
        return "common_gap"
    return "own_gaps" if within.gaps_in else None


def _pair(table: AuditTable, gap: Parity) -> dict[str, Any]:
    """The figures of the two groups that a gap names."""
    metric = str(gap.rate)
    widest = gap.difference_interval.high if gap.difference_interval else 1.0
    return {
        "rate": table.row(gap.lowest).by_metric[metric],
        "reference_rate": table.row(gap.highest).by_metric[metric],
        "ratio": gap.ratio,
        "evidence": Evidence(gap.verdict, len(table.groups), widest),
    }


def _finding(
    table: AuditTable, code: str, group: Name | None = (), reference: Name | None = (), **figures: Any
) -> Finding:
    return Finding("parity", code, table.by, group or (), reference or (), figures)


def _selection(table: AuditTable) -> Iterator[Finding]:
    parity = table.parity[_SELECTION]
    gap, large_only = parity.quoted, table.leaves_out_small(parity)
    if gap.verdict == "undefined":
        only = next((row for row in table.groups if row.people), None)
        yield (
            _finding(table, "one_group", only.group, rate=only.selection_rate)
            if only
            else _finding(table, "no_group")
        )
        return
    low, high, reference = table.row(gap.lowest), table.row(gap.highest), table.row(table.reference)
    if gap.verdict == "equal":
        yield _finding(table, "same_selection", rate=low.selection_rate, large_only=large_only)
        return
    below = gap.ratio is not None and gap.ratio < FOUR_FIFTHS
    yield _finding(
        table, "selection_gap", low.group, high.group, below_four_fifths=below, **_pair(table, gap)
    )
    if reference is not low and (reference.selection_rate.value or 0) < (high.selection_rate.value or 0):
        figures = {"reference_rate": reference.selection_rate, "ratio": low.impact_ratio.value}
        yield _finding(table, "against_reference", low.group, reference.group, **figures)
    others = {
        row.group: row.impact_ratio.value
        for row in table.groups
        if row.below_four_fifths and row is not low and not (row.small and large_only)
    }
    if others:
        yield _finding(table, "also_below_four_fifths", reference=table.reference, ratios=others)


def _small_groups(table: AuditTable) -> Iterator[Finding]:
    parity = table.parity[_SELECTION]
    if parity.leading is parity:  # then the leading finding covers them
        return
    small = [row for row in table.groups if row.small and row.people and row.group != table.reference]

    def could_hide(row: GroupRates) -> float:
        difference = row.selection_gap.difference
        return max(abs(difference.low or 0), abs(difference.high or 0))

    unsure = [row for row in small if not row.selection_gap.shows_gap]
    if unsure:
        widest = max(unsure, key=could_hide)
        sizes = {row.group: row.people for row in unsure}
        yield _finding(
            table, "too_small", widest.group, table.reference, sizes=sizes, could_hide=could_hide(widest)
        )
    shown = {row.group: row.selection_rate for row in small if row.selection_gap.shows_gap}
    if shown:
        yield _finding(table, "small_group_gap", reference=table.reference, rates=shown)


def _other_parities(table: AuditTable) -> Iterator[Finding]:
    undefined: dict[str, list[str]] = {}
    previous: Sequence[str] = ()  # the metrics of the parity before
    for name, parity in table.parity.items():
        if name == _SELECTION:
            continue
        gap, metrics = parity.quoted, [metric.name for metric in PARITIES[name].metrics]
        if gap.verdict == "undefined":
            undefined.setdefault(str(gap.reason), []).append(name)
        elif gap.verdict == "equal":
            yield _finding(table, "same_rates", parity=name, large_only=table.leaves_out_small(parity))
        else:
            code = "same_gap_again" if len(metrics) > 1 and [gap.rate] == previous else "parity_gap"
            yield _finding(
                table, code, gap.lowest, gap.highest, parity=name, metric=gap.rate, **_pair(table, gap)
            )
        previous = metrics
    if len(table.groups) > 1:
        for reason, names in undefined.items():
            yield _finding(table, "parities_undefined", parities=names, reason=reason)


def _left_out(table: AuditTable) -> Iterator[Finding]:
    lacking: dict[str, dict[Name, None]] = {}  # for each metric, its groups in order and once each
    for parity in table.parity.values():
        if parity.verdict != "undefined":
            for lack in parity.left_out or ():
                lacking.setdefault(lack.rate, {})[lack.group] = None
    for metric, groups in lacking.items():
        yield _finding(table, "left_out", metric=metric, groups=list(groups))


def _strata(table: AuditTable, within: Within) -> Iterator[Finding]:
    def finding(code: str, group: Name = (), reference: Name = (), **figures: Any) -> Finding:
        return Finding("strata", code, table.by, group, reference, {"strata": within.by, **figures})

    if within.p_value is None:
        yield finding("strata_undefined", reason=within.reason)
        return
    yield finding("common_gap", shown=within.shows_gap, p_value=within.p_value)
    if within.gaps_in and not within.shows_gap:
        gaps = {stratum.stratum: stratum.parity[_SELECTION].quoted for stratum in within.strata}
        favoured = {
            label: gaps[label].highest if gaps[label].verdict == "gap" else None for label in within.gaps_in
        }
        yield finding("gaps_cancel", favoured=favoured)
    for pair in [pair for pair in within.pairs if pair.pooling][:_MOST_POOLING_WARNINGS]:
        yield finding("pooling_misleads", pair.group, table.reference or (), pair=pair)
