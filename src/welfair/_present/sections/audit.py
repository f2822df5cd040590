"""An audit as a document: the findings first, then the tables behind them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from welfair._base.errors import persons
from welfair._present.charts.layout import largest
from welfair._present.elements import Block, Bullets, Code, Document, Heading, Paragraph
from welfair._present.sections import parity as audit_tables
from welfair._present.sentences import parity as findings
from welfair._present.sentences import welfare as welfare_words

if TYPE_CHECKING:
    from welfair._results.audit import Audit, AuditTable

MOST_ROWS = 60  # groups shown in a printed table


def document(audit: Audit) -> Document:
    blocks = [*_opening(audit), *_findings(audit)]
    if audit.notes:
        blocks += [Heading("Notes"), Bullets(audit.notes)]
    if audit.welfare:
        blocks += [
            welfare_words.welfare_table(audit.welfare),
            Paragraph(f"Welfare is {audit.welfare.measure}.", quiet=True),
        ]
    for table in audit.tables:
        blocks += _details(audit, table)
    blocks += [block for each in audit.ll144 or () for block in audit_tables.ll144(each)]
    blocks.append(Paragraph(audit_tables.METHODS, quiet=True))
    if not audit.welfare:
        blocks.append(Paragraph(welfare_words.WITHOUT_UTILITIES, quiet=True))
    return [*blocks, *audit_tables.checks(audit)]


def brief(audit: Audit) -> Document:
    """The findings and the cost of each parity, then how to get the rest."""
    return [
        *_opening(audit),
        *_findings(audit),
        welfare_words.cost_table(audit.tables[0]),
        Paragraph(findings.informative(audit.tables[0]) or "", quiet=True),
        Heading("The same with every table, after welfair demo --output loans.csv"),
        Code(command(audit._record.arguments, "loans.csv")),
    ]


def command(arguments: Mapping[str, Any], file: str) -> str:
    """The command line for these arguments, in lines that a shell will join."""
    lines = [f"welfair audit {shlex.quote(file)}"]
    for argument, given in arguments.items():
        flag = "--" + argument.replace("_", "-")
        values = [f"{key}={value}" for key, value in given.items()] if isinstance(given, dict) else given
        for value in values if isinstance(values, list | tuple) else [values]:
            text = "YOUR_FUNCTION" if callable(value) else str(value)
            word = flag if value is True else f"{flag}{'=' if text[:1] == '-' else ' '}{shlex.quote(text)}"
            if len(lines[-1]) + len(word) > 77:
                lines.append(" ")
            lines[-1] += f" {word}"
    return " \\\n".join(lines)


def _opening(audit: Audit) -> Document:
    assumed = f" {welfare_words.assumptions(audit.utilities)}" if audit.utilities else ""
    return [
        Heading(f"Audit of {audit._record.origin.name}: {persons(audit.people)}"),
        Paragraph(findings.rules(audit) + assumed, quiet=True),
    ]


def _findings(audit: Audit) -> Iterator[Block]:
    for table in audit.tables:
        yield Heading(f"Findings by {' and '.join(table.by)}")
        yield Bullets(findings.parity_findings(table))
    if audit.welfare:
        sentences = list(welfare_words.welfare_findings(audit.welfare))
        for table in audit.tables:
            lead = f"By {' and '.join(table.by)}: " if len(audit.tables) > 1 else ""
            sentences += [lead + sentence for sentence in welfare_words.table_findings(table, audit.welfare)]
        yield from (Heading("Welfare"), Bullets(sentences), Paragraph(welfare_words.ALPHA, quiet=True))


def _details(audit: Audit, table: AuditTable) -> Iterator[Block]:
    yield Heading(f"By {' and '.join(table.by)}")
    rows = largest(table.groups, MOST_ROWS)
    yield audit_tables.selection_table(table, rows)
    cut_short = f"the {MOST_ROWS} largest of {len(table.groups):,} groups; --json has all"
    yield from audit_tables.key(rows, audit.min_group, cut_short if len(rows) < len(table.groups) else None)
    if len(rows) > 1:
        yield audit_tables.tests_table(table, rows)
    if table.informative:
        yield audit_tables.label_table(rows)
    yield from audit_tables.bounds_tables(rows)
    if len(rows) > 1:
        yield audit_tables.parity_table(table)
    if advice := findings.informative(table):
        yield Paragraph(advice, quiet=True)
    if table.within:
        yield from audit_tables.strata_table(table.within, audit.min_group)
    if len(rows) > 1 and (table.parity_cost or table.parity_alpha):
        yield welfare_words.cost_table(table)
        if notes := list(welfare_words.cost_notes(table)):
            yield Bullets(notes)
        if factors := welfare_words.factor_table(table):
            yield factors
            yield from (Paragraph(note, quiet=True) for note in welfare_words.factor_notes(table))
