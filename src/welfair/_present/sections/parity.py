"""Who was selected, in one table of an audit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from welfair._parity import metrics
from welfair._parity.gaps import Parity
from welfair._parity.metrics import PARITIES, Metric
from welfair._parity.strata import Within
from welfair._parity.table import GroupRates
from welfair._present import cells
from welfair._present.elements import (
    Bullets,
    Column,
    Element,
    Heading,
    OnPage,
    Paragraph,
    ParityCharts,
    Section,
    Table,
)
from welfair._present.formats import (
    count,
    decimal,
    fraction,
    group_name,
    largest,
    p_value,
    percent,
    ratio,
    series,
)
from welfair._results.audit import AuditResult, AuditTable

_METRICS_ACROSS = 3  # with their intervals, in 80 columns


def section(
    audit: AuditResult, table: AuditTable, findings: Sequence[str], most_groups: int | None
) -> Section:
    title = f"Who was selected, by {' and '.join(table.by)}"
    elements = list(_elements(table, findings, audit.min_group, most_groups))
    if table is audit.tables[0]:
        return Section(title, elements, "parity", "Who was selected")
    return Section(title, elements)


def _elements(
    table: AuditTable, findings: Sequence[str], min_group: int, most_groups: int | None
) -> Iterator[Element]:
    if not table.groups:
        yield Paragraph("There is no group to show.")
        return
    rows = largest(table.groups, most_groups or len(table.groups))
    yield OnPage([ParityCharts(table), _chart_key(rows, min_group)])
    if findings:
        yield from (OnPage([Heading("More findings")]), Bullets(findings))
    yield from (OnPage([Heading("The figures")]), _selection_table(table, rows))
    cut_short = f"the {len(rows)} largest of {len(table.groups):,} groups; --json has all"
    yield from _key(rows, min_group, *([cut_short] if len(rows) < len(table.groups) else []))
    yield from _label_tables(rows)
    yield from _bounds_tables(rows)
    if len(rows) > 1:
        yield from (OnPage([Heading("The tests")]), _parity_table(table), _tests_table(table, rows))
    advice = informative(table)
    if advice:
        yield from (OnPage([Heading("Which metrics are informative here")]), Paragraph(advice, quiet=True))
    if table.within and table.within.strata:
        yield from (OnPage([Heading(f"Within each {table.within.by}")]), _strata_table(table.within))
        yield from _key([row for stratum in table.within.strata for row in stratum.groups], min_group)


def informative(table: AuditTable) -> str | None:
    """The paper's advice on which metric to read, if its assumption holds here."""
    found = table.informative
    if not found or found.rho is None or found.ordering is None:
        return None
    rho = f"{decimal(found.rho)} people were selected for each one qualified (rho)"
    order = f"{decimal(found.ordering)} on a scale where 1 is always and 0 is chance"
    if not found.assumption_holds:
        unordered = f"The qualified do not reliably come first ({order})"
        return f"{rho}. {unordered}, so no metric can be set aside on that ground."
    idle = series(PARITIES[key].title for key in found.uninformative)
    return f"{rho}, and the qualified nearly always come first ({order}). So {idle} can say little here."


def _selection_table(table: AuditTable, rows: Sequence[GroupRates]) -> Table:
    def impact(row: GroupRates) -> cells.Flagged | None:
        return (
            None if row.group == table.reference else cells.Flagged(row.impact_ratio, row.below_four_fifths)
        )

    columns: list[Column[GroupRates]] = [
        Column("Group", _label),
        Column("People", lambda row: row.people, count),
        Column("Selected", lambda row: row.selected, count),
        Column("Rate\n(95%)", lambda row: row.selection_rate, cells.rate_with_interval),
        Column("Impact ratio\n(95%)", impact, cells.impact_with_interval),
    ]
    if any(row.fair_rate is not None for row in rows):
        columns.append(Column("Fair\nrate", lambda row: row.fair_rate, percent))
    return Table.of(rows, columns)


def _tests_table(table: AuditTable, rows: Sequence[GroupRates]) -> Table:
    def z(row: GroupRates) -> cells.Flagged:
        return cells.Flagged(row.z, row.beyond_two_standard_deviations)

    columns: list[Column[GroupRates]] = [
        Column("Against the\nreference", _label),
        Column(
            "Difference,\npoints (95%)",
            lambda row: row.selection_gap.difference,
            cells.difference_with_interval,
        ),
        Column("Two-SD\ntest (z)", z, lambda z: z.mark + decimal(z.value, 1)),
        Column("p", lambda row: row.selection_gap.p_value, p_value),
        Column("p, all\npairs", lambda row: row.selection_gap.adjusted_p_value, p_value),
        Column("Short-\nfall", lambda row: row.shortfall, count),
    ]
    return Table.of([row for row in rows if row.group != table.reference and row.people], columns)


