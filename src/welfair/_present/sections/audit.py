"""An audit's outline: the findings first, then the figures behind them. To add a section, add it to `outline`."""

from welfair._base.words import persons
from welfair._present.elements import Bullets, Code, Element, Heading, Paragraph, Section
from welfair._present.sections import ll144, methods, parity, welfare
from welfair._present.sections.opening import under_title
from welfair._present.sentences import phrases
from welfair._present.sentences.say import say
from welfair._results.audit import AuditResult, AuditTable, Check
from welfair._results.findings import Finding, Topic

MOST_PRINTED = 60  # groups of one table, in a terminal or a notebook


def outline(audit: AuditResult, most_groups: int | None = None) -> list[Section]:
    return [
        _findings(audit),
        *(
            parity.section(audit, table, _later(audit, table, "parity"), most_groups)
            for table in audit.tables
        ),
        *ll144.sections(audit),
        *welfare.sections(audit, [_later(audit, table, "welfare") for table in audit.tables]),
        methods.section(audit),
    ]


def printed(audit: AuditResult) -> list[Section]:
    return [_opening(audit), *outline(audit, MOST_PRINTED)]


def brief(audit: AuditResult, command: str) -> list[Section]:
    """The demo's: the findings and the cost of each parity, then how to get the rest."""
    (table,) = audit.tables
    costs: list[Element] = [welfare.cost_table(table), Paragraph(parity.informative(table) or "", quiet=True)]
    return [
        _opening(audit),
        _findings(audit),
        Section("", costs),
        Section("The same with every table, after welfair demo --output loans.csv", [Code(command)]),
    ]


def _opening(audit: AuditResult) -> Section:
    """A page has its headline and key figures here."""
    rules = phrases.audit_rules(audit.rules)
    if audit.utilities:
        rules += f" {phrases.assumptions(audit.utilities)}"
    assert audit.rows
    return Section(f"Audit of {audit.origin.name}: {persons(audit.people)}", under_title(audit.rows, rules))


def _findings(audit: AuditResult) -> Section:
    shown = [table for table in audit.tables if table.groups] or audit.tables[:1]
    elements: list[Element] = []
    for table in shown:
        leading = [*_leading(audit, table, "parity"), *audit.findings_on(table.by, "strata")]
        elements += [Heading(f"By {' and '.join(table.by)}"), Bullets(list(map(say, leading)))]
    if audit.welfare:
        sentences = list(map(say, audit.findings_on((), "welfare")))
        for table in shown:
            lead = f"By {' and '.join(table.by)}: " if len(audit.tables) > 1 else ""
            sentences += [lead + say(finding) for finding in _leading(audit, table, "welfare")]
        elements += [
            Heading("What the decisions did for people"),
            Bullets(sentences),
            Paragraph(phrases.ALPHA, quiet=True),
        ]
    if audit.notes:
        elements += [Heading("Notes on the data"), Bullets(audit.notes)]
    if audit.checks:
        elements += [Heading("Required"), Bullets(list(map(_check, audit.checks)))]
    return Section("Findings", elements, "findings", "Findings")


def _leading(audit: AuditResult, table: AuditTable, topic: Topic) -> list[Finding]:
    """With several tables, only each one's first finding is at the top, and the rest are with its figures."""
    findings = audit.findings_on(table.by, topic)
    return findings if len(audit.tables) == 1 else findings[:1]


def _later(audit: AuditResult, table: AuditTable, topic: Topic) -> list[str]:
    return list(map(say, audit.findings_on(table.by, topic)[len(_leading(audit, table, topic)) :]))


def _check(check: Check) -> str:
    by = f" by {' and '.join(check.by)}" if check.by else ""
    if check.value is None:
        outcome = f"is undefined: {check.reason}"
    else:
        outcome = f"({check.value:.6g})" if isinstance(check.value, float) else f"({check.value})"
    return f"{'Met' if check.passed else 'FAILED'}: {check.condition}{by} {outcome}."
