"""The welfare of the actual decisions beside the best at the same capacity, and where the rest was lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity.tally import Groups
from welfair._welfare.alpha.selector import LocalCrowd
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


class Reckoning:
    """`actual` is 1 for the rows that were selected and 0 for the rest."""

    def __init__(self, crowd: LocalCrowd, function: Welfare, actual: Floats, *, fill: bool = True) -> None:
        self.crowd, self.function, self.actual, self.people = crowd, function, actual, crowd.people
        self.fill = fill

    @cached_property
    def best(self) -> Floats:
        return self.crowd.choose(self.function, fill=self.fill)

    @cached_property
    def ranking(self) -> Ranking | None:
        return Ranking.of(self.function, self.people) if isinstance(self.function, Additive) else None

    @cached_property
    def summary(self) -> WelfareSummary:
        people, places = self.people, self.crowd.places
        lottery, actual = self.value(np.full(len(people), places / people.total)), self.value(self.actual)
        reasons = [NO_GAIN] * (self.achieved(self.optimal) is None)
        if min(excess(self.optimal, lottery), excess(self.optimal, actual)) < 0:
            reasons.append(f"this one number does not rank selections as {self.function} does")
        reasons += [f"{self.function} has no differentials to count places by"] * (self._enough is None)
        return WelfareSummary(
            function=str(self.function),
            measure=self.function.measure,
            places=places,
            nobody=self.nobody,
            lottery=lottery,
            actual=actual,
            optimal=self.optimal,
            lost=excess(self.optimal, actual),
            achieved=self.achieved(actual),
            lottery_achieved=self.achieved(lottery),
            fewer_places=None if self._enough is None else max(places - self._enough, 0.0),
            harmed=people.sum(self.actual * (people.benefit < 0)),
            harmed_at_optimum=people.sum(self.best * (people.benefit < 0)),
            alpha=self.function.parameter if isinstance(self.function, AlphaFair) else None,
            reason="; ".join(reasons) or None,
        )

    @cached_property
    def nobody(self) -> float:
        return self.value(np.zeros(len(self.people)))

    @cached_property
    def optimal(self) -> float:
        return self.value(self.best)

    def achieved(self, welfare: float) -> float | None:
        gain = excess(self.optimal, self.nobody)
        return (welfare - self.nobody) / gain if gain > 0 and excess(self.optimal, welfare) >= 0 else None

    def value(self, chance: Floats) -> float:
        return self.crowd.value(self.function, chance)

    def loss(self, groups: Groups) -> Loss:
        if not self.ranking:
            return Loss(None, None, f"{self.function} has no exact selection at fixed group totals")
        middle = self.value(self._with_actual_totals(groups, self.ranking))
        return Loss(excess(self.optimal, middle), excess(middle, self.summary.actual))

    def splits(self, tables: Sequence[Groups]) -> Iterator[tuple[int, Bools]]:
        """The row at each cut-off that these figures use, and the blocks that it is a cut-off among."""
        ranking = self.ranking
        assert ranking
        for places in (self.crowd.places, self._enough or 0):
            yield ranking.rows[ranking.last(places)], np.ones(len(self.crowd.groups), bool)
        for groups in tables:
            queues = ranking.queues(groups.of_block, len(groups) + 1)
            for at, places in enumerate(by_group(groups, self.people, self.actual)):
                rows = queues[at].rows
                for row in rows[reached(np.cumsum(ranking.sizes[rows]), places) :][:1]:
                    yield ranking.rows[row], groups.of_block == at

    @cached_property
    def _enough(self) -> float | None:
        if not (self.ranking and self.ranking.function.has_differentials):
            return None
        return self.ranking.places_to_match(self.actual[self.ranking.rows])

    def _with_actual_totals(self, groups: Groups, ranking: Ranking) -> Floats:
        chance = np.zeros(len(self.people))
        queues = ranking.queues(groups.of_block, len(groups) + 1)
        for queue, places in zip(queues, by_group(groups, self.people, self.actual)):
            chance[queue.rows] = queue.first(places)
        return ranking.unsorted(chance)


def by_group(groups: Groups, people: People, values: Floats) -> Floats:
    """Totals over people whose `group` is their block, with the unknown last."""
    return groups.total(people.sum_by_group(values, len(groups.of_block)))


def excess(more: float, less: float) -> float:
    """A difference that is only rounding is none."""
    return more - less if abs(more - less) > 1e-13 * abs(more) else 0.0
