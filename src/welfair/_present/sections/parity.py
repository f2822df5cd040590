"""The tables of an audit, which the terminal and the report share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from welfair._base.errors import persons
from welfair._parity.metrics import COMPARED, PARITIES, RATES
from welfair._present.elements import Bullets, Document, Heading, Paragraph, Table
from welfair._present.formats import UNDEFINED, count, decimal, group_name, p_value, percent, points, ratio
from welfair._present.sentences import parity as findings

if TYPE_CHECKING:
    from welfair._parity.ll144 import BiasAudit
    from welfair._parity.strata import Within
    from welfair._parity.table import Estimate, GroupRates
    from welfair._results.audit import Audit, AuditTable
    from welfair._verbs.audit.gate import Check

METHODS = (
    "Intervals are Wilson's for rates, Newcombe's for differences and Koopman's for ratios. Verdicts come "
    "from a chi-square test over all groups, and pairs from Fisher's exact test where counts are small. "
    "A gap's interval is for the two groups furthest apart, so it can reach 0 though others show a gap. "
    "The two-standard-deviation test (! at 2 or more) is the pooled z. The shortfall is the places that a "
    "group lacks at the overall rate."
)


def _label(row: GroupRates) -> str:
    return group_name(row.group) + "*" * row.small


def with_interval(rate: Estimate | None) -> str:
    if not rate or rate.value is None:
        return UNDEFINED
    digits = 0 if (rate.high or 0) - (rate.low or 0) >= 0.02 else 1
    return f"{percent(rate.value)} ({percent(rate.low, digits)[:-1]}-{percent(rate.high, digits)[:-1]})"


def selection_table(table: AuditTable, rows: Sequence[GroupRates]) -> Table:
    def impact(row: GroupRates) -> str:
        value = row.impact_ratio
        if row.group == table.reference or value.value is None:
            return "reference" if row.group == table.reference else UNDEFINED
        return f"{'! ' * bool(row.below_four_fifths)}{ratio(value.value)} ({decimal(value.low)}-{decimal(value.high)})"

    fair = any(row.fair_rate is not None for row in rows)
    return Table(
        ["Group", "People", "Selected", "Rate\n(95%)", "Impact ratio\n(95%)", *["Fair\nrate"] * fair],
        [
            [
                _label(row),
                count(row.people),
                count(row.selected),
                with_interval(row.selection_rate),
                impact(row),
                *[percent(row.fair_rate)] * fair,
            ]
            for row in rows
        ],
    )


def tests_table(table: AuditTable, rows: Sequence[GroupRates]) -> Table:
    def cells(row: GroupRates) -> list[str]:
        test = row.against_reference["selection_rate"]
        gap = f"{points(test.difference.value)} ({points(test.difference.low)} to {points(test.difference.high)})"
        deviations = f"{'! ' * bool(row.beyond_two_standard_deviations)}{decimal(row.z, 1)}"
        return [
            _label(row),
            gap,
            deviations,
            p_value(test.p_value),
            p_value(test.adjusted_p_value),
            count(row.shortfall),
        ]

    header = [
        "Against the\nreference",
        "Difference,\npoints (95%)",
        "Two-SD\ntest (z)",
        "p",
        "p, all\npairs",
        "Short-\nfall",
    ]
    return Table(header, [cells(row) for row in rows if row.group != table.reference and row.people])


def label_table(rows: Sequence[GroupRates]) -> Table:
    header = [
        f"{RATES[rate].title.capitalize().replace(' rate', '')}\n{'rate ' * ('rate' in rate)}(95%)"
        for rate in COMPARED[1:]
    ]
    return Table(
        ["Group", *header],
        [[_label(row), *(with_interval(getattr(row, rate)) for rate in COMPARED[1:])] for row in rows],
    )


def bounds_tables(rows: Sequence[GroupRates]) -> Iterator[Table]:
    """What missing labels and unknown groups leave open."""
    if unlabelled := [row for row in rows if row.unlabelled]:
        spans = [[getattr(row, rate).bounds for rate in COMPARED[1:]] for row in unlabelled]
        yield Table(
            [
                "Whatever the\nmissing labels",
                "Missing",
                "True positive\nrate",
                "False positive\nrate",
                "Precision",
            ],
            [
                [
                    _label(row),
                    count(row.unlabelled or 0),
                    *("-".join(percent(end, 0) for end in span or ()) or UNDEFINED for span in own),
                ]
                for row, own in zip(unlabelled, spans)
            ],
        )
    if open_ratios := [(row, row.impact_ratio.bounds) for row in rows if row.impact_ratio.bounds]:
        yield Table(
            ["Wherever people of\nunknown group belong", "Impact ratio"],
            [[_label(row), " to ".join(map(ratio, span))] for row, span in open_ratios],
        )


def parity_table(table: AuditTable) -> Table:
    rows = []
    for key, parity in table.parity.items():
        scopes = {PARITIES[key].title.capitalize(): parity}
        if (
            parity.large_groups
            and parity.large_groups.verdict != "undefined"
            and any(row.small for row in table.groups)
        ):
            scopes["  large groups"] = parity.large_groups
        for title, gap in scopes.items():
            span = gap.difference_interval
            difference = points(gap.difference) + (
                f" ({points(span.low)}-{points(span.high)})" if span else ""
            )
            rows.append(
                [title, gap.verdict.replace("_", " "), difference, ratio(gap.ratio), p_value(gap.p_value)]
            )
    return Table(["Parity", "Verdict", "Gap, points (95%)", "Ratio", "p"], rows, labels=2)


def strata_table(within: Within, min_group: int) -> Document:
    rows = [
        [
            "" if at else group_name([stratum.stratum]),
            _label(row),
            findings.fraction(row.selection_rate),
            "! " * bool(row.below_four_fifths) + ratio(row.impact_ratio.value),
            "" if at else stratum.parity["demographic_parity"].verdict.replace("_", " "),
        ]
        for stratum in within.strata
        for at, row in enumerate(stratum.groups)
    ]
    table = Table([within.by, "Group", "Selected", "Impact ratio", "Verdict"], rows, labels=2)
    return [table, *key([row for stratum in within.strata for row in stratum.groups], min_group)]


def key(rows: Sequence[GroupRates], min_group: int, remark: str | None = None) -> Document:
    """What the marks in a table of these rows mean."""
    parts = [f"* under {min_group} people"] * any(row.small for row in rows)
    parts += ["! below four-fifths of the reference"] * any(row.below_four_fifths for row in rows)
    parts += [remark] if remark else []
    return [Paragraph("; ".join(parts) + ".", quiet=True)] if parts else []


def ll144(table: BiasAudit) -> Document:
    scoring = table.kind == "scoring"
    header = [
        "Category",
        "Applicants",
        "Above median" if scoring else "Selected",
        f"{table.kind.capitalize()} rate",
        "Impact ratio",
    ]
    rows = [
        [
            group_name(row.group),
            count(row.applicants),
            count(row.selected),
            percent(row.rate),
            "under 2%" if row.excluded else ratio(row.impact_ratio, 3),
        ]
        for row in table.categories
    ]
    median = (
        f" The median is {table.median:g}. A higher score is taken as better; negate one that measures risk."
        if scoring
        else ""
    )
    return [
        Heading(f"Local Law 144: {table.kind} by {' and '.join(table.by)}"),
        Table(header, rows),
        Paragraph(f"In an unknown category: {persons(table.unknown)}.{median}", quiet=True),
    ]


def checks(audit: Audit) -> Document:
    def line(check: Check) -> str:
        by = f" by {' and '.join(check.by)}" if check.by else ""
        value = f"({check.value:.6g})" if isinstance(check.value, float) else f"({check.value})"
        outcome = f"is undefined: {check.reason}" if check.value is None else value
        return f"{'Met' if check.passed else 'FAILED'}: {check.condition}{by} {outcome}."

    lines = list(map(line, audit.checks or ()))
    return [Heading("Required"), Bullets(lines)] if lines else []
