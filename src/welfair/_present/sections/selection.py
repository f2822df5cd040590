"""A selection as a document."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from welfair._base.errors import persons
from welfair._parity.metrics import PARITIES
from welfair._present.elements import Bullets, Document, Heading, Paragraph, Table
from welfair._present.formats import amount, count, group_name, name, percent, points, series
from welfair._present.sentences import welfare as welfare_words

if TYPE_CHECKING:
    from welfair._results.selection import Selection, Summary


def document(selection: Selection) -> Document:
    summary = selection.summary
    blocks: Document = [
        Heading(
            f"Selected {summary.selected:,} of {persons(selection.people)}, by {summary.welfare.function}"
        ),
        Paragraph(welfare_words.assumptions(selection.utilities), quiet=True),
        Bullets([*_gains(summary), *_cutoff(summary, selection.seed), *_limits(summary), *summary.notes]),
    ]
    for table in summary.tables:
        rows = [
            [
                group_name(row.group),
                count(row.people),
                count(row.selected),
                percent(row.selection_rate),
                percent(row.fair_rate),
                amount(row.benefit),
            ]
            for row in table.groups
        ]
        blocks.append(
            Table([" / ".join(table.by), "People", "Selected", "Rate", "Mean chance", "Total benefit"], rows)
        )
    return blocks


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
    if cutoff := summary.cutoff:
        yield f"The cut-off is a benefit of {amount(cutoff.benefit)} on a baseline of {amount(cutoff.baseline)}."
    if lottery := summary.lottery:
        places = f"{count(lottery.places)} place{'s' * (lottery.places != 1)}"
        tied = "" if summary.parity else ", who are tied"
        yield f"A lottery (seed {seed}) gave {places} among {persons(lottery.people)}{tied}."


def _limits(summary: Summary) -> Iterator[str]:
    if budget := summary.budget:
        proof = (
            "It is proven optimal"
            if budget.optimal
            else f"No selection can add over {100 * budget.gap:.2g}% more welfare"
        )
        yield f"It spends {budget.spent:,.15g} of {budget.budget:,.15g}. {proof}."
    if parity := summary.parity:
        price, by = parity.price, summary.tables[-1].by
        yield (
            f"{PARITIES[parity.name].title.capitalize()}: the gap is {points(parity.difference)} points in the "
            f"chances, and {points(parity.drawn_difference)} in the selection drawn. It costs {amount(price.cost, 3)} "
            f"in welfare. Better off for it: {welfare_words.effects(by, price, 'gains') or 'no group'}. "
            f"Worse off: {welfare_words.effects(by, price, 'loses') or 'no group'}."
        )
        if price.unconstrained:
            yield f"Too small to be held to the parity: {series(name(by, group) for group in price.unconstrained)}."
