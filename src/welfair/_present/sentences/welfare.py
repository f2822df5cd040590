"""What the welfare analysis found, in words and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from welfair._base.errors import persons
from welfair._parity.metrics import PARITIES
from welfair._present.elements import Table
from welfair._present.formats import (
    UNDEFINED,
    alpha,
    amount,
    count,
    decimal,
    name,
    percent,
    points,
    series,
    stretch,
)

if TYPE_CHECKING:
    from welfair._parity.tally import Name
    from welfair._results.audit import AuditTable
    from welfair._table.utilities import Utilities
    from welfair._welfare.alpha.ranges import ParityAlpha, Stretch
    from welfair._welfare.assessment.costs import ParityCost
    from welfair._welfare.assessment.loss import WelfareSummary

ALPHA = (
    "Alpha is the priority given to the worse off. At 0 only the total benefit counts; at 1 a gain counts "
    "double for someone with half as much; at 2, four times."
)
WITHOUT_UTILITIES = "With --benefit and --baseline, welfair adds what each parity is worth in welfare."


def assumptions(utilities: Utilities) -> str:
    p = f", where p is {utilities.probability}" if utilities.probability else ""
    return f"Assumed: baseline = {utilities.baseline}; benefit = {utilities.benefit}{p}."


def welfare_findings(welfare: WelfareSummary) -> Iterator[str]:
    if welfare.achieved is None:
        yield f"By {welfare.function}, the share of the possible gain that was achieved is undefined: {welfare.reason}."
    else:
        lottery = (
            ""
            if welfare.lottery_achieved is None
            else f"; a lottery would achieve {percent(welfare.lottery_achieved, 0)}"
        )
        fewer = int(welfare.fewer_places or 0)
        same = f" The best choice would do as much good with {fewer:,} fewer." if fewer else ""
        yield (
            f"By {welfare.function}, the decisions achieve {percent(welfare.achieved)} of the welfare gain that "
            f"{count(welfare.places)} places allow{lottery}.{same}"
        )
    if welfare.harmed or welfare.harmed_at_optimum:
        forced = (
            f", and {count(welfare.harmed_at_optimum)} must be to fill the places"
            if welfare.harmed_at_optimum
            else ""
        )
        yield f"Of the selected, {persons(welfare.harmed)} can expect to be harmed by it{forced}."


def table_findings(table: AuditTable, welfare: WelfareSummary) -> Iterator[str]:
    if len(table.groups) < 2:
        return
    yield from _fair_rates(table)
    yield from _implied(table, welfare)
    if table.parity_alpha:
        yield f"Demographic parity {stands_for(table.parity_alpha['demographic_parity'])}."
    for key, cost in (table.parity_cost or {}).items():
        if cost.levels_down:
            losers = effects(table.by, cost, "loses")
            yield f"{PARITIES[key].title.capitalize()} is met only by making {losers} worse off, for no group's gain."


def _fair_rates(table: AuditTable) -> Iterator[str]:
    if not (sensitivity := table.sensitivity):
        return
    rows = [row for row in table.groups if row.group in sensitivity.under_selected]
    rows.sort(key=lambda row: row.selected - row.people * (row.fair_rate or 0))
    listed = series(
        f"{name(table.by, row.group)} ({percent(row.selection_rate.value)} against {percent(row.fair_rate)})"
        for row in rows
    )
    finding = (
        f"Selection falls below the fair rate for {listed}"
        if rows
        else "No large group is below its fair rate"
    )
    tried = [each for each in sensitivity.variations if each.holds is not None]
    if failing := [each.change for each in tried if not each.holds]:
        yield f"{finding}. That depends on the utilities: it changes with {series(failing)}."
    elif len(tried) == len(sensitivity.variations):
        yield f"{finding}. That survives halving or doubling the benefits, and moving the zero of the scale."
    else:
        yield f"{finding}. That survives {series(each.change for each in tried)}."


def _implied(table: AuditTable, welfare: WelfareSummary) -> Iterator[str]:
    split = ""
    if table.loss and table.loss.within_groups is not None and welfare.lost > 0:
        share = table.loss.within_groups / welfare.lost
        split = (
            f"Of the welfare lost, {percent(share, 0)} comes from who was chosen within groups and "
            f"{percent(1 - share, 0)} from the group totals."
        )
    elif not welfare.lost:
        split = "At this number of places no welfare is lost, within groups or between them."
    if not (implied := table.implied_alpha):
        yield from filter(None, [split])
        return
    where = f"alpha {stretches(implied.ranges)}{_interval(implied.interval)}"
    if implied.explained:
        off = f", to within {count(implied.places_off)} places" if implied.places_off else ""
        ties = (
            ", if the people tied at the cut-off need not share the last places evenly" * implied.through_ties
        )
        yield f"The group totals match the fair selection at {where}{off}{ties}. {split}".strip()
    else:
        favoured, disfavoured = (
            name(table.by, group or ()) for group in (implied.favoured, implied.disfavoured)
        )
        yield (
            f"No alpha explains the group totals: they lean towards {favoured} and against {disfavoured}. "
            f"The nearest, {where}, is {count(implied.places_off)} places off. {split}"
        ).strip()


def stretches(ranges: tuple[Stretch, ...]) -> str:
    return series(dict.fromkeys(stretch(low, high) for low, high in ranges))


def stands_for(found: ParityAlpha, parameter: str = "alpha") -> str:
    """Completes a sentence that begins with a parity's name."""
    if found.closest is None:
        return f"is undefined: {found.reason}"
    if found.ranges:
        return f"is what {parameter} {stretches(found.ranges)} would choose{_interval(found.interval)}"
    return (
        f"holds at no {parameter}: {found.reason}. The nearest, {parameter} "
        f"{alpha(found.closest)}{_interval(found.interval)}, leaves a gap of {points(found.gap)} points"
    )


