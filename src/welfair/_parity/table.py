"""One table of an audit: each group's rates, and each group against the reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity import intervals, significance
from welfair._parity.gaps import Parity, parities
from welfair._parity.metrics import COMPARED
from welfair._parity.samples import Samples, defined, difference, ratio, whole
from welfair._parity.tally import MISSING, Groups, Name

FOUR_FIFTHS = 0.8 * (1 - 1e-12)  # less the rounding in sums of weights
METHODS = {
    "rate_interval": "Wilson score, 95%",
    "difference_interval": "Newcombe hybrid score, 95%",
    "ratio_interval": "Koopman score, 95%",
    "parity_test": "chi-square over all groups at 5%; exact or by seeded draws where counts are small",
    "pair_test": "Fisher's exact test where counts are small, otherwise the pooled z; Bonferroni over all pairs",
}


@dataclass(frozen=True)
class Estimate:
    """A rate with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    numerator: float
    denominator: float
    reason: str | None = None
    bounds: tuple[float, float] | None = None  # what it could be, whatever the missing labels are


@dataclass(frozen=True)
class Contrast:
    """A difference or a ratio of two rates with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
    bounds: tuple[float, float] | None = None  # what it could be, whatever the unknown people's groups are


@dataclass(frozen=True)
class Comparison:
    difference: Contrast
    ratio: Contrast
    p_value: float | None
    adjusted_p_value: float | None
    test: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class GroupRates:
    group: Name
    people: float  # who have a decision
    selected: float
    undecided: float
    small: bool
    selection_rate: Estimate
    impact_ratio: Contrast
    below_four_fifths: bool | None
    z: float | None
    beyond_two_standard_deviations: bool | None
    shortfall: float  # the places that the group lacks against the overall rate
    against_reference: Mapping[str, Comparison]
    unlabelled: float | None = None
    true_positive_rate: Estimate | None = None
    false_positive_rate: Estimate | None = None
    precision: Estimate | None = None
    false_negative_rate: Estimate | None = None
    negative_predictive_value: Estimate | None = None
    accuracy: Estimate | None = None
    base_rate: Estimate | None = None
    fair_rate: float | None = None
    reason: str | None = None  # for any figure against the reference that is undefined


@dataclass(frozen=True)
class ParityTable:
    by: Name
    unknown: float
    reference: Name | None
    groups: tuple[GroupRates, ...]
    parity: Mapping[str, Parity]


@dataclass(frozen=True)
class Standards:
    """The user's choices about how groups are compared."""

    min_group: int
    references: Mapping[str, str]  # from a grouping's name to a label
    seed: int

    def reference(self, groups: Groups, selected: Floats | None = None) -> int:
        """The highest selection rate among the named groups, or else among the large ones, or else all."""
        if not len(groups):
            return 0
        named = [
            sum(self.references.get(by) == part for by, part in zip(groups.by, name)) for name in groups.names
        ]
        counts = groups.weights
        rate = (counts.selected if selected is None else selected) / np.where(
            counts.people > 0, counts.people, np.inf
        )
        keys: list[Any] = [-np.arange(len(groups)), counts.people, rate, groups.large(self.min_group), named]
        return int(np.lexsort([*keys, counts.people > 0])[-1])


def parity_table(groups: Groups, standards: Standards) -> ParityTable:
    samples = Samples.of(groups)
    large = groups.large(standards.min_group)
    unknown = whole(groups.sums[-1, 0].sum())
    gaps = parities(samples, large, standards.seed)
    if not len(groups):
        return ParityTable(groups.by, unknown, None, (), gaps)
    reference = standards.reference(groups)
    return ParityTable(groups.by, unknown, groups.names[reference], _rows(samples, large, reference), gaps)


def below_four_fifths(
    selected: float, people: float, reference_selected: float, reference_people: float
) -> bool:
    """Strictly below, in exact arithmetic; sums of fractional weights are allowed their rounding."""
    values = selected, people, reference_selected, reference_people
    if all(value == int(value) for value in values):
        return 5 * int(selected) * int(reference_people) < 4 * int(people) * int(reference_selected)
    return selected * reference_people < FOUR_FIFTHS * people * reference_selected


