"""How far the assumed utilities can move before the finding does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._parity.metrics import divide
from welfair._parity.tally import Groups, Name
from welfair._welfare.assessment.loss import Reckoning, by_group
from welfair._welfare.functions.additive import Additive
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import rounding

MOST_FACTORS = 100  # groups
_REACH = 100.0  # the largest factor that is tried, and its inverse the smallest
_NO_FACTOR = f"no factor from {1 / _REACH:g} to {_REACH:g} gives that rate"


@dataclass(frozen=True)
class Factors:
    """The factor nearest 1 on one group's baselines, and no one else's, at which its fair rate reaches..."""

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
        if function.needs_positive and not others.within(np.finfo(float).tiny, np.inf):
            return None
        try:
            function.check(others)
        except InputError:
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
        return tuple(name for name, lacks in zip(groups.names, lacking) if lacks)

    def variation(change: str, by_block: Floats | None) -> Variation:
        if by_block is None:
            return Variation(
                change,
                None,
                None,
                None,
                "some utilities would be 0 or less, or beyond the welfare function's range",
            )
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
    ranking, places = reckoning.ranking, reckoning.crowd.places
    reason = None
    if not ranking or getattr(ranking.function, "parameter", None) == 0:
        reason = f"{reckoning.function} does not rank people by their baseline"
    elif len(groups) > MOST_FACTORS:
        reason = f"there are over {MOST_FACTORS} groups"
    if reason or not ranking:
        return tuple(Factors(name, None, None, reason) for name in groups.names)
    everyone = np.cumsum(ranking.sizes)
    queues = ranking.queues(groups.of_block, len(groups) + 1)
    crumb = 1e-12 * everyone[-1]

    def factors(at: int) -> Factors:
        rows = queues[at].rows
        own, ahead = ranking.people[rows], np.r_[0, np.cumsum(ranking.sizes[rows])]
        others_ahead = everyone[rows] - ahead[1:]

        def factor(target: float) -> tuple[float | None, str | None]:
            if abs(target - fair[at]) <= crumb:
                return 1.0, None
            if own.baseline.min() <= 0:
                return None, "a factor means nothing for baselines of 0 or less"
            # The rest keep their order, so the group must pass the first of them who is to go without a
            # place, or fall behind the last who is to have one.
            rise = bool(target > fair[at])
            wanted = places - target + (crumb if rise else -crumb)
            if not 0 < wanted < everyone[-1] - ahead[-1]:
                return None, _NO_FACTOR
            rival = int(np.searchsorted(everyone, wanted + ahead[np.searchsorted(others_ahead, wanted)]))
            # Those who tie with the rival have yet to cross, whichever way the group must go.
            before = int(
                np.searchsorted(ranking.step[rows], ranking.step[rival], "left" if rise else "right")
            )
            movers = own[before:] if rise else own[:before]
            needed = abs(target - ahead[before]) - crumb
            found, tied = _passing(ranking.function, movers, needed, ranking.people[rival : rival + 1], rise)
            if found is None:
                return None, _NO_FACTOR
            if ranking.function.needs_positive and (found * own.baseline + own.benefit).min() <= 0:
                return None, "the factor would take some utilities to 0 or less"
            return found, "tied people move together, so the rate may jump past the target" if tied else None

        found, reasons = zip(*map(factor, targets[at]))
        reason = "; ".join(dict.fromkeys(filter(None, reasons))) or None
        return Factors(groups.names[at], found[0], found[1], reason)

    return tuple(threads.each(factors, range(len(groups))))


def _passing(
    function: Additive, people: People, needed: float, rival: People, rise: bool
) -> tuple[float | None, bool]:
    """The factor at which `needed` of the people cross the rival, and whether more cross with them."""
    side = int(np.sign(rival.benefit[0]))
    bar = float(function.score(rival.benefit, rival.baseline, side)[0])
    # A higher baseline shrinks both a gain and a harm.
    reach = 1 / _REACH if rise == (side > 0) else _REACH

    def passed(factor: float) -> Bools:
        score = function.score(people.benefit, factor * people.baseline, side)
        return score > bar + rounding(bar) if rise else ~(score >= bar - rounding(bar))

    # Most factors are near 1, and the cube tries those first, which settles most people in a step or two.
    near, far = 0.0, 1.0
    for _ in range(34):
        middle = (near + far) / 2
        moved = passed(reach ** (middle**3))
        if (count := people.sum(moved)) >= needed:
            far, people = middle, people[np.flatnonzero(moved)]
        else:
            near, needed, people = middle, needed - count, people[np.flatnonzero(~moved)]
    if far == 1 or not side:
        return None, False
    # Rounded away from 1, so that the figure as given still does it.
    digits = Context(7, ROUND_FLOOR if reach < 1 else ROUND_CEILING)
    return float(digits.create_decimal(reach ** (far**3))), people.total >= needed + 1 - 1e-6