def _interval(interval: Stretch | None) -> str:
    return f" (95%: {stretch(*interval)})" if interval else ""


def effects(by: Name, cost: ParityCost, effect: str, most: int = 3) -> str:
    """The groups that gain, or that lose, starting with the one whose places change most."""
    rows = [row for row in cost.groups or () if row.effect == effect]
    return series(
        (name(by, row.group) for row in sorted(rows, key=lambda row: -abs(row.places_gained))), most
    )


def welfare_table(welfare: WelfareSummary) -> Table:
    figures = (welfare.nobody, welfare.lottery, welfare.actual, welfare.optimal)
    return Table(
        ["Welfare", "Nobody", "Lottery", "Actual", "Optimal", "Achieved"],
        [[welfare.function, *(amount(value, 7) for value in figures), percent(welfare.achieved)]],
    )


def alpha_cell(found: ParityAlpha | None) -> str:
    if not found or found.closest is None:
        return UNDEFINED
    nearest = f"none; nearest {alpha(found.closest)}"
    return (stretches(found.ranges) or nearest) + _interval(found.interval)


def cost_table(table: AuditTable) -> Table:
    """With two groups it also says which gains; with more, `cost_notes` does."""
    costs: Mapping[str, ParityCost] = table.parity_cost or {}
    alphas, pair = table.parity_alpha or {}, len(table.groups) == 2

    def row(key: str) -> list[str]:
        cost = costs.get(key)
        gains = (
            (cost.cost and effects(table.by, cost, "gains")) or "neither"
            if cost and cost.groups
            else UNDEFINED
        )
        figures = [amount(cost.cost, 3), percent(cost.achieved)] if cost else [UNDEFINED] * 2
        return [PARITIES[key].title.capitalize(), alpha_cell(alphas.get(key)), *[gains] * pair, *figures]

    header = ["Parity", "Fair at alpha", *["Who gains"] * pair, "Welfare cost", "Achieves"]
    return Table(header, [row(key) for key in costs or alphas], labels=2 + pair)


def cost_notes(table: AuditTable) -> Iterator[str]:
    costs = table.parity_cost or {}
    unmet: dict[str, list[str]] = {}
    for key, cost in costs.items():
        if cost.welfare is None:
            unmet.setdefault(str(cost.reason), []).append(PARITIES[key].title)
    if len(unmet) < len(costs):
        yield "Each row compares the best selection that has the parity with the optimum. Its cost is in your units."
    yield from (f"No selection is given for {series(titles)}: {reason}." for reason, titles in unmet.items())
    for key, cost in costs.items():
        if cost.cost and len(table.groups) > 2:
            gains, loses = (effects(table.by, cost, effect, 4) or "no group" for effect in ("gains", "loses"))
            yield f"{PARITIES[key].title.capitalize()} helps {gains}, and harms {loses}."
    if free := next((cost.unconstrained for cost in costs.values() if cost.unconstrained), None):
        yield f"Too small to be held to a parity: {series(name(table.by, group) for group in free)}."


def factor_notes(table: AuditTable) -> list[str]:
    """Why a factor is missing, or may overshoot."""
    groups: dict[str, list[str]] = {}
    for row in table.sensitivity.baseline_factors if table.sensitivity else ():
        if row.reason:
            groups.setdefault(row.reason, []).append(name(table.by, row.group))
    return [f"For {series(names)}: {reason}." for reason, names in groups.items()]


def factor_table(table: AuditTable) -> Table | None:
    factors = table.sensitivity.baseline_factors if table.sensitivity else ()
    if all(row.actual is None is row.demographic_parity for row in factors):
        return None
    return Table(
        ["Baseline factor that would justify", "Its actual rate", "The overall rate"],
        [[" / ".join(row.group), _factor(row.actual), _factor(row.demographic_parity)] for row in factors],
    )


def _factor(value: float | None) -> str:
    if value is None or value == 1 or decimal(value) != "1.00":
        return decimal(value)
    return f"just {'over' if value > 1 else 'under'} 1"