def _rows(samples: Samples, large: Bools, reference: int) -> tuple[GroupRates, ...]:
    groups, heads = samples.groups, samples.groups.heads
    unlabelled = heads.selected_unlabelled + heads.rejected_unlabelled
    estimates = _estimates(samples, unlabelled > 0)
    comparisons = _comparisons(samples, reference)
    (top, *_), (bottom, *_), (x, *_), (n, *_) = samples.top, samples.bottom, samples.x, samples.n
    z = significance.pooled_z(x, n, x[reference], n[reference])
    shortfall = np.maximum(bottom * top.sum() / (bottom.sum() or 1) - top, 0)
    columns = np.array(
        [heads.people, heads.selected, groups.sums[:-1, 0, MISSING].sum(axis=-1), unlabelled, z]
    )
    rows = []
    for at, (people, selected, undecided, no_label, deviations) in enumerate(columns.T.tolist()):
        impact = comparisons[0][at].ratio
        rows.append(
            GroupRates(
                group=groups.names[at],
                people=whole(people),
                selected=whole(selected),
                undecided=whole(undecided),
                small=not large[at],
                impact_ratio=impact,
                below_four_fifths=None
                if impact.value is None
                else bool(below_four_fifths(top[at], bottom[at], top[reference], bottom[reference])),
                z=defined(deviations),
                beyond_two_standard_deviations=abs(deviations) >= 2 if people else None,
                shortfall=float(shortfall[at]),
                reason=impact.reason,
                against_reference={rate: row[at] for rate, row in zip(COMPARED, comparisons)},
                unlabelled=whole(no_label) if groups.labelled else None,
                **{rate: row[at] for rate, row in zip(samples.rates, estimates)},  # type: ignore[arg-type]
            )
        )
    return tuple(rows)


def _estimates(samples: Samples, unlabelled: Bools) -> list[list[Estimate]]:
    missing = samples.groups.labelled and unlabelled.any()
    bounds = samples.bounds() if missing else (samples.value, samples.value)
    columns = [samples.value, *intervals.wilson(samples.x, samples.n), samples.top, samples.bottom, *bounds]

    def estimate(rate: str, at: int, figures: list[float]) -> Estimate:
        value, low, high, top, bottom, least, most = figures
        could_be = (
            (least, most) if missing and unlabelled[at] and rate != COMPARED[0] and least == least else None
        )
        if value != value:
            return Estimate(None, None, None, whole(top), whole(bottom), samples.reason(rate, at), could_be)
        return Estimate(value, low, high, whole(top), whole(bottom), None, could_be)

    return [
        [estimate(rate, at, figures) for at, figures in enumerate(row)]
        for rate, row in zip(samples.rates, np.stack(columns, axis=-1).tolist())
    ]


def _comparisons(samples: Samples, reference: int) -> list[list[Comparison]]:
    def against(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        first, second = first[: len(COMPARED)], second[: len(COMPARED)]
        return first, second, first[:, [reference]], second[:, [reference]]

    sample, exact = against(samples.x, samples.n), against(samples.top, samples.bottom)
    p, fisher = significance.two_groups(*sample)
    compared = (~np.isnan(sample[1])).sum(axis=1, keepdims=True)
    adjusted = np.minimum(p * np.maximum(compared * (compared - 1) / 2, 1), 1)
    columns = [difference(*exact), *intervals.newcombe(*sample), ratio(*exact), *intervals.koopman(*sample)]
    could_be = _impact_bounds(samples, reference)

    def comparison(rate: str, at: int, figures: list[float]) -> Comparison:
        apart, least, most, times, low, high, p, adjusted, is_fisher = figures
        if p != p:
            lacks = np.isnan(samples.value[samples.rates.index(rate), at])
            reason = (
                samples.reason(rate, at)
                if lacks
                else f"in the reference group, {samples.reason(rate, reference)}"
            )
            nothing = Contrast(None, None, None, reason)
            return Comparison(nothing, nothing, None, None, reason=reason)
        gap = Contrast(apart, least, most)
        share = Contrast(times, low, high, bounds=could_be[at] if rate == COMPARED[0] else None)
        if at == reference:
            gap, share = Contrast(0.0, 0.0, 0.0), Contrast(1.0, 1.0, 1.0)
        if times != times:
            share = Contrast(None, None, None, "the reference group's rate is 0")
        return Comparison(gap, share, p, adjusted, "Fisher's exact" if is_fisher else "pooled z")

    return [
        [comparison(rate, at, figures) for at, figures in enumerate(row)]
        for rate, row in zip(COMPARED, np.stack([*columns, p, adjusted, fisher], axis=-1).tolist())
    ]


def _impact_bounds(samples: Samples, reference: int) -> list[tuple[float, float] | None]:
    """The impact ratio if the unknown selected all belong to one side and the unknown rejected to the other."""
    selected, rejected, _ = samples.groups.sums[-1, 1].sum(axis=-1)
    if not selected + rejected:
        return [None] * len(samples.groups)
    x, n = samples.top[0], samples.bottom[0]
    least = ratio(x, n + rejected, x[reference] + selected, n[reference] + selected)
    most = ratio(x + selected, n + selected, x[reference], n[reference] + rejected)
    return list(zip(least.tolist(), most.tolist()))
