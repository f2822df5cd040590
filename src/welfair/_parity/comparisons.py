"""Each group's rates with their intervals, and each group against the reference."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from welfair._base.tolerances import RATE_ROUNDING
from welfair._parity import intervals, significance
from welfair._parity.counts import difference, ratio, whole
from welfair._parity.metrics import SELECTION_RATE
from welfair._parity.samples import Rates, Sample

FOUR_FIFTHS = 0.8 * (1 - RATE_ROUNDING)
Bounds = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A rate with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    numerator: float
    denominator: float
    reason: str | None = None
    bounds: Bounds | None = None  # what it could be, whatever the missing labels are


@dataclass(frozen=True)
class Contrast:
    """A difference or a ratio of two rates with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
    bounds: Bounds | None = None  # what it could be, whatever the unknown people's groups are

    @classmethod
    def undefined(cls, reason: str) -> "Contrast":
        return cls(None, None, None, reason)


@dataclass(frozen=True)
class Comparison:
    difference: Contrast
    ratio: Contrast
    p_value: float | None
    adjusted_p_value: float | None
    test: str | None = None
    reason: str | None = None

    @property
    def shows_gap(self) -> bool:
        """Whether chance does not explain it, allowing for every pair of groups."""
        return (self.adjusted_p_value or 0) <= intervals.LEVEL


def estimates(sample: Sample) -> list[Estimate]:
    """One for each group."""
    rates = sample.rates
    figures = np.column_stack([rates.value, *intervals.wilson(rates.successes, rates.size)]).tolist()
    fractions = np.column_stack([rates.numerator, rates.denominator]).tolist()
    found = []
    for group, bounds in enumerate(_label_bounds(sample)):
        value, low, high = figures[group]
        numerator, denominator = map(whole, fractions[group])
        if np.isnan(value):
            found.append(Estimate(None, None, None, numerator, denominator, sample.reason(group), bounds))
        else:
            found.append(Estimate(value, low, high, numerator, denominator, None, bounds))
    return found


def comparisons(samples: Mapping[str, Sample], reference: int) -> dict[str, list[Comparison]]:
    """For each metric, one for each group. The p-values are adjusted by Bonferroni over all pairs of groups."""
    own = Rates.stack(sample.rates for sample in samples.values())
    theirs = Rates(*(part[:, [reference]] for part in own))
    counts = own.successes, own.size, theirs.successes, theirs.size
    fractions = own.numerator, own.denominator, theirs.numerator, theirs.denominator

    p, is_exact = significance.two_groups(*counts)
    groups = (~np.isnan(own.size)).sum(axis=1, keepdims=True)
    adjusted = np.minimum(p * np.maximum(groups * (groups - 1) / 2, 1), 1)
    differences = np.stack([difference(*fractions), *intervals.newcombe(*counts)], axis=-1).tolist()
    ratios = np.stack([ratio(*fractions), *intervals.koopman(*counts)], axis=-1).tolist()

    def compare(at: int, sample: Sample, group: int, bounds: Bounds | None) -> Comparison:
        if np.isnan(p[at, group]):
            return _undefined(sample, group, reference)
        apart, (times, low, high) = Contrast(*differences[at][group]), ratios[at][group]
        share = Contrast(times, low, high, bounds=bounds)
        if group == reference:
            apart, share = Contrast(0.0, 0.0, 0.0), Contrast(1.0, 1.0, 1.0)
        if np.isnan(times):
            share = Contrast.undefined("the reference group's rate is 0")
        test = "Fisher's exact" if is_exact[at, group] else "pooled z"
        return Comparison(apart, share, float(p[at, group]), float(adjusted[at, group]), test)

    return {
        name: [compare(at, sample, *each) for each in enumerate(_impact_bounds(sample, reference))]
        for at, (name, sample) in enumerate(samples.items())
    }


def below_four_fifths(
    selected: float, people: float, reference_selected: float, reference_people: float
) -> bool:
    """Strictly below, in exact arithmetic; sums of fractional weights are allowed their rounding."""
    values = selected, people, reference_selected, reference_people
    if all(value == int(value) for value in values):
        return 5 * int(selected) * int(reference_people) < 4 * int(people) * int(reference_selected)
    return bool(selected * reference_people < FOUR_FIFTHS * people * reference_selected)


def _undefined(sample: Sample, group: int, reference: int) -> Comparison:
    if np.isnan(sample.rates.value[group]):
        reason = sample.reason(group)
    else:
        reason = f"in the reference group, {sample.reason(reference)}"
    return Comparison(Contrast.undefined(reason), Contrast.undefined(reason), None, None, reason=reason)


def _label_bounds(sample: Sample) -> list[Bounds | None]:
    lacks_labels = sample.groups.counts.unlabelled > 0
    if not (sample.metric.needs_labels and lacks_labels.any()):
        return [None] * len(sample.groups)
    least, most = sample.bounds()
    is_open = lacks_labels & ~np.isnan(least)
    return [bounds if is_open[at] else None for at, bounds in enumerate(zip(least.tolist(), most.tolist()))]


def _impact_bounds(sample: Sample, reference: int) -> list[Bounds | None]:
    """The impact ratio if the unknown selected all belong to one side and the unknown rejected to the other."""
    unknown = sample.groups.unknown_weights
    if sample.metric is not SELECTION_RATE or not unknown.people:
        return [None] * len(sample.groups)
    x, n = sample.rates.numerator, sample.rates.denominator
    least = ratio(x, n + unknown.rejected, x[reference] + unknown.selected, n[reference] + unknown.selected)
    most = ratio(x + unknown.selected, n + unknown.selected, x[reference], n[reference] + unknown.rejected)
    return list(zip(least.tolist(), most.tolist()))
