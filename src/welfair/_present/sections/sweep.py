"""A sweep as a document."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from welfair._base.errors import persons
from welfair._parity.metrics import COMPARED, PARITIES, RATES
from welfair._present.elements import Bullets, Document, Heading, Paragraph, Table
from welfair._present.formats import alpha, amount, count, group_name, name, percent, series
from welfair._present.sentences import parity as findings
from welfair._present.sentences import welfare as welfare_words

if TYPE_CHECKING:
    from welfair._results.sweep import Sweep, SweepTable

_ACROSS = 5  # groups side by side


def document(sweep: Sweep) -> Document:
    parameter = sweep.parameter or ""
    rules = "".join(f" {rule[0].upper()}{rule[1:]}." for rule in findings.other_rules(dict(sweep.rules)))
    values = [alpha(value) if parameter else sweep.function for value in sweep.alphas]
    blocks: Document = [
        Heading(
            f"Fair selections of {count(sweep.places)} from {persons(sweep.people)}, by {sweep.function}"
        ),
        Paragraph(welfare_words.assumptions(sweep.utilities) + rules, quiet=True),
    ]
    for table in sweep.tables:
        if sentences := list(_parities(table, parameter)):
            blocks += [Heading(f"Findings by {' and '.join(table.by)}"), Bullets(sentences)]
    harmed = [f"Filling the places takes {persons(sweep.harmed)} whom selection harms."] * bool(sweep.harmed)
    if notes := [*harmed, *sweep.notes]:
        blocks += [Heading("Notes"), Bullets(notes)]
    for table in sweep.tables:
        for rate in COMPARED:
            shown = [row for row in table.groups if getattr(row, rate)]
            for start in range(0, len(shown), _ACROSS):
                part = shown[start : start + _ACROSS]
                columns = [values, *(list(map(percent, getattr(row, rate))) for row in part)]
                header = [parameter, *(group_name(row.group) for row in part)]
                blocks += [
                    Heading(f"Fair {RATES[rate].title} by {' and '.join(table.by)}"),
                    Table(header, list(zip(*columns))),
                ]
    totals = [
        values,
        *(
            list(map(amount, column))
            for column in (sweep.welfare, sweep.total_benefit, sweep.price_of_fairness)
        ),
    ]
    blocks.append(Table([parameter, "Welfare", "Total benefit", "Price of fairness"], list(zip(*totals))))
    return blocks + [Paragraph(welfare_words.ALPHA, quiet=True)] * (parameter == "alpha")


def _parities(table: SweepTable, parameter: str) -> Iterator[str]:
    for key, found in table.parity_alpha.items():
        yield f"{PARITIES[key].title.capitalize()} {welfare_words.stands_for(found, parameter)}."
        if met := [
            crossing for crossing in found.crossings or () if crossing.ranges and key == "demographic_parity"
        ]:
            listed = series(
                (
                    f"{name(table.by, each.group)} at {parameter} {welfare_words.stretches(each.ranges)}"
                    for each in met
                ),
                8,
            )
            yield f"The rate for {name(table.by, met[0].reference)} is met by {listed}."
