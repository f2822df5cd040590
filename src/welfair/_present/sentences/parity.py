"""What the parity audit found, in sentences for someone who has never heard of the metrics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from welfair._base.errors import persons
from welfair._parity.intervals import LEVEL
from welfair._parity.metrics import PARITIES, RATES
from welfair._parity.table import FOUR_FIFTHS
from welfair._present.formats import count, decimal, name, p_value, percent, points, ratio, series

if TYPE_CHECKING:
    from welfair._parity.gaps import Parity
    from welfair._parity.table import Estimate, GroupRates
    from welfair._results.audit import Audit, AuditTable

MEANINGS = {
    "selection_rate": "the share of the group who were selected",
    "true_positive_rate": "the share of the qualified who were selected",
    "false_positive_rate": "the share of the unqualified who were selected",
    "precision": "the share of the selected who were qualified",
}
_LEADS = {
    "true_positive_rate": "of the qualified, {low} were selected in {lowest} and {high} in {highest}",
    "false_positive_rate": "of the unqualified, {low} were selected in {lowest} and {high} in {highest}",
    "precision": "of the selected, {low} were qualified in {lowest} and {high} in {highest}",
}


def rules(audit: Audit) -> str:
    """The rules that the figures rest on."""
    stated = dict(audit.rules)
    if "selected" in stated:
        parts = [
            f'Applicants are counted by "{stated.pop("count")}", and the selected by "{stated["selected"]}"'
        ]
    else:
        parts = [f'Selected means "{stated["decision"]}"']
    return "; ".join([*parts, *other_rules(stated)]) + "."


def other_rules(stated: dict[str, str]) -> list[str]:
    forms = {
        "qualified": "qualified means",
        "where": "only rows where",
        "count": "people counted by",
        "weight": "rates, places and the counts behind them are sums of",
    }
    return [f'{words} "{stated[role]}"' for role, words in forms.items() if role in stated]


def leading(parity: Parity) -> Parity:
    """The gap among the large groups, unless too few are large."""
    large = parity.large_groups
    return large if large and large.verdict != "undefined" else parity


def quoted(parity: Parity) -> Parity:
    """The two groups for a sentence to name: those of the leading gap, unless another pair shows it better."""
    return leading(parity).clearest or leading(parity)


def only_large(table: AuditTable, parity: Parity) -> bool:
    """Whether the leading gap leaves some small groups out."""
    return leading(parity) is not parity and any(row.small for row in table.groups)


def parity_findings(table: AuditTable) -> list[str]:
    return [*_selection(table), *_small_groups(table), *_errors(table), *pooling(table)]


def fraction(rate: Estimate) -> str:
    return f"{percent(rate.value)} ({count(rate.numerator)} of {count(rate.denominator)})"


def _row(table: AuditTable, group: Sequence[str] | None) -> GroupRates:
    return next(row for row in table.groups if row.group == group)


def _judged(gap: Parity, table: AuditTable) -> str:
    if gap.verdict == "gap":  # the test is over all the groups, not only the two that are quoted
        return (
            f"chance does not explain the {'gap' if len(table.groups) == 2 else 'differences among groups'}"
        )
    assert gap.difference_interval
    most = points(gap.difference_interval.high)
    return f"chance could explain the gap, but a true one of up to {most} points is possible"


def _selection(table: AuditTable) -> Iterator[str]:
    gap = quoted(parity := table.parity["demographic_parity"])
    if gap.verdict == "undefined":
        only = [row for row in table.groups if row.people]
        rate = (
            f"{name(table.by, only[0].group)} was selected at {fraction(only[0].selection_rate)}. "
            if only
            else ""
        )
        yield f"{rate}With {'one group' if only else 'no group to show'}, there is nothing to compare."
        return
    low, high = _row(table, gap.lowest), _row(table, gap.highest)
    among = only_large(table, parity)
    if gap.verdict == "equal":
        yield f"Every {'large ' * among}group was selected at the same rate, {percent(low.selection_rate.value)}."
        return
    below = " That is below four-fifths." if gap.ratio is not None and gap.ratio < FOUR_FIFTHS else ""
    yield (
        f"The {name(table.by, low.group)} group was selected at {fraction(low.selection_rate)}, {ratio(gap.ratio)} "
        f"times the rate for {name(table.by, high.group)}, {fraction(high.selection_rate)}.{below} "
        f"{_judged(gap, table).capitalize()}."
    )
    reference = _row(table, table.reference)
    if reference is not low and (reference.selection_rate.value or 0) < (high.selection_rate.value or 0):
        yield (
            f"Against the reference, {name(table.by, reference.group)} at {fraction(reference.selection_rate)}, "
            f"the ratio for {name(table.by, low.group)} is {ratio(low.impact_ratio.value)}."
        )
    others = [
        row for row in table.groups if row.below_four_fifths and not (row.small and among) and row is not low
    ]
    if others:
        listed = series(f"{name(table.by, row.group)} ({ratio(row.impact_ratio.value)})" for row in others)
        yield f"Also below four-fifths of the rate for {name(table.by, table.reference or ())}: {listed}."


def _small_groups(table: AuditTable) -> Iterator[str]:
    small = [row for row in table.groups if row.small and row.people and row.group != table.reference]
    if not small or leading(gap := table.parity["demographic_parity"]) is gap:
        return

    def hidden(row: GroupRates) -> float:
        gap = row.against_reference["selection_rate"].difference
        return max(abs(gap.low or 0), abs(gap.high or 0))

    shown = [row for row in small if (row.against_reference["selection_rate"].adjusted_p_value or 0) <= LEVEL]
    reference = name(table.by, table.reference or ())
    if unsure := [row for row in small if row not in shown]:
        widest = max(unsure, key=hidden)
        sizes = series(f"{name(table.by, row.group)} ({persons(row.people)})" for row in unsure)
        yield (
            f"Too small to judge: {sizes}. Against {reference}, the data could hide a gap of "
            f"{points(hidden(widest))} points{f' for {name(table.by, widest.group)}' * (len(unsure) > 1)}."
        )
    if shown:
        listed = series(f"{name(table.by, row.group)} at {fraction(row.selection_rate)}" for row in shown)
        yield f"Small, but further from {reference} than chance explains: {listed}."


def _errors(table: AuditTable) -> Iterator[str]:
    undefined: dict[str, list[str]] = {}
    for key, parity in list(table.parity.items())[1:]:
        gap, title = quoted(parity), PARITIES[key].title
        if gap.verdict == "undefined":
            undefined.setdefault(str(gap.reason), []).append(title)
        elif gap.verdict == "equal":
            large = "large " * only_large(table, parity)
            yield f"{title.capitalize()}: the {large}groups' rates are the same in this data."
        elif key == "equalized_odds" and gap.rate == "true_positive_rate":
            yield f"{title.capitalize()}: its larger gap is that one; {_judged(gap, table)}."
        else:
            low, high = (getattr(_row(table, group), str(gap.rate)) for group in (gap.lowest, gap.highest))
            lead = _LEADS[str(gap.rate)].format(
                low=fraction(low),
                high=fraction(high),
                lowest=name(table.by, gap.lowest or ()),
                highest=name(table.by, gap.highest or ()),
            )
            yield f"{title.capitalize()}: {lead}; {_judged(gap, table)}."
    if len(table.groups) > 1:
        yield from (
            f"{series(titles).capitalize()}: undefined, since {why}." for why, titles in undefined.items()
        )
    lacking: dict[str, list[str]] = {}
    for parity in table.parity.values():
        for lack in parity.left_out or () if parity.verdict != "undefined" else ():
            lacking.setdefault(lack.rate, []).append(name(table.by, lack.group))
    for rate, groups in lacking.items():
        yield f"Left out of the {RATES[rate].title}, for lack of one: {series(dict.fromkeys(groups))}."


def pooling(table: AuditTable) -> Iterator[str]:
    if not (within := table.within):
        return
    if within.p_value is None:
        yield f"Nothing can be compared within {within.by}: {within.reason}."
        return
    outcome = (
        "a gap remains that chance does not explain" if within.p_value <= LEVEL else "no common gap is shown"
    )
    yield f"After allowing for {within.by}, {outcome} (Cochran-Mantel-Haenszel, p {p_value(within.p_value)})."
    if within.gaps_in and within.p_value > LEVEL:
        ahead = {
            each.stratum: f" (in favour of {name(table.by, gap.highest or ())})"
            for each in within.strata
            if (gap := quoted(each.parity["demographic_parity"])).verdict == "gap"
        }
        listed = series(
            f"{within.by} {label or '(unknown)'}{ahead.get(label, '')}" for label in within.gaps_in
        )
        yield f"Warning: that hides a gap within {listed}. Gaps in opposite directions cancel when pooled."
    effects = {
        "reverses": "reverses the gap",
        "creates": "creates a gap that is not shown within them",
        "hides": "hides a gap that is there within them",
    }
    reference = name(table.by, table.reference or ())
    for pair in [pair for pair in within.pairs if pair.pooling][:5]:
        yield (
            f"Warning: pooling the strata {effects[str(pair.pooling)]}. Within {within.by}, the odds of selection "
            f"for {name(table.by, pair.group)} are {decimal(pair.odds_ratio.value)} times those for {reference}, "
            f"and higher in {pair.leads_in} of {pair.strata}."
        )


def informative(table: AuditTable) -> str | None:
    """The paper's advice on which metric to read, if its assumption holds here."""
    found = table.informative
    if not found or found.rho is None or found.ordering is None:
        return None
    rho = f"{decimal(found.rho)} people were selected for each one qualified (rho)"
    order = f"{decimal(found.ordering)} on a scale where 1 is always and 0 is chance"
    if not found.assumption_holds:
        return (
            f"{rho}. The qualified do not reliably come first ({order}), so no metric can be set aside on "
            "that ground."
        )
    idle = series(PARITIES[key].title for key in found.uninformative)
    return f"{rho}, and the qualified nearly always come first ({order}). So {idle} can say little here."
