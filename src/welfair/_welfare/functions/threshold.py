"""Welfare functions that change from maximin to utilitarian at a distance T from the worst-off person.

Each is written as the mean of a term for each person. That ranks selections as the published sums do, and
equals u when everyone has u, so it is already in the user's units.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.errors import InputError
from welfair._base.words import persons
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.upgrades import choose_by_upgrades
from welfair._welfare.people import People
from welfair._welfare.solvers.decimals import decimal_scale
from welfair._welfare.solvers.floors import Floored
from welfair._welfare.unique_rows import unique_rows

LEXIMAX_MOST_PEOPLE = 10_000  # it can take a stage for each person, so its time grows with their square


@dataclass(frozen=True)
class Threshold(Welfare, Floored):
    parameter: float
    parameter_name = "T"

    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        exact = self
        # Who is worst off must not turn on rounding, as a later stage of leximax builds on the answer.
        scale = decimal_scale(np.r_[people.benefit, people.baseline])
        if scale:
            people = People(
                np.round(people.benefit * scale), np.round(people.baseline * scale), people.weight
            )
            exact = replace(self, parameter=float(f"{self.parameter * scale:.15g}"))

        def upgrade(people: People, upgrades: float) -> Floats:
            unique = unique_rows(people, people.baseline, people.benefit)
            return exact.upgrade(unique.people, upgrades)[unique.inverse]

        return choose_by_upgrades(people, places, upgrade, fill=fill)

    def value(self, people: People, chance: Floats) -> float:
        return self.total(people, chance, _worst(people, chance)) / people.total

    def scan(self, people: People) -> Floats:
        """Even steps across most of the utilities, then long ones across the tail. Past it T does nothing."""
        utility = np.unique(np.r_[people.baseline, people.outcome])
        bulk, spread = np.quantile(utility - utility[0], [0.95, 1], method="higher")
        if not spread:
            return np.array([0, math.inf])
        step = _round_up(bulk / 28)
        even = step * np.arange(math.ceil(bulk / step) + 1)
        tail = [_round_up(x) for x in np.geomspace(even[-1], spread, 5)[1:]] if spread > even[-1] else []
        return np.unique([float(f"{x:.12g}") for x in (*even, *tail, math.inf)])


@dataclass(frozen=True)
class UtilityThreshold(Threshold):
    """Hooker and Williams: everyone within T of the worst off counts as the worst off.

    T = 0 is utilitarian, and a large T is maximin.
    """

    name = "utility-threshold"

    def term(self, utility: Floats, floor: float) -> Floats:
        return np.maximum(utility - self.parameter, floor)

    def gain(self, people: People, floor: Floats | float) -> Floats:
        return _gain_above(people, floor + self.parameter)

    def breakpoints(self, people: People, dual: float) -> list[Floats]:
        free = np.maximum(people.baseline, people.outcome - dual) - self.parameter
        upgraded = people.outcome - self.parameter
        return [free, np.maximum(free, people.baseline), np.maximum(upgraded, people.baseline)]


@dataclass(frozen=True)
class EquityThreshold(Threshold):
    """Utility more than T above the worst off counts for nothing.

    T = 0 is maximin, and a large T is utilitarian.
    """

    name = "equity-threshold"

    def term(self, utility: Floats, floor: float) -> Floats:
        return np.minimum(utility, floor + self.parameter)

    def gain(self, people: People, floor: Floats | float) -> Floats:
        return np.clip(floor - people.baseline + self.parameter, 0, people.benefit)

    def breakpoints(self, people: People, dual: float) -> list[Floats]:
        low, high = people.baseline - self.parameter, people.outcome - self.parameter
        upgraded = np.minimum(np.minimum(low + dual, people.baseline), high)
        return [np.full(len(people), -np.inf), low, upgraded, high]


@dataclass(frozen=True)
class LeximaxThreshold(UtilityThreshold):
    """Chen and Hooker: the utility threshold, then again for each next worst-off person within T.

    T = 0 is utilitarian, and a large T is leximin.
    """

    name = "leximax-threshold"
    measure = (
        "the utility that would be as good if everyone had it, by the first stage (the utility threshold)"
    )

    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        others = "or use utility-threshold:T, which is its first stage."
        if not people.are_whole(places):
            raise InputError(
                f"{self.name} settles one person at a time, so it cannot use fractional weights. "
                f"Give whole counts, {others}"
            )
        if people.total > LEXIMAX_MOST_PEOPLE:
            raise InputError(
                f"{self.name} takes at most {persons(LEXIMAX_MOST_PEOPLE)}, and there are "
                f"{people.total:,.0f}. Give fewer, {others}"
            )
        return super().choose(people, places, fill=fill)

    def upgrade(self, people: People, upgrades: float, least: float = -math.inf) -> Floats:
        """Solve the first stage. Then fix the worst-off person and solve again for the rest, until nothing can move."""
        chance = super().upgrade(people, upgrades, least)
        stage = _LaterStage(_worst(people, chance) + self.parameter)
        unfixed = people.counts.copy()
        upgraded = np.round(chance * unfixed)
        while True:
            waiting = np.flatnonzero((upgraded < unfixed) & (people.benefit > 0))
            floor = float(people.baseline[waiting].min(initial=math.inf))
            # Later stages only ever move upgrades to those who wait under the ceiling, from people above them.
            if floor >= stage.ceiling or not upgraded[people.baseline > floor].any():
                return upgraded / people.counts
            cannot_rise = (unfixed > 0) & (people.outcome <= floor)
            if cannot_rise.any():
                unfixed[cannot_rise] = 0
            else:
                unfixed[waiting[0]] -= 1  # of the worst off, the one with least to gain
            rows = np.flatnonzero(unfixed)
            rest = People(people.benefit[rows], people.baseline[rows], unfixed[rows])
            upgraded[rows] = np.round(stage.upgrade(rest, upgraded[rows].sum(), floor) * unfixed[rows])


@dataclass(frozen=True)
class _LaterStage(Floored):
    """The leximax objective among the people not yet fixed. The ceiling is T above the first one fixed."""

    ceiling: float

    def term(self, utility: Floats, floor: float) -> Floats:
        return min(floor, self.ceiling) + np.maximum(utility - self.ceiling, 0)

    def gain(self, people: People, floor: Floats | float) -> Floats:
        return _gain_above(people, self.ceiling)

    def breakpoints(self, people: People, dual: float) -> list[Floats]:
        return [np.full(len(people), -np.inf), np.full(len(people), self.ceiling)]


def _gain_above(people: People, level: Floats | float) -> Floats:
    return np.clip(people.baseline - level + people.benefit, 0, people.benefit)


def _worst(people: People, chance: Floats) -> float:
    """The lowest utility that anyone can end with."""
    return float(np.r_[people.baseline[chance < 1], people.outcome[chance > 0]].min())


def _round_up(number: float) -> float:
    power = 10.0 ** math.floor(math.log10(number))
    return next(power * digits for digits in (1, 1.5, 2, 2.5, 4, 5, 10, 15) if power * digits >= number)
