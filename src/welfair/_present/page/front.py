"""The top of the report: its subject, its key figures, and what was withheld."""

from typing import NamedTuple

from welfair._base.words import persons
from welfair._parity.comparisons import Estimate
from welfair._parity.tally import Name
from welfair._present.formats import count, name, percent, ratio
from welfair._results.audit import AuditResult
from welfair._results.report import Report

_AMONG_THOSE_SHOWN = (
    "Findings, references, ratios, shortfalls and each parity's alpha are among the groups shown, so they can differ "
    "from the full audit's. Any welfare totals and costs, test within strata and required conditions still cover "
    "everyone. Notes that quote values or count people are left out."
)


class Tile(NamedTuple):
    figure: str
    meaning: str


def subject(report: Report) -> str:
    shown = " in the groups shown" if report.withheld and report.withheld.totals else ""
    return f"Audit of {report.audit.origin.name}: {persons(report.audit.people)}{shown}"


def tiles(audit: AuditResult) -> list[Tile]:
    """The figures of the headline's own comparison, and the welfare."""
    headline, welfare, found = audit.findings[0], audit.welfare, []

    def selected(group: Name, rate: Estimate) -> Tile:
        counts = f"{count(rate.numerator)}\N{NBSP}of\N{NBSP}{count(rate.denominator)}"
        return Tile(percent(rate.value), f"selected in {name(headline.by, group)}: {counts}")

    figures = headline.figures
    if figures and figures["evidence"].verdict != "equal":
        found += [
            selected(headline.group, figures["rate"]),
            selected(headline.reference, figures["reference_rate"]),
            Tile(ratio(figures["ratio"]), "the lower rate over the higher; four-fifths is 0.80"),
        ]
    if welfare and welfare.achieved is not None:
        found.append(
            Tile(percent(welfare.achieved), f"of the possible welfare gain achieved, by {welfare.function}")
        )
    return found


def withheld(report: Report) -> list[str]:
    hidden = report.withheld
    if not hidden:
        return []
    rows = f"Groups of fewer than {persons(hidden.below)} are withheld, in strata too: {_rows(hidden.small)} in all."
    if hidden.covering:
        rows += f" So {'is' if hidden.covering == 1 else 'are'} {_rows(hidden.covering)} for larger groups"
        rows += ", from which subtraction would give them away."
    lines = [rows, _AMONG_THOSE_SHOWN]
    if hidden.totals:
        welfare = ", and so is the welfare analysis, which rests on them" if report.audit.utilities else ""
        lines.append(f"The totals would give a small group away, so they are withheld{welfare}.")
    return lines


def _rows(number: int) -> str:
    return "1 row" if number == 1 else f"{number:,} rows"
