"""One selection of people who each have a row: freely, within a budget or under a parity, and then drawn."""

from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._parity.counts import defined
from welfair._parity.metrics import PARITIES
from welfair._parity.tally import Groups
from welfair._spec.capacity import Capacity
from welfair._welfare.alpha.selector import ArraySelector
from welfair._welfare.assessment.costs import ParityCost, cost_of
from welfair._welfare.assessment.loss import Optimum
from welfair._welfare.constraints.budget import Spending, spend
from welfair._welfare.constraints.parity import ParitySolver
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.lottery import draw
from welfair._welfare.people import People
from welfair._welfare.ranking import Ranking
from welfair._welfare.solvers.cutoff import Cut
from welfair._welfare.solvers.master import Incomparable, Unmet


@dataclass(frozen=True)
class Problem:
    function: Welfare  # additive, with differentials, under a budget or a parity
    capacity: Capacity | None
    fill: bool
    seed: int
    groups: Groups | None  # the finest table of the tally that gave the people their blocks
    budget: float | None
    parity: str | None
    tolerance: float
    min_group: int

    def places(self, people: int) -> float | None:
        return self.capacity.places(people) if self.capacity else None


@dataclass(frozen=True)
class Budget:
    budget: float
    spent: float
    gap: float  # proven: no selection adds more welfare than this one by more than this share
    optimal: bool


@dataclass(frozen=True)
class HeldParity:
    name: str
    tolerance: float
    difference: float | None  # in the chances
    drawn_difference: float | None  # in the selection that the lottery drew
    price: ParityCost


class Allocation:
    """The best selection for the capacity alone. `cut` has the chances, and `selected` the lottery's draw."""

    def __init__(self, problem: Problem, people: People) -> None:
        self.problem, self.people, self.places = problem, people, problem.places(len(people))
        self.cut, strata = self._solve()
        rows = self.cut.level
        self.selected: Bools = self.cut.above.copy()
        self.selected[rows] = draw(self.cut.share, self._lottery_keys(strata), problem.seed)

    def rank(self) -> Floats:
        function = self.problem.function
        if not isinstance(function, Additive):
            return np.full(len(self.people), np.nan)
        return Ranking.of(function, self.people).rank

    def utilitarian(self) -> Floats:
        """The chances with the most total benefit."""
        return AlphaFair(0.0).choose(self.people, self.places or 0, fill=self.problem.fill)

    def budget(self) -> Budget | None:
        return None

    def parity(self) -> HeldParity | None:
        return None

    def _solve(self) -> tuple[Cut, Floats | Ints | None]:
        """The chances, and any strata in each of which the lottery must give the expected number of places."""
        function, groups, fill = self.problem.function, self.problem.groups, self.problem.fill
        assert self.places
        if isinstance(function, Additive):
            return function.cut(self.people, self.places, fill=fill), None
        people = function.view(self.people, groups.of_block) if groups is not None else self.people
        return Cut.of(
            function.choose(people, self.places, fill=fill)
        ), people.block if function.uses_groups else None

    def _lottery_keys(self, strata: Floats | Ints | None) -> list[Floats | Ints]:
        """People with the same utilities win exactly their share. Under one ranking, all who tie are such people."""
        rows, people = self.cut.level, self.people
        if strata is None and isinstance(self.problem.function, Additive):
            return [self.cut.share]
        keys: list[Floats | Ints] = [self.cut.share, people.benefit[rows], people.baseline[rows]]
        return keys if strata is None else [strata[rows], *keys]


class WithinBudget(Allocation):
    def __init__(self, problem: Problem, people: People, cost: Floats, budget: float) -> None:
        self._cost, self._budget = cost, budget
        super().__init__(problem, people)

    def utilitarian(self) -> Floats:
        return self._spend(AlphaFair(0.0)).chance

    def budget(self) -> Budget:
        return Budget(self._budget, self._spending.spent, self._spending.gap, self._spending.optimal)

    def _solve(self) -> tuple[Cut, Floats]:
        self._spending = self._spend(self.problem.function)
        return Cut.of(self._spending.chance), self._cost

    def _spend(self, function: Welfare) -> Spending:
        assert isinstance(function, Additive)
        return spend(function, self.people, self._cost, self._budget, self.places, fill=self.problem.fill)


class UnderParity(Allocation):
    def __init__(self, problem: Problem, people: People, groups: Groups, name: str) -> None:
        self._groups, self._name = groups, name
        super().__init__(problem, people)

    def parity(self) -> HeldParity:
        price = cost_of(self._ranked_chance, self._solver, self._optimum)
        return HeldParity(
            self._name, self.problem.tolerance, self._gap(self.cut.chance), self._gap(self.selected), price
        )

    def _solve(self) -> tuple[Cut, Ints]:
        problem, groups, parity = self.problem, self._groups, PARITIES[self._name]
        assert self.places
        selector = ArraySelector(self.people, self.places, groups.of_block)
        self._optimum = Optimum(selector, problem.function, fill=problem.fill)
        ranking = self._optimum.ranking
        assert ranking
        self._solver = ParitySolver(
            ranking, groups, groups.comparable(problem.min_group), self.places, fill=problem.fill
        )
        try:
            self._ranked_chance = self._solver.best(parity, problem.tolerance)
        except Unmet as unmet:
            raise InputError(
                f"Cannot select with {parity.title}: {unmet}. {self._remedy(unmet)}", "parity"
            ) from None
        return Cut.of(ranking.unsorted(self._ranked_chance)), groups.of_block[self.people.blocks]

    def _lottery_keys(self, strata: Floats | Ints | None) -> list[Floats | Ints]:
        """Each group draws among those between its cut-offs, whatever their utilities."""
        assert strata is not None
        return [strata[self.cut.level], self.cut.share]

    def _remedy(self, unmet: Unmet) -> str:
        if isinstance(unmet, Incomparable):
            return f"Check {arg('group')} and {arg('qualified')}."
        fill = "" if self.problem.fill else f", {arg('fill', True)}"
        return f"Try a larger {arg('tolerance')}, another capacity{fill} or another parity."

    def _gap(self, chance: Floats | Bools) -> float | None:
        people, blocks = self.people, len(self._groups.of_block)
        counts = self._groups.counts_of(
            people.sum_by_block(chance, blocks), people.sum_by_block(people.counts, blocks)
        )
        rates = [metric(counts)[self._solver.bound] for metric in PARITIES[self._name].metrics]
        return defined(np.max([np.fmax.reduce(each) - np.fmin.reduce(each) for each in rates]))


def allocate(problem: Problem, people: People, cost: Floats | None) -> Allocation:
    if cost is not None and problem.budget is not None:
        return WithinBudget(problem, people, cost, problem.budget)
    if problem.groups is not None and problem.parity:
        return UnderParity(problem, people, problem.groups, problem.parity)
    return Allocation(problem, people)
