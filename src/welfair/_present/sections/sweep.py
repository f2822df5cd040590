"""A sweep's outline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from welfair._base.words import persons
from welfair._parity import metrics
from welfair._parity.metrics import PARITIES
from welfair._parity.tally import Name
from welfair._present.elements import Bullets, Column, Element, Paragraph, Section, Table
from welfair._present.formats import alpha, amount, count, group_name, name, percent, series
from welfair._present.sections.opening import under_title
from welfair._present.sentences import phrases
from welfair._results.sweep import ByAlpha, ParityAlphas, RateTable, SweepRates
from welfair._welfare.alpha.ranges import ParityAlpha

_ACROSS = 5  # groups side by side
_MOST_CROSSINGS = 8


def outline(sweep: SweepRates, parity_alphas: ParityAlphas, welfare: ByAlpha) -> list[Section]:
    title = f"Fair selections of {count(sweep.places)} from {persons(sweep.people)}, by {sweep.function}"
    sections = [Section(title, under_title(sweep.rows, phrases.terms(sweep.utilities, sweep.rules)))]
    for table, found in zip(sweep.tables, parity_alphas):
        if found:
            sentences = list(_parities(table.by, found, sweep.parameter or ""))
            sections.append(Section(f"Findings by {' and '.join(table.by)}", [Bullets(sentences)]))
    notes: list[str] = list(sweep.notes)
    if sweep.harmed:
        notes.insert(0, f"Filling the places takes {persons(sweep.harmed)} whom selection harms.")
    if notes:
        sections.append(Section("Notes", [Bullets(notes)]))
    for table in sweep.tables:
        sections += _rates(sweep, table)

    totals = {
        "Welfare": welfare,
        "Total benefit": sweep.total_benefit,
        "Price of fairness": sweep.price_of_fairness,
    }
    closing: list[Element] = [_by_alpha(sweep, list(totals.items()), amount)]
    if sweep.parameter == "alpha":
        closing.append(Paragraph(phrases.ALPHA, quiet=True))
    return [*sections, Section("", closing)]


def _rates(sweep: SweepRates, table: RateTable) -> Iterator[Section]:
    for key, metric in metrics.compared().items():
        columns = [
            (group_name(row.group), row.by_metric[key]) for row in table.groups if key in row.by_metric
        ]
        for start in range(0, len(columns), _ACROSS):
            rates = _by_alpha(sweep, columns[start : start + _ACROSS], percent)
            yield Section(f"Fair {metric.title} by {' and '.join(table.by)}", [rates])


def _by_alpha(
    sweep: SweepRates, columns: Sequence[tuple[str, ByAlpha]], format: Callable[[Any], str]
) -> Table:
    first: Column[int] = Column("", lambda _: sweep.function)
    if sweep.parameter:
        first = Column(sweep.parameter, sweep.alphas.__getitem__, alpha)
    others: list[Column[int]] = [Column(title, values.__getitem__, format) for title, values in columns]
    return Table.of(range(len(sweep.alphas)), [first, *others])


def _parities(by: Name, alphas: Mapping[str, ParityAlpha], parameter: str) -> Iterator[str]:
    for parity, found in alphas.items():
        yield f"{PARITIES[parity].title.capitalize()} {phrases.stands_for(found, parameter)}."
        met = [crossing for crossing in found.crossings or () if crossing.ranges]
        if met and parity == "demographic_parity":
            each = (f"{name(by, one.group)} at {parameter} {phrases.alpha_ranges(one.ranges)}" for one in met)
            yield f"The rate for {name(by, met[0].reference)} is met by {series(each, _MOST_CROSSINGS)}."
