"""Where, across alpha, the fair selection has a parity."""

from dataclasses import dataclass

Stretch = tuple[float, float]


@dataclass(frozen=True)
class Crossing:
    """Where one group's fair rate meets the reference group's."""

    group: tuple[str, ...]
    reference: tuple[str, ...]
    ranges: tuple[Stretch, ...]


@dataclass(frozen=True)
class ParityAlpha:
    ranges: tuple[Stretch, ...]  # the gap is zero or, with two groups, changes sign; a crossing is one point
    near: tuple[Stretch, ...]  # the gap is within the tolerance
    closest: float | None  # the alpha of the smallest gap; None if the gap is never defined
    gap: float | None  # the gap that is left there
    reason: str | None = None  # why `ranges` is empty
    crossings: tuple[Crossing, ...] | None = None  # for three or more groups
    interval: Stretch | None = (
        None  # 95% for `ranges`, or for `closest` where there are none, by the bootstrap
    )
    found_in: float | None = None  # the share of the resamples that have the parity at some alpha
