"""Selection within strata, such as departments, and whether pooling them misleads (Simpson's paradox)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.tolerances import NOBODY, RATE_ROUNDING
from welfair._parity.comparisons import Contrast
from welfair._parity.intervals import LEVEL, Z
from welfair._parity.metrics import SELECTION_RATE
from welfair._parity.samples import Sample
from welfair._parity.significance import chi_square_tail
from welfair._parity.table import GroupRates, ParityTable, Standards, parity_table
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

    @property
    def shows_gap(self) -> bool:
        """Whether the strata have a gap in common."""
        return self.p_value is not None and self.p_value <= LEVEL


_NO_OVERLAP = "no stratum holds two of these groups and both decisions"


def within(tally: Tally, positions: Sequence[int], pooled: ParityTable, standards: Standards) -> Within:
    """The last grouping of the tally is the stratum."""
    by, parts = tally.groupings[-1].name, tally.split(-1)
    if max(len(parts), len(pooled.groups)) > MOST_STRATA or len(parts) * len(pooled.groups) > MOST_GROUPS:
        raise InputError(
            f"{arg('within', by)} makes {len(parts):,} strata of {len(pooled.groups):,} groups. The limits are "
            f"{MOST_STRATA} of either and {MOST_GROUPS:,} in all. Use broader strata or {arg('where')}."
        )
    position = {row.group: at for at, row in enumerate(pooled.groups)}
    if pooled.reference:
        standards = replace(standards, references=dict(zip(pooled.by, pooled.reference)))
    x, n = np.zeros((2, len(parts), len(position)))  # the selected and everyone, by stratum and group
    strata = []
    for at, (label, part) in enumerate(parts.items()):
        groups = part.by(positions)
        strata.append(Stratum(**vars(parity_table(groups, standards)), stratum=label))
        rates, columns = Sample.of(SELECTION_RATE, groups).rates, [position[name] for name in groups.names]
        x[at, columns], n[at, columns] = np.nan_to_num([rates.successes, rates.size])

    pairs = []
    for at, row in enumerate(pooled.groups):
        if pooled.reference and row.group != pooled.reference:
            both = [at, position[pooled.reference]]
            pairs.append(_pair(row, len(pooled.groups), x[:, both], n[:, both]))
    statistic, freedom, p = mantel_haenszel(x, n)
    reason = None if freedom else _NO_OVERLAP
    return Within(by, statistic, freedom, p, tuple(pairs), tuple(strata), _with_own_gap(strata), reason)


def _with_own_gap(strata: Sequence[Stratum]) -> tuple[str | None, ...]:
    """By Bonferroni's correction over the strata."""
    p_values = {stratum.stratum: stratum.parity["demographic_parity"].p_value for stratum in strata}
    return tuple(label for label, p in p_values.items() if p is not None and p * len(strata) <= LEVEL)


def mantel_haenszel(x: Floats, n: Floats) -> tuple[float | None, int, float | None]:
    """The generalised Cochran-Mantel-Haenszel statistic, its degrees of freedom and its p-value.

    `x` of `n` were selected, by stratum and group. The statistic is e' V+ e, where e is each group's selections less
    those expected, summed over the strata, and V+ is the pseudo-inverse of their covariance.
    """
    x, n = x[n.sum(axis=1) > 1], n[n.sum(axis=1) > 1]
    total, selected = n.sum(axis=1), x.sum(axis=1)
    share = n / total[:, None]
    excess = (x - share * selected[:, None]).sum(axis=0)
    spread = selected * (total - selected) / (total - 1)
    values, vectors = np.linalg.eigh(np.diag(spread @ share) - (share.T * spread) @ share)
    informative = values > RATE_ROUNDING * max(spread.sum(), 1)
    if not informative.any():
        return None, 0, None
    if len(excess) == 2:
        excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    statistic = float(((excess @ vectors[:, informative]) ** 2 / values[informative]).sum())
    return statistic, int(informative.sum()), chi_square_tail(statistic, int(informative.sum()))


def _pair(row: GroupRates, groups: int, x: Floats, n: Floats) -> StratifiedPair:
    """`x` of `n` were selected, by stratum, in this group and then in the reference."""
    x, n = x[n.all(axis=1)], n[n.all(axis=1)]
    statistic, _, p = mantel_haenszel(x, n)
    if p is None:
        nothing = Contrast.undefined(_NO_OVERLAP)
        return StratifiedPair(row.group, nothing, None, None, None, None, len(n), 0, reason=_NO_OVERLAP)
    (a, c), (b, d), total = x.T, (n - x).T, n.sum(axis=1)  # each stratum's 2 x 2 table, by its usual letters
    ahead, behind = a * d / total, b * c / total
    adjusted = min(1.0, p * groups * (groups - 1) / 2)
    return StratifiedPair(
        group=row.group,
        odds_ratio=_odds_ratio(ahead, behind, agree=(a + d) / total, differ=(b + c) / total),
        reference_odds_ratio=float(behind.sum() / ahead.sum()) if ahead.any() else np.inf,
        statistic=statistic,
        p_value=p,
        adjusted_p_value=adjusted,
        strata=len(n),
        leads_in=int((ahead > behind).sum()),
        pooling=_pooling(row, ahead - behind, p, adjusted),
    )


def _odds_ratio(ahead: Floats, behind: Floats, agree: Floats, differ: Floats) -> Contrast:
    """Mantel and Haenszel's estimate, with Robins, Breslow and Greenland's variance."""
    r, s = float(ahead.sum()), float(behind.sum())
    if not (r and s):
        reason = "no interval exists where the odds ratio is 0 or infinite"
        return Contrast(r / s if s else np.inf, None, None, reason)
    variance = agree @ ahead / r**2 + (agree @ behind + differ @ ahead) / (r * s) + differ @ behind / s**2
    reach = float(np.exp(Z * np.sqrt(variance / 2)))
    return Contrast(r / s, r / s / reach, r / s * reach)


def _pooling(row: GroupRates, lead: Floats, p: float, adjusted: float) -> Pooling | None:
    """`lead` is how far the group is ahead of the reference in each stratum, and the p-values are of their sum."""
    gap_pooled, gap_within = row.selection_gap.shows_gap, adjusted <= LEVEL
    direction = np.sign(row.selection_gap.difference.value or 0)
    reversed_everywhere = (np.sign(lead) == -direction).all()
    if direction * lead.sum() < -NOBODY and (gap_pooled or gap_within or reversed_everywhere):
        return "reverses"
    if gap_within and not gap_pooled:
        return "hides"
    if gap_pooled and p > LEVEL:
        return "creates"
    return None
