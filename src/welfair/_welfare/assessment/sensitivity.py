"""How far the assumed utilities can move before the finding does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.tolerances import NOBODY
from welfair._parity.counts import divide
from welfair._parity.tally import Groups, Name
from welfair._welfare.assessment.factors import Factors, baseline_factors
from welfair._welfare.assessment.loss import Assessment, Optimum, by_named_group
from welfair._welfare.people import People

_UNUSABLE = "some utilities would be 0 or less, or beyond the welfare function's range"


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


def vary(optimum: Optimum) -> dict[str, Floats | None]:
    """The best selection by block under other utilities; None where the function cannot take them."""
    people = optimum.people
    least = float(min(people.baseline.min(), people.outcome.min()))
    mean = abs(people.sum(people.baseline) / people.total) or 1.0
    up, down = _rounded(mean), _rounded(least / 2 if least > 0 else mean)
    changed = {
        "benefits halved": replace(people, benefit=people.benefit / 2),
        "benefits doubled": replace(people, benefit=people.benefit * 2),
        f"baselines raised by {up:,g}": replace(people, baseline=people.baseline + up),
        f"baselines lowered by {down:,g}": replace(people, baseline=people.baseline - down),
    }
    return {change: _selected_by_block(optimum, others) for change, others in changed.items()}


def sensitivity(
    assessment: Assessment,
    groups: Groups,
    bound: Bools,
    varied: Mapping[str, Floats | None],
    tolerance: float,
) -> Sensitivity:
    optimum = assessment.optimum
    sizes = optimum.sizes(groups)
    actual = by_named_group(groups, optimum.people, assessment.actual)
    best = by_named_group(groups, optimum.people, optimum.chance)

    def under_selected(places: Floats) -> tuple[Name, ...]:
        lacking = bound & (places - actual > tolerance * sizes + NOBODY)
        return tuple(name for name, lacks in zip(groups.names, lacking) if lacks)

    found = under_selected(best)

    def variation(change: str, by_block: Floats | None) -> Variation:
        if by_block is None:
            return Variation(change, None, None, None, _UNUSABLE)
        places = groups.named_total(by_block)
        now = under_selected(places)
        holds = set(found) <= set(now) if found else not now
        return Variation(change, tuple(divide(places, sizes).tolist()), now, holds)

    variations = tuple(variation(change, by_block) for change, by_block in varied.items())
    at_overall_rate = optimum.places / optimum.people.total * sizes
    return Sensitivity(
        under_selected=found,
        survives=all(each.holds is not False for each in variations),
        variations=variations,
        baseline_factors=baseline_factors(optimum, groups, best, actual, at_overall_rate),
    )


def _rounded(amount: float) -> float:
    return float(f"{amount:.3g}")


def _selected_by_block(optimum: Optimum, people: People) -> Floats | None:
    function, selector = optimum.function, optimum.selector
    if function.needs_positive and not people.within(np.finfo(float).tiny, np.inf):
        return None
    try:
        function.check(people)
    except InputError:
        return None
    return people.sum_by_block(selector.choose(function, people), len(selector.group_of_block))
