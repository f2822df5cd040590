"""A selection's outline."""

from collections.abc import Iterator

from welfair._base.words import persons
from welfair._parity.metrics import PARITIES
from welfair._present.elements import Bullets, Column, Element, Section, Table
from welfair._present.formats import amount, count, group_name, name, percent, points, series
from welfair._present.sections.opening import under_title
from welfair._present.sentences import phrases
from welfair._results.selection import GainTable, GroupGain, SelectionTerms, Summary


def outline(terms: SelectionTerms, summary: Summary) -> list[Section]:
    elements: list[Element] = [
        *under_title(terms.rows, phrases.terms(terms.utilities, terms.rules)),
        Bullets([*_gains(summary), *_cutoff(summary, terms.seed), *_limits(summary), *summary.notes]),
        *map(_table, summary.tables),
    ]
    return [
        Section(
            f"Selected {summary.selected:,} of {persons(terms.people)}, by {summary.welfare.function}",
            elements,
        )
    ]


def _table(table: GainTable) -> Table:
    columns: list[Column[GroupGain]] = [
        Column(" / ".join(table.by), lambda row: row.group, group_name),
        Column("People", lambda row: row.people, count),
        Column("Selected", lambda row: row.selected, count),
        Column("Rate", lambda row: row.selection_rate, percent),
        Column("Mean chance", lambda row: row.fair_rate, percent),
        Column("Total benefit", lambda row: row.benefit, amount),
    ]
    return Table.of(table.groups, columns)


def _gains(summary: Summary) -> Iterator[str]:
    welfare, price = summary.welfare, summary.price_of_fairness
    share = f" ({percent(summary.price_of_fairness_share)})" if summary.price_of_fairness_share else ""
    yield (
        f"The total benefit is {amount(summary.total_benefit)}. The price of fairness, the benefit given up "
        f"against alpha 0, is {amount(price)}{share}."
    )
    yield f"Welfare goes from {amount(welfare.nobody)} to {amount(welfare.optimal)}. It is {welfare.measure}."
    if summary.harmed:
        yield f"To fill the places, selection takes {persons(summary.harmed)} whom it harms."


def _cutoff(summary: Summary, seed: int) -> Iterator[str]:
    cutoff, lottery = summary.cutoff, summary.lottery
    if cutoff:
        yield f"The cut-off is a benefit of {amount(cutoff.benefit)} on a baseline of {amount(cutoff.baseline)}."
    if lottery:
        places = "1 place" if lottery.places == 1 else f"{count(lottery.places)} places"
        tied = "" if summary.parity else ", who are tied"
        yield f"A lottery (seed {seed}) gave {places} among {persons(lottery.people)}{tied}."


def _limits(summary: Summary) -> Iterator[str]:
    budget, parity = summary.budget, summary.parity
    if budget:
        proof = "It is proven optimal"
        if not budget.optimal:
            proof = f"No selection can add over {100 * budget.gap:.2g}% more welfare"
        yield f"It spends {budget.spent:,.15g} of {budget.budget:,.15g}. {proof}."
    if parity:
        price, by = parity.price, summary.tables[-1].by
        yield (
            f"{PARITIES[parity.name].title.capitalize()}: the gap is {points(parity.difference)} points in the "
            f"chances, and {points(parity.drawn_difference)} in the selection drawn. It costs {amount(price.cost, 3)} "
            f"in welfare. Better off for it: {phrases.affected(by, price, 'gains') or 'no group'}. "
            f"Worse off: {phrases.affected(by, price, 'loses') or 'no group'}."
        )
        if price.unconstrained:
            yield f"Too small to be held to the parity: {series(name(by, group) for group in price.unconstrained)}."
