"""Where, across alpha, the best selection has a parity."""

from dataclasses import dataclass

Interval = tuple[float, float]


@dataclass(frozen=True)
class Crossing:
    """Where one group's fair rate meets the reference group's."""

    group: tuple[str, ...]
    reference: tuple[str, ...]
    ranges: tuple[Interval, ...]


@dataclass(frozen=True)
class ParityAlpha:
    ranges: tuple[Interval, ...]  # the gap is zero or, with two groups, changes sign; a crossing is one point
    near: tuple[Interval, ...]  # the gap is within the tolerance
    closest: float | None  # the alpha of the smallest gap; None if the gap is never defined
    gap: float | None  # the gap that is left there
    reason: str | None = None  # why `ranges` is empty
    crossings: tuple[Crossing, ...] | None = None  # for three or more groups
    interval: Interval | None = None  # 95%, by the bootstrap: of `ranges`, or else of `closest`
    found_in: float | None = None  # the share of the resamples that have the parity at some alpha

    @classmethod
    def undefined(cls, reason: str) -> "ParityAlpha":
        return cls((), (), None, None, reason)
