"""Where the places would do most good, and what each parity would cost."""

from collections.abc import Iterator, Sequence
from functools import partial

from welfair._parity.metrics import PARITIES
from welfair._parity.tally import Name
from welfair._present.elements import (
    AlphaExplorer,
    Bullets,
    Column,
    Element,
    Heading,
    OnPage,
    Paragraph,
    Section,
    Table,
)
from welfair._present.formats import UNDEFINED, amount, count, decimal, group_name, name, percent, series
from welfair._present.sentences import phrases
from welfair._results.audit import AuditResult, AuditTable
from welfair._welfare.assessment.factors import Factors
from welfair._welfare.assessment.loss import WelfareSummary
from welfair._welfare.assessment.sensitivity import Sensitivity, Variation

_FACTORS = (
    "Multiply one group's baselines by its factor, and that rate becomes its fair rate. The nearer a factor is to "
    "1, the smaller the error in the baselines that would be enough."
)


def sections(audit: AuditResult, findings: Sequence[Sequence[str]]) -> Iterator[Section]:
    """`findings` are those of each table that the top left out."""
    welfare = audit.welfare
    if not welfare:
        return
    meaning = (
        "Parity counts who was selected. Welfare asks what that did for them. A group's fair rate is how often it "
        f"would be selected if the same {count(welfare.places)} places went where they add most welfare, which "
        "depends on the priority given to the worse off."
    )
    elements: list[Element] = [
        OnPage([Paragraph(meaning)]),
        _welfare_table(welfare),
        Paragraph(f"Welfare is {welfare.measure}.", quiet=True),
    ]
    for at, table in enumerate(audit.tables):
        if table.groups:
            elements += _of_table(table, at, findings[at])
    yield Section("Where the places would do most good", elements, "welfare", "Welfare")


def _of_table(table: AuditTable, position: int, findings: Sequence[str]) -> Iterator[Element]:
    heading = Heading(f"Fair rates by {' and '.join(table.by)}")
    if len(table.groups) < 2:
        yield OnPage([heading, AlphaExplorer(position)])
        return
    yield heading
    if findings:
        yield Bullets(findings)
    yield OnPage([AlphaExplorer(position)])
    if table.parity_cost or table.parity_alpha:
        yield from (OnPage([Heading("What each parity would cost", minor=True)]), cost_table(table))
        notes = list(_cost_notes(table))
        if notes:
            yield Bullets(notes)
    if table.sensitivity:
        yield OnPage(
            [Heading("How much rests on the utilities", minor=True), _variation_table(table.sensitivity)]
        )
        yield from _factors(table.by, table.sensitivity.baseline_factors)


def _welfare_table(welfare: WelfareSummary) -> Table:
    precisely = partial(amount, digits=7)
    columns: list[Column[WelfareSummary]] = [
        Column("Welfare", lambda row: row.function),
        Column("Nobody", lambda row: row.nobody, precisely),
        Column("Lottery", lambda row: row.lottery, precisely),
        Column("Actual", lambda row: row.actual, precisely),
        Column("Optimal", lambda row: row.optimal, precisely),
        Column("Achieved", lambda row: row.achieved, percent),
    ]
    return Table.of([welfare], columns)


def cost_table(table: AuditTable) -> Table:
    """With two groups it also says which gains; with more, the notes under it do."""
    costs, alphas = table.parity_cost or {}, table.parity_alpha or {}

    def who_gains(parity: str) -> str:
        if parity not in costs or not costs[parity].groups:
            return UNDEFINED
        gainers = phrases.affected(table.by, costs[parity], "gains") if costs[parity].cost else ""
        return gainers or "neither"

    words: list[Column[str]] = [
        Column("Parity", lambda parity: PARITIES[parity].title.capitalize()),
        Column("Fair at alpha", alphas.get, phrases.holds_at),
    ]
    if len(table.groups) == 2:
        words.append(Column("Who gains", who_gains))
    figures: list[Column[str]] = [
        Column(
            "Welfare cost", lambda parity: costs[parity].cost if costs else None, partial(amount, digits=3)
        ),
        Column("Achieves", lambda parity: costs[parity].achieved if costs else None, percent),
    ]
    return Table.of(costs or alphas, [*words, *figures], labels=len(words))


def _cost_notes(table: AuditTable) -> Iterator[str]:
    costs = table.parity_cost or {}
    unmet: dict[str, list[str]] = {}
    for parity, cost in costs.items():
        if cost.welfare is None:
            unmet.setdefault(str(cost.reason), []).append(PARITIES[parity].title)
    if any(cost.welfare is not None for cost in costs.values()):
        yield "Each row compares the best selection that has the parity with the optimum. Its cost is in your units."
    for reason, titles in unmet.items():
        yield f"No selection is given for {series(titles)}: {reason}."
    for parity, cost in costs.items():
        if cost.cost and len(table.groups) > 2:
            gains = phrases.affected(table.by, cost, "gains", 4) or "no group"
            loses = phrases.affected(table.by, cost, "loses", 4) or "no group"
            yield f"{PARITIES[parity].title.capitalize()} helps {gains}, and harms {loses}."
    free = next((cost.unconstrained for cost in costs.values() if cost.unconstrained), None)
    if free:
        yield f"Too small to be held to a parity: {series(name(table.by, group) for group in free)}."


def _variation_table(sensitivity: Sensitivity) -> Table:
    def groups(names: Sequence[Name]) -> str:
        return series(map(group_name, names)) or "no large group"

    def row(variation: Variation) -> list[str]:
        change = variation.change.capitalize()
        if variation.under_selected is None:
            return [change, f"not tried: {variation.reason}", ""]
        return [change, groups(variation.under_selected), "holds" if variation.holds else "changes"]

    rows = [["As assumed", groups(sensitivity.under_selected), ""], *map(row, sensitivity.variations)]
    return Table.of_words(["Utilities", "Selected below their fair rate", "The finding"], rows, labels=3)


def _factors(by: Name, factors: Sequence[Factors]) -> Iterator[Element]:
    if all(row.actual is None and row.demographic_parity is None for row in factors):
        return
    columns: list[Column[Factors]] = [
        Column("Baseline factor that would justify", lambda row: row.group, group_name),
        Column("Its actual rate", lambda row: row.actual, _factor),
        Column("The overall rate", lambda row: row.demographic_parity, _factor),
    ]
    yield from (Table.of(factors, columns), OnPage([Paragraph(_FACTORS, quiet=True)]))
    by_reason: dict[str, list[str]] = {}
    for row in factors:
        if row.reason:
            by_reason.setdefault(row.reason, []).append(name(by, row.group))
    for reason, names in by_reason.items():
        yield Paragraph(f"For {series(names)}: {reason}.", quiet=True)


def _factor(value: float | None) -> str:
    if value is None or value == 1 or decimal(value) != "1.00":
        return decimal(value)
    return f"just {'over' if value > 1 else 'under'} 1"
