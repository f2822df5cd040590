"""What an audit assumed, its methods, and how to run it again."""

from welfair._base.version import VERSION
from welfair._present.elements import Bullets, Code, Element, OnPage, Paragraph, Section, Table
from welfair._present.sentences import phrases
from welfair._results.audit import AuditResult
from welfair._results.report import Report

_METHODS = (
    "Intervals are Wilson's for rates, Newcombe's for differences and Koopman's for ratios. Verdicts come "
    "from a chi-square test over all groups, and pairs from Fisher's exact test where counts are small. "
    "A gap's interval is for the two groups furthest apart, so it can reach 0 though others show a gap. "
    "The two-standard-deviation test (! at 2 or more) is the pooled z. The shortfall is the places that a "
    "group lacks at the overall rate."
)
_LIMITS = (
    "A gap shows that groups fared differently. It does not show why, and no figure here settles whether a "
    "process is just or lawful. The four-fifths line is a rule of thumb from hiring."
)
_WITHOUT_UTILITIES = "With --benefit and --baseline, welfair adds what each parity is worth in welfare."


def section(audit: AuditResult) -> Section:
    assumed = [phrases.audit_rules(audit.rules)]
    if audit.utilities:
        assumed.append(phrases.assumptions(audit.utilities))
    elements: list[Element] = [OnPage([Bullets([*assumed, _LIMITS])]), Paragraph(_METHODS, quiet=True)]
    if not audit.utilities:
        elements.append(Paragraph(_WITHOUT_UTILITIES, quiet=True))
    return Section("Assumptions and methods", elements, "methods", "Assumptions and methods")


def record(report: Report) -> Section:
    facts = [
        ["Input", report.audit.origin.name],
        ["SHA-256", report.provenance.sha256],
        ["Version", f"welfair {VERSION}"],
        ["Seed", str(report.audit.seed)],
    ]
    return Section(
        "To run it again", [Code(report.provenance.command), Table.of_words([], facts, labels=2)], "record"
    )
