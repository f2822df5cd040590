"""The linear program behind a parity, solved by column generation (Dantzig and Wolfe).

Each group g draws its cut-off k with probability p[g, k]. With taken[g, k] the people whom that cut-off takes:

    minimise    sum of p[g, k] regret[g, k]
    subject to  sum over k of p[g, k] = 1, for each group
                sum of p[g, k] taken[g, k] = the places
                the caller's linear constraints on each group's expected people, by label

Regret is how far the people whom a cut-off wrongly takes or leaves are from the unconstrained cut-off. It differs
from the welfare lost by a constant, but its terms never cancel.

A group has as many cut-offs as people, so:

1. Solve the restricted master LP, over a pool of a few cut-offs from each group.
2. If it is infeasible, minimise the violation in the same way (phase one). If some remains, nothing meets it.
3. Price every cut-off at the duals, and add each group's cheapest to the pool, with some around it.
4. Stop when the reduced costs show that no cut-off could save more than `ACCURACY` of the regret.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._welfare.solvers.simplex import FEASIBLE, LinearProgram

ACCURACY = 1e-7  # the share of a mixture's regret that a better one might still save
_CEILING = 1e7  # on scaled costs, beyond which the solver would lose the small ones
_RESCALE = 100.0  # the costs are scaled afresh when the regret is this many times from their scale
_UNUSED = 1e-12  # a probability that is only the solver's rounding
_FIRST_POOL = 120  # cut-offs, over all groups
_MOST_ROUNDS = 300
# Free variables, used or not. Which of several equally good mixtures HiGHS returns depends on the number of columns,
# and the same input must go on selecting the same people.
_COMMONS = 2


class Unmet(Exception):
    """The parity has no best selection here. The message says why."""


class Incomparable(Unmet):
    """There are no two groups to hold equal, so no other tolerance or capacity would help."""


class ThresholdCurve(NamedTuple):
    """One group's cut-offs."""

    people: Floats  # whom each takes, by label and cut-off
    regret: Floats

    def cheapest(self, objective_weight: float, dual_value: Floats) -> tuple[int, float]:
        """The pricing problem: the cut-off with the least weighted regret less its people's value, and that amount."""
        with np.errstate(over="ignore"):
            net = objective_weight * self.regret - np.einsum("l,lk", dual_value, self.people)
        best = int(net.argmin())
        return best, float(net[best])


class Constraint(NamedTuple):
    """low <= coefficients . (a group's selected people, by label) - a free variable, if any <= high."""

    group: int
    coefficients: Floats
    low: float
    high: float
    common: int | None = None  # which free variable: a value that several groups' constraints have in common


class Duals(NamedTuple):
    """What raising each row of the master LP would add to its objective."""

    groups: Floats
    places: float
    constraints: Floats

    def over(self, unit: float) -> "Duals":
        return Duals(self.groups / unit, self.places / unit, self.constraints / unit)


class Mixture(NamedTuple):
    """A solution of the master LP."""

    feasible: bool  # if not, this is the nearest to the constraints, and `regret` is how far off it is
    regret: float
    cutoffs: list[Ints]  # by group
    probabilities: list[Floats]
    duals: Duals


