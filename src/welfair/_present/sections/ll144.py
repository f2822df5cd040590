"""New York City's bias-audit tables."""

from collections.abc import Iterator

from welfair._base.words import persons
from welfair._parity.ll144 import BiasAudit, Category
from welfair._present.elements import Column, Element, Heading, Paragraph, Section, Table
from welfair._present.formats import count, group_name, percent, ratio
from welfair._results.audit import AuditResult


def sections(audit: AuditResult) -> Iterator[Section]:
    if audit.ll144:
        elements = [element for table in audit.ll144 for element in _elements(table)]
        yield Section("New York City's bias-audit tables", elements, "ll144", "Local Law 144")


def _elements(table: BiasAudit) -> list[Element]:
    scoring = table.kind == "scoring"
    columns: list[Column[Category]] = [
        Column("Category", lambda row: row.group, group_name),
        Column("Applicants", lambda row: row.applicants, count),
        Column("Above median" if scoring else "Selected", lambda row: row.selected, count),
        Column(f"{table.kind.capitalize()} rate", lambda row: row.rate, percent),
        Column("Impact ratio", lambda row: row, _impact),
    ]
    remark = f"In an unknown category: {persons(table.unknown)}."
    if scoring:
        remark += f" The median is {table.median:g}. A higher score is taken as better; negate one that measures risk."
    return [
        Heading(f"Local Law 144: {table.kind} by {' and '.join(table.by)}"),
        Table.of(table.categories, columns),
        Paragraph(remark, quiet=True),
    ]


def _impact(row: Category) -> str:
    return "under 2%" if row.excluded else ratio(row.impact_ratio, 3)
