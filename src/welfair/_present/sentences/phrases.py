"""Phrases that the findings, the tables and the charts share."""

from collections.abc import Mapping, Sequence

from welfair._parity.tally import Name
from welfair._present.formats import UNDEFINED, alpha, alpha_interval, name, points, series
from welfair._table.table import Utilities
from welfair._welfare.alpha.ranges import Interval, ParityAlpha
from welfair._welfare.assessment.costs import Effect, ParityCost

ALPHA = (
    "Alpha is the priority given to the worse off. At 0 only the total benefit counts; at 1 a gain counts "
    "double for someone with half as much; at 2, four times."
)
_RULES = {
    "qualified": "qualified means",
    "where": "only rows where",
    "count": "people counted by",
    "weight": "rates, places and the counts behind them are sums of",
}


def assumptions(utilities: Utilities) -> str:
    p = f", where p is {utilities.probability}" if utilities.probability else ""
    return f"Assumed: baseline = {utilities.baseline}; benefit = {utilities.benefit}{p}."


def terms(utilities: Utilities, rules: Mapping[str, str]) -> str:
    """What a selection or a sweep rests on."""
    return " ".join(
        [assumptions(utilities), *(f"{rule[0].upper()}{rule[1:]}." for rule in other_rules(rules))]
    )


def audit_rules(rules: Mapping[str, str]) -> str:
    """The rules that an audit's figures rest on."""
    others = dict(rules)
    if "selected" in rules:
        first = (
            f'Applicants are counted by "{others.pop("count")}", and the selected by "{rules["selected"]}"'
        )
    else:
        first = f'Selected means "{rules["decision"]}"'
    return "; ".join([first, *other_rules(others)]) + "."


def other_rules(rules: Mapping[str, str]) -> list[str]:
    return [f'{words} "{rules[role]}"' for role, words in _RULES.items() if role in rules]


def alpha_ranges(ranges: Sequence[Interval]) -> str:
    return series(dict.fromkeys(alpha_interval(low, high) for low, high in ranges))


def bootstrap_interval(interval: Interval | None) -> str:
    return f" (95%: {alpha_interval(*interval)})" if interval else ""


def stands_for(found: ParityAlpha, parameter: str = "alpha") -> str:
    """Completes a sentence that begins with a parity's name."""
    if found.closest is None:
        return f"is undefined: {found.reason}"
    if found.ranges:
        return f"is what {parameter} {alpha_ranges(found.ranges)} would choose{bootstrap_interval(found.interval)}"
    return (
        f"holds at no {parameter}: {found.reason}. The nearest, {parameter} "
        f"{alpha(found.closest)}{bootstrap_interval(found.interval)}, leaves a gap of {points(found.gap)} points"
    )


def holds_at(found: ParityAlpha | None) -> str:
    """The same in a few words, for a table or a chart."""
    if not found or found.closest is None:
        return UNDEFINED
    return (alpha_ranges(found.ranges) or f"none; nearest {alpha(found.closest)}") + bootstrap_interval(
        found.interval
    )


def affected(by: Name, cost: ParityCost, effect: Effect, most: int = 3) -> str:
    return series((name(by, group) for group in cost.affected(effect)), most)
