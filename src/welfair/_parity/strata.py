"""Selection within strata, such as departments, and whether pooling them misleads (Simpson's paradox)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.errors import InputError
from welfair._parity.intervals import LEVEL, Z
from welfair._parity.samples import Samples
from welfair._parity.significance import chi_square_tail
from welfair._parity.table import Contrast, ParityTable, Standards, parity_table
from welfair._parity.tally import MOST_GROUPS, Name, Tally

MOST_STRATA = 500
Pooling = Literal["reverses", "creates", "hides"]


@dataclass(frozen=True)
class Stratum(ParityTable):
    stratum: str | None  # None for the people whose stratum is missing


@dataclass(frozen=True)
class StratifiedPair:
    """One group against the pooled table's reference, comparing like with like."""

    group: Name
    odds_ratio: Contrast  # Mantel-Haenszel's common odds ratio of selection, group over reference
    reference_odds_ratio: float | None  # the same, reference over group
    statistic: float | None
    p_value: float | None
    adjusted_p_value: float | None
    strata: int  # that hold both groups
    leads_in: int
    pooling: Pooling | None = None  # what pooling does to the gap, where it misleads
    reason: str | None = None


@dataclass(frozen=True)
class Within:
    by: str
    statistic: float | None  # Cochran-Mantel-Haenszel over all groups; continuity-corrected for two
    degrees_of_freedom: int
    p_value: float | None
    pairs: tuple[StratifiedPair, ...]
    strata: tuple[Stratum, ...]
    gaps_in: tuple[str | None, ...]  # strata with a gap of their own, allowing for how many there are
    reason: str | None = None


_NO_OVERLAP = "no stratum holds two of these groups and both decisions"


def within(tally: Tally, positions: Sequence[int], pooled: ParityTable, standards: Standards) -> Within:
    """The last grouping of the tally is the stratum."""
    grouping, codes = tally.groupings[-1], tally.codes[:, -1]
    present = sorted(set(codes.tolist()), key=lambda code: (code < 0, code))
    if max(len(present), len(pooled.groups)) > MOST_STRATA or len(present) * len(pooled.groups) > MOST_GROUPS:
        raise InputError(
            f'--within "{grouping.name}" makes {len(present):,} strata of {len(pooled.groups):,} groups. The '
            f"limits are {MOST_STRATA} of either and {MOST_GROUPS:,} in all. Use broader strata or --where."
        )
    position = {row.group: at for at, row in enumerate(pooled.groups)}
    if pooled.reference:
        standards = replace(standards, references=dict(zip(pooled.by, pooled.reference)))
    x, n = np.zeros((2, len(present), len(position)))
    strata = []
    for at, code in enumerate(present):
        groups = tally[codes == code].by(positions)
        label = grouping.labels[code] if code >= 0 else None
        strata.append(Stratum(**vars(parity_table(groups, standards)), stratum=label))
        samples, columns = Samples.of(groups), [position[name] for name in groups.names]
        x[at, columns], n[at, columns] = np.nan_to_num([samples.x[0], samples.n[0]])
    statistic, freedom, p = mantel_haenszel(x, n)
    pairs = tuple(
        _pair(pooled, at, x[:, [at, reference]], n[:, [at, reference]])
        for reference in ([position[pooled.reference]] if pooled.reference else [])
        for at in range(len(position))
        if at != reference
    )
    own = [(stratum.stratum, stratum.parity["demographic_parity"].p_value) for stratum in strata]
    gaps_in = tuple(label for label, value in own if value is not None and value * len(strata) <= LEVEL)
    return Within(
        grouping.name, statistic, freedom, p, pairs, tuple(strata), gaps_in, None if freedom else _NO_OVERLAP
    )


def mantel_haenszel(x: Floats, n: Floats) -> tuple[float | None, int, float | None]:
    """The statistic, its degrees of freedom and its p-value, from arrays over stratum and group."""
    x, n = x[n.sum(axis=1) > 1], n[n.sum(axis=1) > 1]
    total, selected = n.sum(axis=1), x.sum(axis=1)
    share = n / total[:, None]
    excess = (x - share * selected[:, None]).sum(axis=0)
    spread = selected * (total - selected) / (total - 1)
    values, vectors = np.linalg.eigh(np.diag(spread @ share) - (share.T * spread) @ share)
    informative = values > 1e-12 * max(spread.sum(), 1)
    if not informative.any():
        return None, 0, None
    if len(excess) == 2:
        excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    statistic = float(((excess @ vectors[:, informative]) ** 2 / values[informative]).sum())
    return statistic, int(informative.sum()), chi_square_tail(statistic, int(informative.sum()))


def _pair(pooled: ParityTable, at: int, x: Floats, n: Floats) -> StratifiedPair:
    row = pooled.groups[at]
    x, n = x[n.all(axis=1)], n[n.all(axis=1)]
    statistic, _, p = mantel_haenszel(x, n)
    if p is None:
        nothing = Contrast(None, None, None, _NO_OVERLAP)
        return StratifiedPair(row.group, nothing, None, None, None, None, len(n), 0, reason=_NO_OVERLAP)
    (a, c), (b, d), total = x.T, (n - x).T, n.sum(axis=1)
    ahead, behind = a * d / total, b * c / total
    r, s = float(ahead.sum()), float(behind.sum())
    odds = Contrast(
        r / s if s else np.inf, None, None, "no interval exists where the odds ratio is 0 or infinite"
    )
    if r and s:  # Robins, Breslow and Greenland's variance
        agree, differ = (a + d) / total, (b + c) / total
        variance = agree @ ahead / r**2 + (agree @ behind + differ @ ahead) / (r * s) + differ @ behind / s**2
        reach = float(np.exp(Z * np.sqrt(variance / 2)))
        odds = Contrast(r / s, r / s / reach, r / s * reach)
    adjusted = min(1.0, p * len(pooled.groups) * (len(pooled.groups) - 1) / 2)
    overall = row.against_reference["selection_rate"]
    gap, gap_within = (overall.adjusted_p_value or 0) <= LEVEL, adjusted <= LEVEL
    direction = np.sign(overall.difference.value or 0)
    everywhere = (np.sign(ahead - behind) == -direction).all()
    pooling: Pooling | None = None
    if direction * (r - s) < -1e-9 and (gap or gap_within or everywhere):
        pooling = "reverses"
    elif gap_within and not gap:
        pooling = "hides"
    elif gap and p > LEVEL:
        pooling = "creates"
    leads = int((ahead > behind).sum())
    return StratifiedPair(
        row.group, odds, s / r if r else np.inf, statistic, p, adjusted, len(n), leads, pooling
    )
