"""The findings on welfare. Each function takes a finding and its figures, and is named for the finding's code."""

from collections.abc import Mapping, Sequence

from welfair._base.words import persons
from welfair._parity.metrics import PARITIES
from welfair._parity.tally import Name
from welfair._present.formats import count, name, percent, series
from welfair._present.sentences.phrases import alpha_ranges, bootstrap_interval, stands_for
from welfair._results.findings import Finding
from welfair._welfare.alpha.implied_alpha import ImpliedAlpha
from welfair._welfare.alpha.ranges import ParityAlpha
from welfair._welfare.assessment.loss import WelfareSummary


def achieved(finding: Finding, welfare: WelfareSummary) -> str:
    text = (
        f"By {welfare.function}, the decisions achieve {percent(welfare.achieved)} of the welfare gain that "
        f"{count(welfare.places)} places allow"
    )
    if welfare.lottery_achieved is not None:
        text += f"; a lottery would achieve {percent(welfare.lottery_achieved, 0)}"
    fewer = int(welfare.fewer_places or 0)
    return f"{text}. The best choice would do as much good with {fewer:,} fewer." if fewer else f"{text}."


def achieved_undefined(finding: Finding, welfare: WelfareSummary) -> str:
    return f"By {welfare.function}, the share of the possible gain that was achieved is undefined: {welfare.reason}."


def harmed(finding: Finding, people: float, forced: float) -> str:
    unavoidable = f", and {count(forced)} must be to fill the places" if forced else ""
    return f"Of the selected, {persons(people)} can expect to be harmed by it{unavoidable}."


def under_selected(
    finding: Finding,
    rates: Mapping[Name, tuple[float, float]],
    survives: Sequence[str],
    overturned_by: Sequence[str],
    all_tried: bool,
) -> str:
    listed = series(
        f"{name(finding.by, group)} ({percent(actual)} against {percent(best)})"
        for group, (actual, best) in rates.items()
    )
    found = (
        f"Selection falls below the fair rate for {listed}"
        if rates
        else "No large group is below its fair rate"
    )
    if overturned_by:
        return f"{found}. That depends on the utilities: it changes with {series(overturned_by)}."
    if all_tried:
        return f"{found}. That survives halving or doubling the benefits, and moving the zero of the scale."
    return f"{found}. That survives {series(survives)}."


def loss(finding: Finding, nothing_lost: bool, lost_within: float | None) -> str:
    if lost_within is not None:
        return (
            f"Of the welfare lost, {percent(lost_within, 0)} comes from who was chosen within groups and "
            f"{percent(1 - lost_within, 0)} from the group totals."
        )
    return (
        "At this number of places no welfare is lost, within groups or between them." if nothing_lost else ""
    )


def implied_alpha(
    finding: Finding, implied: ImpliedAlpha, nothing_lost: bool, lost_within: float | None
) -> str:
    """It describes totals only, so the loss within groups always stands beside it."""
    where = f"alpha {alpha_ranges(implied.ranges)}{bootstrap_interval(implied.interval)}"
    if implied.explained:
        text = f"The group totals match the fair selection at {where}"
        if implied.places_off:
            text += f", to within {count(implied.places_off)} places"
        if implied.through_ties:
            text += ", if the people tied at the cut-off need not share the last places evenly"
    else:
        text = (
            f"No alpha explains the group totals: they lean towards {name(finding.by, implied.favoured or ())} and "
            f"against {name(finding.by, implied.disfavoured or ())}. The nearest, {where}, is "
            f"{count(implied.places_off)} places off"
        )
    return f"{text}. {loss(finding, nothing_lost, lost_within)}".strip()


def parity_alpha(finding: Finding, parity: str, found: ParityAlpha) -> str:
    return f"{PARITIES[parity].title.capitalize()} {stands_for(found)}."


def levels_down(finding: Finding, parity: str, losers: Sequence[Name]) -> str:
    listed = series((name(finding.by, group) for group in losers), 3)
    return f"{PARITIES[parity].title.capitalize()} is met only by making {listed} worse off, for no group's gain."
