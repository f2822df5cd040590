"""Each parity's gap across all the groups of a table, and the verdict on it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from welfair._arrays import Bools
from welfair._parity import intervals, significance
from welfair._parity.rates import PARITIES, RATES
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
    large_groups: "Parity | None" = None


def parities(samples: Samples, large: Bools, seed: int) -> dict[str, Parity]:
    everyone = _among(samples, np.ones_like(large), seed, "")
    among_large = everyone if large.all() else _among(samples, large, seed, " large enough")
    return {name: replace(gap, large_groups=among_large[name]) for name, gap in everyone.items()}


def _among(samples: Samples, included: Bools, seed: int, kind: str) -> dict[str, Parity]:
    wanted = {name: parity.rates for name, parity in PARITIES.items() if parity.rates[0] in samples.rates}
    rates = {rate for rates in wanted.values() for rate in rates}
    gaps = {rate: _gap(samples, rate, included, seed, kind) for rate in rates}
    return {name: _worst([gaps[rate] for rate in rates]) for name, rates in wanted.items()}


def _gap(samples: Samples, rate: str, included: Bools, seed: int, kind: str) -> Parity:
    row, names = samples.rates.index(rate), samples.groups.names
    lacking = np.isnan(samples.value[row])
    left_out = tuple(
        Lack(names[at], rate, samples.reason(rate, at)) for at in np.flatnonzero(included & lacking)
    )
    kept = np.flatnonzero(included & ~lacking)
    if len(kept) < 2:
        reason = f"nothing to compare: there are fewer than two{kind} groups"
        if included.sum() > 1:
            reason = f"fewer than two{kind} groups have a {RATES[rate].title}: {left_out[0].reason}"
        return Parity(None, None, None, "undefined", reason=reason, left_out=left_out)

    value, x, n = samples.value[row, kept], samples.x[row, kept], samples.n[row, kept]
    top, bottom = samples.top[row, kept], samples.bottom[row, kept]
    order = np.argsort(value, kind="stable")
    low, high = order[0], order[-1]
    gap = float(difference(top[high], bottom[high], top[low], bottom[low]))
    share = defined(float(ratio(top[low], bottom[low], top[high], bottom[high])))
    p, test = (1.0, "chi-square") if gap < _SAME else significance.all_groups(x, n, seed)

    # The extreme pair was picked by the data, so the near end of each interval allows for every pair. The
    # far end is the furthest that any pair's own interval reaches.
    floor, ceiling = intervals.wilson(x, n)
    pairs = [(i, j) for i in np.argsort(-ceiling)[:_RIVALS] for j in np.argsort(floor)[:_RIVALS] if i != j]
    above, below = np.array([(high, low), *pairs]).T
    z = np.r_[intervals.critical(len(n) * (len(n) - 1) // 2), [intervals.Z] * len(pairs)]
    least, most = intervals.newcombe(x[above], n[above], x[below], n[below], z)
    lowest, highest = intervals.koopman(x[below], n[below], x[above], n[above], z)
    ends = names[kept[high]], names[kept[low]]
    return Parity(
        gap if gap >= _SAME else 0.0,
        share,
        p,
        _verdict(gap, p),
        *(rate, *ends) * 2,
        difference_interval=Span(max(float(least[0]), 0.0), max(float(most[1:].max()), gap)),
        ratio_interval=Span(min(float(lowest[1:].min()), share), min(float(highest[0]), 1.0))
        if share is not None
        else None,
        test=test,
        reason=f"the {RATES[rate].title} is 0 in every group, so there is no ratio"
        if share is None
        else None,
        left_out=left_out,
    )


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
        test=f"{surest.test}; twice the smaller of two p-values",
        left_out=left_out,
    )


def _verdict(gap: float, p: float) -> Verdict:
    return "equal" if gap < _SAME else "gap" if p <= intervals.LEVEL else "no_gap_shown"
