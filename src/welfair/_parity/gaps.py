"""Each parity's gap across all the groups of a table, and the verdict on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from welfair._base.arrays import Bools
from welfair._base.tolerances import RATE_ROUNDING
from welfair._parity import intervals, metrics, significance
from welfair._parity.counts import defined, difference, ratio
from welfair._parity.samples import Rates, Sample
from welfair._parity.tally import Name

Verdict = Literal["equal", "gap", "no_gap_shown", "undefined"]
_RIVALS = 6  # groups at each end that could be the true highest or lowest


@dataclass(frozen=True)
class Span:
    low: float
    high: float


@dataclass(frozen=True)
class Lack:
    """A group that is left out of a rate, since it has none."""

    group: Name
    rate: str
    reason: str


@dataclass(frozen=True)
class Parity:
    difference: float | None  # the highest rate minus the lowest
    ratio: float | None  # the lowest over the highest
    p_value: float | None
    verdict: Verdict
    rate: str | None = None  # the one that the difference is in
    highest: Name | None = None
    lowest: Name | None = None
    ratio_rate: str | None = None  # equalized odds can have its lowest ratio in the other rate
    ratio_highest: Name | None = None
    ratio_lowest: Name | None = None
    difference_interval: Span | None = None
    ratio_interval: Span | None = None
    test: str | None = None
    reason: str | None = None
    left_out: tuple[Lack, ...] | None = None
    clearest: "Parity | None" = None  # where a gap is shown, but by another pair than the extreme one
    large_groups: "Parity | None" = None

    @property
    def leading(self) -> "Parity":
        """The gap among the large groups, unless too few are large."""
        large = self.large_groups
        return large if large and large.verdict != "undefined" else self

    @property
    def quoted(self) -> "Parity":
        """The two groups for a finding to name: those of the leading gap, unless another pair shows it better."""
        return self.leading.clearest or self.leading


def parity_gaps(samples: Mapping[str, Sample], large: Bools, seed: int) -> dict[str, Parity]:
    """Each parity whose metrics are among the samples, over all groups and over the large ones."""
    everyone = _among(samples, np.ones_like(large), seed, "groups")
    among_large = everyone if large.all() else _among(samples, large, seed, "large enough groups")
    return {name: replace(gap, large_groups=among_large[name]) for name, gap in everyone.items()}


def _among(samples: Mapping[str, Sample], included: Bools, seed: int, groups: str) -> dict[str, Parity]:
    gaps = {name: _gap(sample, included, seed, groups) for name, sample in samples.items()}
    measured = [name for name, gap in gaps.items() if gap.verdict != "undefined"]
    if measured:
        spans = _intervals(Rates.stack(samples[name].rates for name in measured), included)
        for name, (of_difference, of_ratio) in zip(measured, spans):
            gap = gaps[name]
            gaps[name] = replace(
                gap,
                difference_interval=of_difference,
                ratio_interval=None if gap.ratio is None else of_ratio,
                clearest=_clearest(samples[name], gap, included) if of_difference.low == 0 else None,
            )
    return {
        name: _worst([gaps[metric.name] for metric in parity.metrics])
        for name, parity in metrics.PARITIES.items()
        if all(metric.name in gaps for metric in parity.metrics)
    }


def _gap(sample: Sample, included: Bools, seed: int, groups: str) -> Parity:
    """`groups` says, for a message, which are included."""
    metric, rates, names = sample.metric, sample.rates, sample.groups.names
    lacking = np.isnan(rates.value)
    left_out = tuple(
        Lack(names[at], metric.name, sample.reason(at)) for at in np.flatnonzero(included & lacking).tolist()
    )
    kept = np.flatnonzero(included & ~lacking)
    if len(kept) < 2:
        reason = f"nothing to compare: there are fewer than two {groups}"
        if included.sum() > 1:
            reason = f"fewer than two {groups} have a {metric.title}: {left_out[0].reason}"
        return Parity(None, None, None, "undefined", reason=reason, left_out=left_out)

    low, high = kept[np.argsort(rates.value[kept], kind="stable")[[0, -1]]]
    gap = float(difference(*rates.fraction(high), *rates.fraction(low)))
    share = defined(float(ratio(*rates.fraction(low), *rates.fraction(high))))
    if gap < RATE_ROUNDING:
        gap, p, test = 0.0, 1.0, "chi-square"
    else:
        p, test = significance.all_groups(rates.successes[kept], rates.size[kept], seed)
    return Parity(
        difference=gap,
        ratio=share,
        p_value=p,
        verdict=_verdict(gap, p),
        rate=metric.name,
        highest=names[high],
        lowest=names[low],
        ratio_rate=metric.name,
        ratio_highest=names[high],
        ratio_lowest=names[low],
        test=test,
        reason=f"the {metric.title} is 0 in every group, so there is no ratio" if share is None else None,
        left_out=left_out,
    )


def _intervals(rates: Rates, included: Bools) -> list[tuple[Span, Span]]:
    """For each metric of the stack, the intervals of the largest difference and of the smallest ratio.

    The extreme pair was picked by the data, so the end nearer to parity allows for every pair (Bonferroni). The
    other end is the furthest that any pair's own interval reaches, and only the groups at either end can reach far.
    """
    value, x, n = (part[:, included] for part in (rates.value, rates.successes, rates.size))
    floor, ceiling = intervals.wilson(x, n)
    tops, bottoms = np.argsort(-ceiling)[:, :_RIVALS], np.argsort(floor)[:, :_RIVALS]
    rivals = tops.shape[1]

    # The first pair of each metric is the extreme one, and the rest are every top with every bottom.
    higher = np.column_stack([np.nanargmax(value, axis=1), np.repeat(tops, rivals, axis=1)])
    lower = np.column_stack([np.nanargmin(value, axis=1), np.tile(bottoms, rivals)])
    z = np.full(higher.shape, intervals.Z)
    z[:, 0] = [intervals.critical(math.comb(groups, 2)) for groups in (n > 0).sum(axis=1).tolist()]
    x_high, n_high = np.take_along_axis(x, higher, 1), np.take_along_axis(n, higher, 1)
    x_low, n_low = np.take_along_axis(x, lower, 1), np.take_along_axis(n, lower, 1)
    least_difference, most_difference = intervals.newcombe(x_high, n_high, x_low, n_low, z)
    least_ratio, most_ratio = intervals.koopman(x_low, n_low, x_high, n_high, z)

    is_own_interval = (higher != lower) & (n_high > 0) & (n_low > 0) & (z == intervals.Z)
    widest = most_difference.max(axis=1, where=is_own_interval, initial=0)
    smallest = least_ratio.min(axis=1, where=is_own_interval, initial=1)
    differences = map(Span, np.maximum(least_difference[:, 0], 0.0).tolist(), widest.tolist())
    ratios = map(Span, smallest.tolist(), np.minimum(most_ratio[:, 0], 1.0).tolist())
    return list(zip(differences, ratios))


def _clearest(sample: Sample, gap: Parity, included: Bools) -> Parity | None:
    """A small group can have the extreme rate by chance, while the evidence lies between larger ones."""
    if gap.verdict != "gap":
        return None
    rates, names = sample.rates, sample.groups.names
    floor, ceiling = np.where(included, intervals.wilson(rates.successes, rates.size), np.nan)
    high, low = int(np.nanargmax(floor)), int(np.nanargmin(ceiling))
    if floor[high] <= ceiling[low] or (names[high], names[low]) == (gap.highest, gap.lowest):
        return None
    return Parity(
        difference=float(difference(*rates.fraction(high), *rates.fraction(low))),
        ratio=float(ratio(*rates.fraction(low), *rates.fraction(high))),
        p_value=gap.p_value,
        verdict="gap",
        rate=gap.rate,
        highest=names[high],
        lowest=names[low],
    )


def _worst(gaps: Sequence[Parity]) -> Parity:
    """A parity of several metrics has their largest difference, their lowest ratio and Bonferroni's p-value."""
    if len(gaps) == 1:
        return gaps[0]
    left_out = tuple(lack for gap in gaps for lack in gap.left_out or ())
    for gap in gaps:
        if gap.verdict == "undefined":
            return replace(gap, left_out=left_out)
    widest = max(gaps, key=lambda gap: gap.difference or 0)
    lowest = min(gaps, key=lambda gap: math.inf if gap.ratio is None else gap.ratio)
    surest = min(gaps, key=lambda gap: gap.p_value or 0)
    p = min(1.0, len(gaps) * (surest.p_value or 0))
    adjustment = (
        "twice the smaller of two" if len(gaps) == 2 else f"{len(gaps)} times the least of {len(gaps)}"
    )
    differences = [gap.difference_interval for gap in gaps if gap.difference_interval]
    ratios = [gap.ratio_interval for gap in gaps if gap.ratio_interval]
    shown_elsewhere = p <= intervals.LEVEL and (widest.verdict != "gap" or widest.clearest)
    return replace(
        lowest,
        difference=widest.difference,
        p_value=p,
        verdict=_verdict(widest.difference or 0, p),
        rate=widest.rate,
        highest=widest.highest,
        lowest=widest.lowest,
        difference_interval=Span(max(s.low for s in differences), max(s.high for s in differences)),
        ratio_interval=Span(min(s.low for s in ratios), min(s.high for s in ratios)) if ratios else None,
        clearest=(surest.clearest or surest) if shown_elsewhere else None,
        test=f"{surest.test}; {adjustment} p-values",
        left_out=left_out,
    )


def _verdict(gap: float, p: float) -> Verdict:
    if gap < RATE_ROUNDING:
        return "equal"
    return "gap" if p <= intervals.LEVEL else "no_gap_shown"
