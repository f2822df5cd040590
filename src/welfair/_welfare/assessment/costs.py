"""What each parity costs: the best selection that has it, against the best of all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.progress import progress
from welfair._base.tolerances import NOBODY
from welfair._parity import metrics
from welfair._parity.counts import defined, divide
from welfair._parity.samples import UNSEEN
from welfair._parity.tally import Groups, Name
from welfair._welfare.assessment.loss import NO_GAIN, Optimum, by_group, excess
from welfair._welfare.constraints.parity import ParitySolver
from welfair._welfare.solvers.master import Unmet

Effect = Literal["gains", "loses", "unchanged"]
_EFFECTS: dict[float, Effect] = {1: "gains", 0: "unchanged", -1: "loses"}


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

    @classmethod
    def undefined(cls, reason: str) -> "ParityCost":
        return cls(None, None, None, reason=reason)

    def affected(self, effect: Effect) -> list[tuple[str | None, ...]]:
        """The groups that gain, or that lose, starting with the one whose places change most."""
        rows = sorted(self.groups or (), key=lambda row: -abs(row.places_gained))
        return [row.group for row in rows if row.effect == effect]


def parity_costs(optimum: Optimum, groups: Groups, bound: Bools) -> dict[str, ParityCost]:
    parities = metrics.parities(groups.labelled)
    if not optimum.ranking:
        reason = f"{optimum.function} has no exact selection under a parity"
        return dict.fromkeys(parities, ParityCost.undefined(reason))
    solver = ParitySolver(optimum.ranking, groups, bound, optimum.places, fill=True)
    costs = {}
    with progress("Pricing each parity", len(parities)) as advance:
        for name, parity in parities.items():
            try:
                if parity.needs_labels and not groups.labels_seen(bound):
                    raise Unmet(UNSEEN)
                costs[name] = cost_of(solver.best(parity), solver, optimum)
            except Unmet as unmet:
                costs[name] = ParityCost.undefined(str(unmet))
            advance(1)
    return costs


def cost_of(chance: Floats, solver: ParitySolver, optimum: Optimum) -> ParityCost:
    """`chance` is one of the solver's selections."""
    people, groups = solver.ranking.people, solver.groups
    change = chance - solver.unconstrained
    # A solver's rounding, times a large differential, would outweigh every real change.
    moved = np.flatnonzero(np.abs(change) > NOBODY)
    gains = change[moved] * solver.differential[moved]
    places, net, gross = (
        by_group(groups, people[moved], each) for each in (change[moved], gains, np.abs(gains))
    )
    signs = np.sign(net) * (np.abs(net) > NOBODY * gross)

    sizes = groups.total(optimum.selector.pool.everyone)
    rates = divide(by_group(groups, people, chance), sizes)
    welfare = min(optimum.function.value(people, chance), optimum.welfare)
    achieved = optimum.achieved(welfare)
    return ParityCost(
        welfare=welfare,
        cost=excess(optimum.welfare, welfare),
        achieved=achieved,
        levels_down=bool(signs.min() < 0 and signs.max() <= 0),
        groups=tuple(
            GroupEffect(name, defined(rates[at]), float(places[at]), _EFFECTS[signs[at]])
            for at, name in enumerate(groups.names_and_unknown)
            if sizes[at]
        ),
        unconstrained=tuple(name for name, held in zip(groups.names, solver.bound) if not held),
        reason=NO_GAIN if achieved is None else None,
    )
