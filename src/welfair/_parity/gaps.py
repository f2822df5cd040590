"""Each parity's gap across all the groups of a table, and the verdict on it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from welfair._base.arrays import Bools
from welfair._parity import intervals, significance
from welfair._parity.metrics import COMPARED, PARITIES, RATES
from welfair._parity.samples import Samples, defined, difference, ratio
from welfair._parity.tally import Name

Verdict = Literal["equal", "gap", "no_gap_shown", "undefined"]
_SAME = 1e-12  # sums of weights carry rounding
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


def parities(samples: Samples, large: Bools, seed: int) -> dict[str, Parity]:
    everyone = _among(samples, np.ones_like(large), seed, "")
    among_large = everyone if large.all() else _among(samples, large, seed, " large enough")
    return {name: replace(gap, large_groups=among_large[name]) for name, gap in everyone.items()}


def _among(samples: Samples, included: Bools, seed: int, kind: str) -> dict[str, Parity]:
    wanted = {name: parity.rates for name, parity in PARITIES.items() if parity.rates[0] in samples.rates}
    rates = [rate for rate in COMPARED if rate in samples.rates]
    gaps = {rate: _gap(samples, rate, included, seed, kind) for rate in rates}
    gaps |= _with_intervals(samples, {rate: gap for rate, gap in gaps.items() if gap.rate}, included)
    gaps |= {rate: _with_clearest(samples, gap, included) for rate, gap in gaps.items() if _is_unclear(gap)}
    return {name: _worst([gaps[rate] for rate in rates]) for name, rates in wanted.items()}


def _gap(samples: Samples, rate: str, included: Bools, seed: int, kind: str) -> Parity:
    row, names = samples.rates.index(rate), samples.groups.names
    lacking = np.isnan(samples.value[row])
    left_out = tuple(
        Lack(names[at], rate, samples.reason(rate, at)) for at in np.flatnonzero(included & lacking).tolist()
    )
    kept = np.flatnonzero(included & ~lacking)
    if len(kept) < 2:
        reason = f"nothing to compare: there are fewer than two{kind} groups"
        if included.sum() > 1:
            reason = f"fewer than two{kind} groups have a {RATES[rate].title}: {left_out[0].reason}"
        return Parity(None, None, None, "undefined", reason=reason, left_out=left_out)

    low, high = kept[np.argsort(samples.value[row, kept], kind="stable")[[0, -1]]]
    highest, lowest = ((samples.top[row, at], samples.bottom[row, at]) for at in (high, low))
    gap, share = float(difference(*highest, *lowest)), defined(float(ratio(*lowest, *highest)))
    p, test = (
        (1.0, "chi-square")
        if gap < _SAME
        else significance.all_groups(samples.x[row, kept], samples.n[row, kept], seed)
    )
    ends = rate, names[high], names[low]
    return Parity(
        gap if gap >= _SAME else 0.0,
        share,
        p,
        _verdict(gap, p),
        *ends,
        *ends,
        test=test,
        reason=f"the {RATES[rate].title} is 0 in every group, so there is no ratio"
        if share is None
        else None,
        left_out=left_out,
    )


def _with_intervals(samples: Samples, gaps: dict[str, Parity], included: Bools) -> dict[str, Parity]:
    """The extreme pair was picked by the data, so the near end of each interval allows for every pair.

    The far end is the furthest that any pair's own interval reaches.
    """
    if not gaps:
        return {}
    rows = [samples.rates.index(rate) for rate in gaps]
    value, x, n = (part[rows][:, included] for part in (samples.value, samples.x, samples.n))
    floor, ceiling = intervals.wilson(x, n)
    tops, bottoms = np.argsort(-ceiling)[:, :_RIVALS], np.argsort(floor)[:, :_RIVALS]
    above = np.column_stack([np.nanargmax(value, axis=1), np.repeat(tops, tops.shape[1], axis=1)])
    below = np.column_stack([np.nanargmin(value, axis=1), np.tile(bottoms, tops.shape[1])])
    z = np.full(above.shape, intervals.Z)
    z[:, 0] = [intervals.critical(math.comb(groups, 2)) for groups in (n > 0).sum(axis=1).tolist()]
    each = np.arange(len(rows))[:, None]
    first, second = (x[each, above], n[each, above]), (x[each, below], n[each, below])
    (least, most), (lowest, highest) = (
        intervals.newcombe(*first, *second, z),
        intervals.koopman(*second, *first, z),
    )
    pair = (above != below) & (first[1] > 0) & (second[1] > 0) & (z == intervals.Z)
    ends = np.array(
        [
            least[:, 0],
            most.max(axis=1, where=pair, initial=0),
            lowest.min(axis=1, where=pair, initial=1),
            highest[:, 0],
        ]
    )
    return {
        rate: replace(
            gap,
            difference_interval=Span(max(narrowest, 0.0), widest),
            ratio_interval=None if gap.ratio is None else Span(smallest, min(largest, 1.0)),
        )
        for (rate, gap), (narrowest, widest, smallest, largest) in zip(gaps.items(), ends.T.tolist())
    }


def _is_unclear(gap: Parity) -> bool:
    return gap.verdict == "gap" and gap.difference_interval is not None and gap.difference_interval.low == 0


def _with_clearest(samples: Samples, gap: Parity, included: Bools) -> Parity:
    """A small group can have the extreme rate by chance, while the evidence lies between larger ones."""
    row = samples.rates.index(str(gap.rate))
    floor, ceiling = np.where(included, intervals.wilson(samples.x[row], samples.n[row]), np.nan)
    high, low = int(np.nanargmax(floor)), int(np.nanargmin(ceiling))
    highest, lowest = ((samples.top[row, at], samples.bottom[row, at]) for at in (high, low))
    ends = samples.groups.names[high], samples.groups.names[low]
    if floor[high] <= ceiling[low] or ends == (gap.highest, gap.lowest):
        return gap
    apart, share = float(difference(*highest, *lowest)), float(ratio(*lowest, *highest))
    return replace(gap, clearest=Parity(apart, share, gap.p_value, "gap", gap.rate, *ends))


def _worst(gaps: list[Parity]) -> Parity:
    """A parity of two rates has the larger difference, the lower ratio, and twice the smaller p-value."""
    if len(gaps) == 1:
        return gaps[0]
    left_out = tuple(lack for gap in gaps for lack in gap.left_out or ())
    if undefined := [gap for gap in gaps if gap.verdict == "undefined"]:
        return replace(undefined[0], left_out=left_out)
    widest = max(gaps, key=lambda gap: gap.difference or 0)
    lowest = min(gaps, key=lambda gap: 2 if gap.ratio is None else gap.ratio)
    surest = min(gaps, key=lambda gap: gap.p_value or 0)
    p = min(1.0, len(gaps) * (surest.p_value or 0))
    differences = [gap.difference_interval for gap in gaps if gap.difference_interval]
    ratios = [gap.ratio_interval for gap in gaps if gap.ratio_interval]
    return replace(
        lowest,
        difference=widest.difference,
        p_value=p,
        verdict=_verdict(widest.difference or 0, p),
        rate=widest.rate,
        highest=widest.highest,
        lowest=widest.lowest,
        difference_interval=Span(
            max(span.low for span in differences), max(span.high for span in differences)
        ),
        ratio_interval=Span(min(span.low for span in ratios), min(span.high for span in ratios))
        if ratios
        else None,
        clearest=surest.clearest or surest
        if p <= intervals.LEVEL and (widest.verdict != "gap" or widest.clearest)
        else None,
        test=f"{surest.test}; twice the smaller of two p-values",
        left_out=left_out,
    )


def _verdict(gap: float, p: float) -> Verdict:
    return "equal" if gap < _SAME else "gap" if p <= intervals.LEVEL else "no_gap_shown"
