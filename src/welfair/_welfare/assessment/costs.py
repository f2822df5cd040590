"""What each parity costs: the best selection that has it, against the best of all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.progress import progress
from welfair._parity.metrics import PARITIES, divide
from welfair._parity.samples import UNSEEN, defined
from welfair._parity.tally import Groups, Name
from welfair._welfare.assessment.loss import NO_GAIN, Reckoning, by_group, excess
from welfair._welfare.constraints.parity import Policies
from welfair._welfare.solvers.master import Unmet

Effect = Literal["gains", "loses", "unchanged"]


@dataclass(frozen=True)
class GroupEffect:
    group: tuple[str | None, ...]
    selection_rate: float | None
    places_gained: float
    effect: Effect  # on the group's welfare


@dataclass(frozen=True)
class ParityCost:
    welfare: float | None
    cost: float | None  # the optimum's welfare less this
    achieved: float | None
    levels_down: bool | None = None  # some group is worse off and none is better off
    groups: tuple[GroupEffect, ...] | None = None
    unconstrained: tuple[Name, ...] | None = None
    reason: str | None = None


def parity_costs(reckoning: Reckoning, groups: Groups, bound: Bools) -> dict[str, ParityCost]:
    names = list(PARITIES) if groups.labelled else ["demographic_parity"]
    if not reckoning.ranking:
        reason = f"{reckoning.function} has no exact selection under a parity"
        return dict.fromkeys(names, ParityCost(None, None, None, reason=reason))
    policies = Policies(reckoning.ranking, groups.of_block, bound, reckoning.crowd.places, fill=True)
    costs = {}
    with progress("Pricing each parity", len(names)) as advance:
        for name in names:
            try:
                if name != "demographic_parity" and not groups.labels_seen(bound):
                    raise Unmet(UNSEEN)
                costs[name] = priced(reckoning, policies, groups, bound, policies.best(name))
            except Unmet as unmet:
                costs[name] = ParityCost(None, None, None, reason=str(unmet))
            advance(1)
    return costs


def priced(
    reckoning: Reckoning, policies: Policies, groups: Groups, bound: Bools, ranked: Floats
) -> ParityCost:
    """`ranked` is the policy's chances, in the ranking's order."""
    ranking = policies.ranking
    change = ranked - policies.unconstrained
    # A solver's crumb on a large differential would outweigh every real change.
    moved = np.flatnonzero(np.abs(change) > 1e-9)
    people, change = ranking.people[moved], change[moved]
    worth = change * policies.differential[moved]
    places, worth, scale = (by_group(groups, people, values) for values in (change, worth, np.abs(worth)))
    sizes = groups.total(reckoning.crowd.everyone)
    rates = divide(by_group(groups, ranking.people, ranked), sizes)
    signs = np.sign(worth) * (np.abs(worth) > 1e-9 * scale)
    effects: dict[float, Effect] = {1: "gains", 0: "unchanged", -1: "loses"}
    welfare = min(ranking.function.value(ranking.people, ranked), reckoning.optimal)
    achieved = reckoning.achieved(welfare)
    return ParityCost(
        welfare,
        excess(reckoning.optimal, welfare),
        achieved,
        bool(signs.min() < 0 and signs.max() <= 0),
        tuple(
            GroupEffect(name, defined(rates[at]), float(places[at]), effects[signs[at]])
            for at, name in enumerate(groups.names_and_unknown)
            if sizes[at]
        ),
        tuple(name for name, held in zip(groups.names, bound) if not held),
        NO_GAIN if achieved is None else None,
    )
