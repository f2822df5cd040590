"""Percentile intervals for the alphas, from the same searches on people who were drawn again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats
from welfair._parity.intervals import LEVEL
from welfair._welfare.alpha.ranges import Interval, ParityAlpha
from welfair._welfare.alpha.selector import Selector


class Resample(NamedTuple):
    selector: Selector
    selected: Floats  # by block, in the actual decisions


def percentile_interval(intervals: Sequence[Interval]) -> Interval:
    """It picks observed values, since some may be infinite."""
    lows, highs = np.sort(np.array(intervals), axis=0).T
    tail = int(LEVEL / 2 * len(intervals))
    return float(lows[tail]), float(highs[-1 - tail])


def with_intervals(
    found: Mapping[str, ParityAlpha], draws: Sequence[Mapping[str, ParityAlpha]]
) -> dict[str, ParityAlpha]:
    return {name: _with_interval(own, [draw[name] for draw in draws]) for name, own in found.items()}


def _with_interval(found: ParityAlpha, draws: Sequence[ParityAlpha]) -> ParityAlpha:
    spans = [
        (draw.ranges[0][0], draw.ranges[-1][1]) if draw.ranges else (draw.closest, draw.closest)
        for draw in draws
        if draw.closest is not None
    ]
    if not spans or found.closest is None:
        return found
    found_in = sum(bool(draw.ranges) for draw in draws) / len(draws)
    return replace(found, interval=percentile_interval(spans), found_in=found_in)
