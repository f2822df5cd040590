"""How far the assumed utilities can move before the finding does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from welfair._analysis.loss import Reckoning, by_group
from welfair._arrays import Bools, Floats
from welfair._parity.rates import divide
from welfair._parity.tally import Groups, Name
from welfair._welfare import threads
from welfair._welfare.additive import Additive, AlphaFair, Custom
from welfair._welfare.cutoff import rounding
from welfair._welfare.people import People

MOST_FACTORS = 100  # groups
_REACH = 100.0  # the largest factor that is tried, and its inverse the smallest


@dataclass(frozen=True)
class Factors:
    """What one group's baselines, and no one else's, must be multiplied by for its fair rate to be..."""

    group: Name
    actual: float | None  # its actual rate
    demographic_parity: float | None  # the overall rate
    reason: str | None = None


@dataclass(frozen=True)
class Variation:
    change: str
    fair_rates: tuple[float, ...] | None  # in the order of the table's groups
    under_selected: tuple[Name, ...] | None
    holds: bool | None
    reason: str | None = None


@dataclass(frozen=True)
class Sensitivity:
    under_selected: tuple[Name, ...]  # below their fair rate by more than the tolerance
    survives: bool  # they stay so under every variation that can be computed
    variations: tuple[Variation, ...]
    baseline_factors: tuple[Factors, ...]


def variations(reckoning: Reckoning) -> dict[str, Floats | None]:
    """The fair selection by block under other utilities; None where the function cannot take them."""
    people, function = reckoning.people, reckoning.function
    least = float(min(people.baseline.min(), people.outcome.min()))
    up = abs(people.sum(people.baseline) / people.total) or 1.0
    down = least / 2 if least > 0 else up
    changed = {
        "benefits halved": replace(people, benefit=people.benefit / 2),
        "benefits doubled": replace(people, benefit=people.benefit * 2),
        f"baselines raised by {float(f'{up:.3g}'):,g}": replace(
            people, baseline=people.baseline + float(f"{up:.3g}")
        ),
        f"baselines lowered by {float(f'{down:.3g}'):,g}": replace(
            people, baseline=people.baseline - float(f"{down:.3g}")
        ),
    }

    def select(others: People) -> Floats | None:
        if (function.needs_positive or isinstance(function, Custom)) and others.outcome.min() <= 0:
            return None
        return others.sum_by_group(reckoning.crowd.choose(function, others), len(reckoning.crowd.groups))

    return dict(zip(changed, threads.each(select, changed.values())))


def sensitivity(
    reckoning: Reckoning, groups: Groups, bound: Bools, varied: dict[str, Floats | None], tolerance: float
) -> Sensitivity:
    sizes = groups.total(reckoning.crowd.everyone)[:-1]
    actual, fair = (by_group(groups, reckoning.people, x)[:-1] for x in (reckoning.actual, reckoning.best))

    def short(places: Floats) -> tuple[Name, ...]:
        lacking = bound & (places - actual > tolerance * sizes + 1e-9)
        return tuple(groups.names[at] for at in np.flatnonzero(lacking))

    def variation(change: str, by_block: Floats | None) -> Variation:
        if by_block is None:
            return Variation(change, None, None, None, "some utilities would be 0 or less")
        places = groups.total(by_block)[:-1]
        holds = set(short(fair)) <= set(short(places)) and bool(short(fair)) == bool(short(places))
        return Variation(change, tuple(divide(places, sizes).tolist()), short(places), holds)

    tried = tuple(variation(*item) for item in varied.items())
    overall = reckoning.crowd.places / reckoning.people.total
    factors = _factors(reckoning, groups, fair, np.array([actual, overall * sizes]).T.tolist())
    return Sensitivity(short(fair), all(each.holds is not False for each in tried), tried, factors)


def _factors(
    reckoning: Reckoning, groups: Groups, fair: Floats, targets: Sequence[Sequence[float]]
) -> tuple[Factors, ...]:
    ranking = reckoning.ranking
    if not ranking or ranking.function == AlphaFair(0) or len(groups) > MOST_FACTORS:
        reason = f"there are over {MOST_FACTORS} groups"
        if len(groups) <= MOST_FACTORS:
            reason = f"{reckoning.function} does not rank people by their baseline"
        return tuple(Factors(name, None, None, reason) for name in groups.names)
    everyone = np.cumsum(ranking.sizes)
    queues = ranking.queues(groups.of_block, len(groups) + 1)

    def factors(at: int) -> Factors:
        rows = queues[at].rows
        own, ahead = ranking.people[rows], np.r_[0, np.cumsum(ranking.sizes[rows])]

        def factor(target: float) -> float | None:
            if abs(target - fair[at]) < 1e-9:
                return 1.0
            # The rest keep their order, so the group must draw level with the last of them to get a place.
            wanted = reckoning.crowd.places - target
            if not (target > 0 and 0 < wanted <= everyone[-1] - ahead[-1]):
                return None
            before = int(np.searchsorted(everyone[rows] - ahead[1:], wanted * (1 - 1e-13)))
            rival = int(np.searchsorted(everyone, (wanted + ahead[before]) * (1 - 1e-13)))
            return _level_with(ranking.function, own, target, ranking.people[rival : rival + 1])

        found = [factor(target) for target in targets[at]]
        reason = f"no factor from {1 / _REACH:g} to {_REACH:g} gives that rate" if None in found else None
        return Factors(groups.names[at], found[0], found[1], reason)

    return tuple(threads.each(factors, range(len(groups))))


def _level_with(function: Additive, people: People, target: float, rival: People) -> float | None:
    """The factor on the baselines at which `target` of the people rank above the rival."""
    side = int(np.sign(rival.benefit[0]))
    bar = float(function.score(rival.benefit, rival.baseline, side)[0])

    def above(factor: float) -> Bools:
        return function.score(people.benefit, factor * people.baseline, side) > bar + rounding(bar)

    generous, mean = (1 / _REACH, _REACH)[:: side or 1]
    if people.baseline.min() <= 0:
        return None
    most, fewest = above(generous), above(mean)
    if not people.sum(fewest) < target <= people.sum(most) + 1e-9:
        return None
    for _ in range(26):
        # Only those who are in at one end and out at the other are still undecided.
        target -= people.sum(fewest)
        people = people[most & ~fewest]
        middle = (generous * mean) ** 0.5
        inside = above(middle)
        if people.sum(inside) >= target - 1e-9:
            generous, most, fewest = middle, inside, np.zeros_like(inside)
        else:
            mean, most, fewest = middle, np.ones_like(inside), inside
    return float(f"{(generous * mean) ** 0.5:.6g}")