class MasterLP:
    """`vacancy` is the regret of leaving a place empty, or None if that is not allowed.

    The pool is kept from one call to the next, since a search solves many nearly equal problems.
    """

    def __init__(self, curves: Sequence[ThresholdCurve], places: float, vacancy: float | None) -> None:
        self.curves, self._places, self._vacancy = curves, places, vacancy
        spread = np.linspace(0, 1, max(_FIRST_POOL // len(curves), 8))
        self._pool = [
            np.union1d((spread * (len(curve.regret) - 1)).round().astype(int), curve.regret.argmin())
            for curve in curves
        ]
        self._scale = float(np.median(self._regrets())) or 1.0
        self._was_feasible = True  # neighbouring problems are mostly feasible or infeasible together

    def solve(self, constraints: Sequence[Constraint], rival: float = inf) -> Mixture:
        """The best mixture. One that cannot get below the `rival` regret is only roughly the best."""
        for _ in range(_MOST_ROUNDS):
            mixture = self._restricted(constraints) if self._was_feasible else None
            if not mixture:
                nearest = self._phase_one(constraints)
                mixture = self._restricted(constraints) if nearest.regret <= FEASIBLE else None
                self._was_feasible = mixture is not None
                if not mixture:
                    return nearest
            if mixture.regret == 0:
                return mixture
            worth_saving = max(ACCURACY * mixture.regret, (mixture.regret - rival) / 10)
            if not 1 / _RESCALE < mixture.regret / self._scale < _RESCALE:
                self._scale = mixture.regret
            elif not self._add_columns(constraints, mixture, worth_saving):
                return mixture
        raise Unmet("the solver did not settle on a best selection; use a smaller alpha")

    def lower_bound(self, *pairs: tuple[Mixture, Sequence[Constraint]]) -> tuple[float, float]:
        """Weak duality: an amount that the regret times some weight cannot go below, and that weight.

        It holds for any mixture's duals on any constraints without a common value. Several pairs are averaged. The
        weight is 0 for the duals of an infeasible problem, and then a positive amount proves infeasibility.
        """
        weight, of_places, amount = 0.0, 0.0, 0.0
        dual_values = np.zeros((len(self.curves), len(self.curves[0].people)))
        for mixture, constraints in pairs:
            size = np.abs(np.r_[mixture.duals.places, mixture.duals.constraints]).sum() or 1.0
            duals = mixture.duals.over(size * len(pairs))
            lows, highs = np.array([[each.low, each.high] for each in constraints]).T
            binding = np.where(duals.constraints > 0, lows, highs)
            duals.constraints[np.isinf(binding)] = 0  # only rounding gives a dual that sign
            weight += mixture.feasible / (size * len(pairs))
            of_places += duals.places
            amount += float(duals.constraints @ np.where(np.isinf(binding), 0, binding))
            dual_values += self._dual_values(constraints, duals)
        if self._vacancy is not None:
            of_places = min(of_places, weight * self._vacancy * self._places)
        cheapest = sum(curve.cheapest(weight, own)[1] for curve, own in zip(self.curves, dual_values))
        return amount + of_places + cheapest, weight

    def _regrets(self) -> Floats:
        return np.concatenate([curve.regret[pool] for curve, pool in zip(self.curves, self._pool)])

    def _dual_values(self, constraints: Sequence[Constraint], duals: Duals) -> Floats:
        """Of one more selected person, by group and label."""
        values = np.full((len(self.curves), len(self.curves[0].people)), duals.places / self._places)
        for dual, constraint in zip(duals.constraints, constraints):
            values[constraint.group] += dual * constraint.coefficients
        return values

    def _phase_one(self, constraints: Sequence[Constraint]) -> Mixture:
        while True:
            mixture = self._restricted(constraints, elastic=True)
            if not mixture:
                raise Unmet("the solver failed")
            if mixture.regret <= FEASIBLE / 10 or not self._add_columns(
                constraints, mixture, mixture.regret / 10
            ):
                return mixture

    def _restricted(self, constraints: Sequence[Constraint], *, elastic: bool = False) -> Mixture | None:
        """Solve over the pool. If `elastic`, the places and the constraints may be missed, and only that costs."""
        places_row = len(self.curves)  # after a row for each group, and before those of the constraints
        program, pools, vacant = self._program(constraints)
        objective = np.zeros(program.width)
        if elastic:
            for row in range(places_row, places_row + 1 + len(constraints)):
                program.add_entries(row, program.add_columns(2, 0, inf), [1, -1])
            cost = objective = np.r_[objective, np.ones(program.width - len(objective))]
        else:
            objective[: pools[-1].stop] = self._regrets()
            objective[vacant] = (self._vacancy or 0) * self._places
            cost = np.minimum(objective, _CEILING * self._scale) / self._scale

        optimum = program.minimise(cost)
        if not optimum:
            return None
        used = np.where(optimum.x > _UNUSED, optimum.x, 0)
        shares = [used[columns] for columns in pools]
        duals = optimum.duals * (1 if elastic else self._scale)
        return Mixture(
            feasible=not elastic,
            regret=float(objective @ used),
            cutoffs=[pool[share > 0] for pool, share in zip(self._pool, shares)],
            probabilities=[share[share > 0] / share.sum() for share in shares],
            duals=Duals(duals[:places_row], duals[places_row], duals[places_row + 1 :]),
        )

    def _program(self, constraints: Sequence[Constraint]) -> tuple[LinearProgram, list[range], range]:
        """Also gives the columns of each group's pool, and that of the share of places left vacant."""
        places_row = len(self.curves)
        program = LinearProgram(np.r_[np.ones(places_row + 1), np.zeros(len(constraints))])
        people = [curve.people[:, pool] for curve, pool in zip(self.curves, self._pool)]
        pools = [program.add_columns(len(pool), 0, inf) for pool in self._pool]
        for group, columns in enumerate(pools):
            program.add_entries(group, columns, np.ones(len(columns)))
            program.add_entries(places_row, columns, people[group].sum(axis=0) / self._places)
        vacant = program.add_columns(1, 0, 0 if self._vacancy is None else 1)
        program.add_entries(places_row, vacant, [1])
        for row, each in enumerate(constraints, places_row + 1):
            program.add_entries(row, pools[each.group], each.coefficients @ people[each.group])
            program.add_entries(row, program.add_columns(1, each.low, each.high), [-1])
        commons = max([_COMMONS, *(each.common + 1 for each in constraints if each.common is not None)])
        free = [program.add_columns(1, -inf, inf) for _ in range(commons)]
        for row, each in enumerate(constraints, places_row + 1):
            if each.common is not None:
                program.add_entries(row, free[each.common], [-1])
        return program, pools, vacant

    def _add_columns(self, constraints: Sequence[Constraint], mixture: Mixture, worth_saving: float) -> bool:
        """Add each group's cheapest cut-off and some around it, unless they could not save so much."""
        unit = self._scale if mixture.feasible else 1.0
        duals = mixture.duals.over(unit)
        dual_values = self._dual_values(constraints, duals)
        saving, additions = 0.0, {}
        for group, curve in enumerate(self.curves):
            best, net = curve.cheapest(mixture.feasible / unit, dual_values[group])
            if net < duals.groups[group] and best not in self._pool[group]:
                saving += duals.groups[group] - net
                steps = 4 ** np.arange(int(np.log2(len(curve.regret) / 4 + 1) / 2))
                additions[group] = np.clip(best + np.r_[0, steps, -steps], 0, len(curve.regret) - 1)
        if saving <= worth_saving / unit:
            return False
        for group, cutoffs in additions.items():
            self._pool[group] = np.union1d(self._pool[group], cutoffs)
        return True
