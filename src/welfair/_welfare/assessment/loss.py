"""The welfare of the actual decisions beside the best at the same capacity, and where the rest was lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.tolerances import SUM_ROUNDING
from welfair._parity.counts import divide
from welfair._parity.tally import Groups
from welfair._welfare.alpha.selector import ArraySelector
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People
from welfair._welfare.ranking import Ranking
from welfair._welfare.solvers.cutoff import reached

NO_GAIN = "the best selection of so many people is no better than selecting nobody"


@dataclass(frozen=True)
class WelfareSummary:
    function: str
    measure: str
    places: float
    nobody: float
    lottery: float  # equal chances for everyone
    actual: float
    optimal: float
    lost: float
    achieved: float | None  # (actual - nobody) / (optimal - nobody)
    lottery_achieved: float | None
    fewer_places: float | None  # that the best selection would need, to do as much good as the actual one
    harmed: float  # among those actually selected
    harmed_at_optimum: float
    alpha: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Loss:
    between_groups: float | None  # the optimum, less the best selection with today's group totals
    within_groups: float | None  # that, less the actual: the wrong people were chosen
    reason: str | None = None


class Split(NamedTuple):
    """A cut-off that some figure depends on."""

    row: int
    among: Bools  # the blocks that it divides


class Optimum:
    """The best selection of some people by one welfare function, as the yardstick for any other."""

    def __init__(self, selector: ArraySelector, function: Welfare, *, fill: bool = True) -> None:
        self.selector, self.function, self._fill = selector, function, fill
        self.people, self.places = selector.people, selector.places

    @cached_property
    def chance(self) -> Floats:
        return self.selector.choose(self.function, fill=self._fill)

    @cached_property
    def ranking(self) -> Ranking | None:
        return Ranking.of(self.function, self.people) if isinstance(self.function, Additive) else None

    @cached_property
    def nobody(self) -> float:
        return self.value(np.zeros(len(self.people)))

    @cached_property
    def welfare(self) -> float:
        return self.value(self.chance)

    def value(self, chance: Floats) -> float:
        return self.selector.value(self.function, chance)

    def achieved(self, welfare: float) -> float | None:
        """The share of the possible gain over selecting nobody."""
        gain = excess(self.welfare, self.nobody)
        return (welfare - self.nobody) / gain if gain > 0 and excess(self.welfare, welfare) >= 0 else None

    def rates(self, groups: Groups) -> Floats:
        """Each group's fair rate."""
        return divide(by_named_group(groups, self.people, self.chance), self.sizes(groups))

    def sizes(self, groups: Groups) -> Floats:
        return groups.named_total(self.selector.pool.everyone)


class Assessment:
    """`actual` is 1 for the rows that were selected and 0 for the rest."""

    def __init__(self, optimum: Optimum, actual: Floats) -> None:
        self.optimum, self.actual = optimum, actual

    @cached_property
    def summary(self) -> WelfareSummary:
        optimum = self.optimum
        people, places, function = optimum.people, optimum.places, optimum.function
        lottery, actual = (
            optimum.value(np.full(len(people), places / people.total)),
            optimum.value(self.actual),
        )
        reasons = []
        if optimum.achieved(optimum.welfare) is None:
            reasons.append(NO_GAIN)
        if min(excess(optimum.welfare, lottery), excess(optimum.welfare, actual)) < 0:
            reasons.append(f"this one number does not rank selections as {function} does")
        if self._places_to_match is None:
            reasons.append(f"{function} has no differentials to count places by")
        return WelfareSummary(
            function=str(function),
            measure=function.measure,
            places=places,
            nobody=optimum.nobody,
            lottery=lottery,
            actual=actual,
            optimal=optimum.welfare,
            lost=excess(optimum.welfare, actual),
            achieved=optimum.achieved(actual),
            lottery_achieved=optimum.achieved(lottery),
            fewer_places=None if self._places_to_match is None else max(places - self._places_to_match, 0.0),
            harmed=people.sum(self.actual * (people.benefit < 0)),
            harmed_at_optimum=people.sum(optimum.chance * (people.benefit < 0)),
            alpha=function.parameter if isinstance(function, AlphaFair) else None,
            reason="; ".join(reasons) or None,
        )

    def loss(self, groups: Groups) -> Loss:
        optimum, ranking = self.optimum, self.optimum.ranking
        if not ranking:
            return Loss(None, None, f"{optimum.function} has no exact selection at fixed group totals")
        chance = np.zeros(len(optimum.people))
        for group, places in zip(
            ranking.by_group(groups.of_block, len(groups.names_and_unknown)), self._places(groups)
        ):
            chance[group.positions] = group.first(places)
        at_actual_totals = optimum.value(ranking.unsorted(chance))
        return Loss(excess(optimum.welfare, at_actual_totals), excess(at_actual_totals, self.summary.actual))

    def splits(self, tables: Sequence[Groups]) -> Iterator[Split]:
        """Those of the summary and of each table's loss. Away from them, merging people changes neither."""
        ranking = self.optimum.ranking
        assert ranking
        every_block = np.ones(len(self.optimum.selector.group_of_block), bool)
        for places in (self.optimum.places, self._places_to_match or 0):
            yield Split(ranking.rows[ranking.last(places)], every_block)
        for groups in tables:
            rankings = ranking.by_group(groups.of_block, len(groups.names_and_unknown))
            for at, (group, places) in enumerate(zip(rankings, self._places(groups))):
                last = reached(np.cumsum(group.counts), places)
                if last < len(group.positions):
                    yield Split(ranking.rows[group.positions[last]], groups.of_block == at)

    def _places(self, groups: Groups) -> Floats:
        return by_group(groups, self.optimum.people, self.actual)

    @cached_property
    def _places_to_match(self) -> float | None:
        ranking = self.optimum.ranking
        if not (ranking and ranking.function.has_differentials):
            return None
        return ranking.places_to_match(self.actual[ranking.rows])


def by_group(groups: Groups, people: People, values: Floats) -> Floats:
    """Totals over `names_and_unknown`."""
    return groups.total(people.sum_by_block(values, len(groups.of_block)))


def by_named_group(groups: Groups, people: People, values: Floats) -> Floats:
    return groups.named_total(people.sum_by_block(values, len(groups.of_block)))


def excess(more: float, less: float) -> float:
    """A difference that is only rounding is none."""
    return more - less if abs(more - less) > SUM_ROUNDING * abs(more) else 0.0
