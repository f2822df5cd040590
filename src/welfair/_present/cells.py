"""Formats for the cells that hold a figure together with its interval or its flag."""

from typing import Any, NamedTuple

from welfair._parity.comparisons import Bounds, Contrast, Estimate
from welfair._parity.gaps import Parity
from welfair._present.formats import UNDEFINED, decimal, percent, points, ratio

_NARROW = 0.02  # an interval of a rate that needs a decimal to show


class Flagged(NamedTuple):
    value: Any
    flag: bool | None

    @property
    def mark(self) -> str:
        return "! " if self.flag else ""


def rate_with_interval(rate: Estimate) -> str:
    if rate.value is None or rate.low is None or rate.high is None:
        return UNDEFINED
    digits = 1 if rate.high - rate.low < _NARROW else 0
    low, high = (percent(end, digits).removesuffix("%") for end in (rate.low, rate.high))
    return f"{percent(rate.value)} ({low}-{high})"


def impact_with_interval(impact: Flagged | None) -> str:
    """None is the reference group's."""
    if impact is None:
        return "reference"
    found: Contrast = impact.value
    if found.value is None:
        return UNDEFINED
    return f"{impact.mark}{ratio(found.value)} ({decimal(found.low)}-{decimal(found.high)})"


def difference_with_interval(difference: Contrast) -> str:
    return f"{points(difference.value)} ({points(difference.low)} to {points(difference.high)})"


def gap_with_interval(gap: Parity) -> str:
    span = gap.difference_interval
    return points(gap.difference) + (f" ({points(span.low)}-{points(span.high)})" if span else "")


def percent_bounds(bounds: Bounds | None) -> str:
    return "-".join(percent(end, 0) for end in bounds) if bounds else UNDEFINED


def ratio_bounds(bounds: Bounds) -> str:
    return " to ".join(map(ratio, bounds))