def _label_tables(rows: Sequence[GroupRates]) -> Iterator[Table]:
    def column(metric: Metric) -> Column[GroupRates]:
        return Column(
            _heading(metric, "(95%)"), lambda row: row.by_metric[metric.name], cells.rate_with_interval
        )

    for some in _label_metrics(rows):
        yield Table.of(rows, [Column("Group", _label), *map(column, some)])


def _bounds_tables(rows: Sequence[GroupRates]) -> Iterator[Table]:
    """What missing labels and unknown groups leave open."""

    def column(metric: Metric) -> Column[GroupRates]:
        return Column(_heading(metric), lambda row: row.by_metric[metric.name].bounds, cells.percent_bounds)

    unlabelled = [row for row in rows if row.unlabelled]
    labels: list[Column[GroupRates]] = [
        Column("Whatever the\nmissing labels", _label),
        Column("Missing", lambda row: row.unlabelled, count),
    ]
    for some in _label_metrics(unlabelled):
        yield Table.of(unlabelled, [*labels, *map(column, some)])
    open_ratios = [row for row in rows if row.impact_ratio.bounds]
    if open_ratios:
        bounds: Column[GroupRates] = Column(
            "Impact ratio", lambda row: row.impact_ratio.bounds, cells.ratio_bounds
        )
        yield Table.of(open_ratios, [Column("Wherever people of\nunknown group belong", _label), bounds])


class _Gap(NamedTuple):
    title: str
    gap: Parity


def _parity_table(table: AuditTable) -> Table:
    rows = []
    for name, parity in table.parity.items():
        rows.append(_Gap(PARITIES[name].title.capitalize(), parity))
        if table.leaves_out_small(parity):
            rows.append(_Gap("  large groups", parity.leading))
    columns: list[Column[_Gap]] = [
        Column("Parity", lambda row: row.title),
        Column("Verdict", lambda row: row.gap.verdict, _verdict),
        Column("Gap, points (95%)", lambda row: row.gap, cells.gap_with_interval),
        Column("Ratio", lambda row: row.gap.ratio, ratio),
        Column("p", lambda row: row.gap.p_value, p_value),
    ]
    return Table.of(rows, columns, labels=2)


class _InStratum(NamedTuple):
    stratum: str  # empty after a stratum's first row, as is its verdict
    verdict: str
    row: GroupRates


def _strata_table(within: Within) -> Table:
    rows = []
    for stratum in within.strata:
        name, verdict = group_name([stratum.stratum]), stratum.parity["demographic_parity"].verdict
        rows += [_InStratum(name, verdict, row) for row in stratum.groups[:1]]
        rows += [_InStratum("", "", row) for row in stratum.groups[1:]]

    def impact(each: _InStratum) -> cells.Flagged:
        return cells.Flagged(each.row.impact_ratio.value, each.row.below_four_fifths)

    columns: list[Column[_InStratum]] = [
        Column(within.by, lambda each: each.stratum),
        Column("Group", lambda each: _label(each.row)),
        Column("Selected", lambda each: each.row.selection_rate, fraction),
        Column("Impact ratio", impact, lambda impact: impact.mark + ratio(impact.value)),
        Column("Verdict", lambda each: each.verdict, _verdict),
    ]
    return Table.of(rows, columns, labels=2)


def _key(rows: Sequence[GroupRates], min_group: int, *remarks: str) -> Iterator[Paragraph]:
    """What the marks in a table of these rows mean."""
    parts = []
    if any(row.small for row in rows):
        parts.append(f"* under {min_group} people")
    if any(row.below_four_fifths for row in rows):
        parts.append("! below four-fifths of the reference")
    if parts or remarks:
        yield Paragraph("; ".join([*parts, *remarks]) + ".", quiet=True)


def _chart_key(rows: Sequence[GroupRates], min_group: int) -> Paragraph:
    parts = ["Lines through the dots are 95% intervals"]
    if any(row.below_four_fifths for row in rows):
        parts.append("! and a diamond: selected at under four-fifths of the reference's rate")
    if any(row.small for row in rows):
        parts.append(f"* and a hollow mark: under {min_group} people")
    return Paragraph("; ".join(parts) + ".", quiet=True)


def _label_metrics(rows: Sequence[GroupRates]) -> list[list[Metric]]:
    """The compared metrics that rest on labels, if these rows have them, as many to a list as fit a table."""
    shown = [
        each
        for each in metrics.compared().values()
        if each.needs_labels and rows and each.name in rows[0].by_metric
    ]
    return [shown[at : at + _METRICS_ACROSS] for at in range(0, len(shown), _METRICS_ACROSS)]


def _heading(metric: Metric, *more: str) -> str:
    words = [*metric.title.capitalize().split(), *more]
    first = max(len(metric.title.split()) - 1, 1)
    return "\n".join(filter(None, [" ".join(words[:first]), " ".join(words[first:])]))


def _label(row: GroupRates) -> str:
    return group_name(row.group) + ("*" if row.small else "")


def _verdict(verdict: str) -> str:
    return verdict.replace("_", " ")
