"""The findings on parity and strata, in sentences for someone who has never heard of the metrics.

Each function takes a finding and its figures, and is named for the finding's code.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from welfair._base.words import persons
from welfair._parity import metrics
from welfair._parity.comparisons import Estimate
from welfair._parity.metrics import PARITIES
from welfair._parity.strata import StratifiedPair
from welfair._parity.tally import Name
from welfair._present.formats import decimal, fraction, name, percent, points, series
from welfair._present.formats import p_value as shown_p
from welfair._present.formats import ratio as shown_ratio
from welfair._results.findings import Evidence, Finding

_LONGEST_HEADLINE = 110  # characters
_IN_STRATA = {
    "own_gaps": " overall, but there are gaps within {}",
    "no_common_gap": ", but no common gap is shown after allowing for {}",
    "common_gap": ", but one is shown after allowing for {}",
    "reverses": ", but a gap reverses on allowing for {}",
}
_POOLING = {
    "reverses": "reverses the gap",
    "creates": "creates a gap that is not shown within them",
    "hides": "hides a gap that is there within them",
}


def _group(finding: Finding) -> str:
    return name(finding.by, finding.group)


def _reference(finding: Finding) -> str:
    return name(finding.by, finding.reference)


def _title(parity: str) -> str:
    return PARITIES[parity].title.capitalize()


def _judged(evidence: Evidence) -> str:
    if evidence.verdict != "gap":
        return f"chance could explain the gap, but a true one of up to {points(evidence.widest)} points is possible"
    # The test is over all the groups, not only the two that are quoted.
    return f"chance does not explain the {'gap' if evidence.groups == 2 else 'differences among groups'}"


def headline_undefined(finding: Finding) -> str:
    return f"No two groups can be compared by {' and '.join(finding.by)}"


def headline(
    finding: Finding,
    evidence: Evidence,
    large_only: bool,
    strata: str | None,
    in_strata: str | None,
    **_: Any,
) -> str:
    by = " and ".join(finding.by)
    text = f"The {_group(finding)} group was selected less often than the {_reference(finding)} group"
    if evidence.verdict != "gap":
        text = f"No gap in selection is shown by {by}{' among the large groups' if large_only else ''}"
    elif len(text) > _LONGEST_HEADLINE:
        text = f"Selection rates differ by {by}"
    return text + _IN_STRATA[in_strata].format(strata) if in_strata else text


def no_group(finding: Finding) -> str:
    return "With no group to show, there is nothing to compare."


def one_group(finding: Finding, rate: Estimate) -> str:
    return f"{_group(finding)} was selected at {fraction(rate)}. With one group, there is nothing to compare."


def same_selection(finding: Finding, rate: Estimate, large_only: bool) -> str:
    return f"Every {'large group' if large_only else 'group'} was selected at the same rate, {percent(rate.value)}."


def selection_gap(
    finding: Finding,
    rate: Estimate,
    reference_rate: Estimate,
    ratio: float,
    below_four_fifths: bool,
    evidence: Evidence,
) -> str:
    below = " That is below four-fifths." if below_four_fifths else ""
    return (
        f"The {_group(finding)} group was selected at {fraction(rate)}, {shown_ratio(ratio)} times the rate for "
        f"{_reference(finding)}, {fraction(reference_rate)}.{below} {_judged(evidence).capitalize()}."
    )


def against_reference(finding: Finding, reference_rate: Estimate, ratio: float | None) -> str:
    return (
        f"Against the reference, {_reference(finding)} at {fraction(reference_rate)}, the ratio for "
        f"{_group(finding)} is {shown_ratio(ratio)}."
    )


def also_below_four_fifths(finding: Finding, ratios: Mapping[Name, float]) -> str:
    listed = series(f"{name(finding.by, group)} ({shown_ratio(ratio)})" for group, ratio in ratios.items())
    return f"Also below four-fifths of the rate for {_reference(finding)}: {listed}."


def too_small(finding: Finding, sizes: Mapping[Name, float], could_hide: float) -> str:
    listed = series(f"{name(finding.by, group)} ({persons(people)})" for group, people in sizes.items())
    whose = f" for {_group(finding)}" if len(sizes) > 1 else ""
    return (
        f"Too small to judge: {listed}. Against {_reference(finding)}, the data could hide a gap of "
        f"{points(could_hide)} points{whose}."
    )


def small_group_gap(finding: Finding, rates: Mapping[Name, Estimate]) -> str:
    listed = series(f"{name(finding.by, group)} at {fraction(rate)}" for group, rate in rates.items())
    return f"Small, but further from {_reference(finding)} than chance explains: {listed}."


def same_rates(finding: Finding, parity: str, large_only: bool) -> str:
    return f"{_title(parity)}: the {'large groups' if large_only else 'groups'}' rates are the same in this data."


def parity_gap(
    finding: Finding,
    parity: str,
    metric: str,
    rate: Estimate,
    reference_rate: Estimate,
    evidence: Evidence,
    **_: Any,
) -> str:
    measured = metrics.compared()[metric]
    return (
        f"{_title(parity)}: of {measured.among}, {fraction(rate)} {measured.outcome} in {_group(finding)} and "
        f"{fraction(reference_rate)} in {_reference(finding)}; {_judged(evidence)}."
    )


def same_gap_again(finding: Finding, parity: str, evidence: Evidence, **_: Any) -> str:
    return f"{_title(parity)}: its larger gap is that one; {_judged(evidence)}."


def parities_undefined(finding: Finding, parities: Sequence[str], reason: str) -> str:
    return f"{series(PARITIES[parity].title for parity in parities).capitalize()}: undefined, since {reason}."


def left_out(finding: Finding, metric: str, groups: Sequence[Name]) -> str:
    listed = series(name(finding.by, group) for group in groups)
    return f"Left out of the {metrics.compared()[metric].title}, for lack of one: {listed}."


def strata_undefined(finding: Finding, strata: str, reason: str) -> str:
    return f"Nothing can be compared within {strata}: {reason}."


def common_gap(finding: Finding, strata: str, shown: bool, p_value: float) -> str:
    outcome = "a gap remains that chance does not explain" if shown else "no common gap is shown"
    return f"After allowing for {strata}, {outcome} (Cochran-Mantel-Haenszel, p {shown_p(p_value)})."


def gaps_cancel(finding: Finding, strata: str, favoured: Mapping[str | None, Name | None]) -> str:
    def stratum(label: str | None, ahead: Name | None) -> str:
        return f"{strata} {label or '(unknown)'}" + (
            f" (in favour of {name(finding.by, ahead)})" if ahead else ""
        )

    listed = series(stratum(label, ahead) for label, ahead in favoured.items())
    return f"Warning: that hides a gap within {listed}. Gaps in opposite directions cancel when pooled."


def pooling_misleads(finding: Finding, strata: str, pair: StratifiedPair) -> str:
    return (
        f"Warning: pooling the strata {_POOLING[str(pair.pooling)]}. Within {strata}, the odds of selection for "
        f"{_group(finding)} are {decimal(pair.odds_ratio.value)} times those for {_reference(finding)}, and higher in "
        f"{pair.leads_in} of {pair.strata}."
    )
