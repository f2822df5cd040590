"""Make a selection among rows in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.files import FilePath
from welfair._parity.metrics import PARITIES, RATES, Counts
from welfair._parity.samples import defined
from welfair._parity.tally import Groups
from welfair._results.selection import ADDED, Budget, Choice, Cutoff, HeldParity, Summary, summarise
from welfair._table import write as output
from welfair._table.prepare import Dataset
from welfair._welfare.alpha.selector import LocalCrowd
from welfair._welfare.assessment.loss import Reckoning, by_group
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.lottery import draw
from welfair._welfare.people import People
from welfair._welfare.ranking import Ranking
from welfair._welfare.solvers.cutoff import Cut

CAUTION = (
    "so each group has its own cut-off. Some laws forbid that, such as United States law on employment tests "
    "and on credit. Take advice before deciding about people this way."
)


@dataclass(frozen=True)
class Task:
    dataset: Dataset
    function: Welfare
    places: float | None
    fill: bool
    seed: int
    tables: Sequence[Groups]

    def notes(self, selected: float, own_cutoffs: str | None, limit: str | None = None) -> tuple[str, ...]:
        notes = self.dataset.notes
        if self.places and (empty := self.places - selected):
            cause = (
                f"within the {limit}, filling them would do no good" if limit else "nobody else would benefit"
            )
            notes.append(
                f"{empty:,.0f} of the places stay empty, since {cause}. --fill insists on filling them."
            )
        used = set(self.dataset.formulas["baseline"].columns.values())
        if own_cutoffs is None and any(used & set(group.columns.values()) for group in self.dataset.groups):
            own_cutoffs = "The baseline depends on the group"
        if own_cutoffs:
            notes.append(f"{own_cutoffs}, {CAUTION}")
        header = self.dataset.source.header
        renamed = [(old, new) for old, new in zip(header, output.names(header, ADDED)) if old != new]
        return (*notes, *(f'In the output, your column "{old}" is called "{new}".' for old, new in renamed))


class LocalChoice(Choice):
    """`people.group` is the block, where there are groups."""

    def __init__(self, task: Task, people: People) -> None:
        self.task, self.people = task, people
        self.cost: Floats | None = None
        self.budget: Budget | None = None
        self.parity: Callable[[], HeldParity] | None = None  # its figures wait for the summary

    def freely(self) -> "LocalChoice":
        function, places = self.task.function, self.task.places
        assert places
        if isinstance(function, Additive):
            return self._drawn(function.cut(self.people, places, fill=self.task.fill))
        people = function.view(self.people, self._crowd.groups) if self.task.tables else self.people
        chance = function.choose(people, places, fill=self.task.fill)
        return self._drawn(Cut.of(chance), by=people.group if function.uses_groups else None)

    def within_budget(self, cost: Floats, budget: float) -> "LocalChoice":
        self.cost = cost
        spending = self._spend(self.task.function, budget)
        self.budget = Budget(budget, spending.spent, spending.gap, spending.optimal)
        return self._drawn(Cut.of(spending.chance), by=cost)

    def with_parity(self, name: str, tolerance: float, min_group: int) -> "LocalChoice":
        from welfair._welfare.assessment.costs import priced
        from welfair._welfare.constraints.parity import Policies
        from welfair._welfare.solvers.master import Incomparable, Unmet

        task, groups = self.task, self.task.tables[-1]
        reckoning = Reckoning(self._crowd, task.function, np.zeros(0), fill=task.fill)
        assert reckoning.ranking
        bound = groups.comparable(min_group)
        policies = Policies(reckoning.ranking, groups.of_block, bound, self._crowd.places, fill=task.fill)
        try:
            ranked = policies.best(name, tolerance)
        except Unmet as unmet:
            remedy = f"Try a larger --tolerance, another capacity{'' if task.fill else ', --fill'} or another parity."
            remedy = "Check --group and --qualified." if isinstance(unmet, Incomparable) else remedy
            raise InputError(f"Cannot select with {PARITIES[name].title}: {unmet}. {remedy}") from None
        chance = reckoning.ranking.unsorted(ranked)

        def gap(values: Floats | Bools) -> float | None:
            parts = (
                self.people.sum_by_group(each, len(groups.of_block))
                for each in (values, np.ones(len(values)))
            )
            counts = Counts.of(*(groups.collect(part.reshape(-1, 3))[:-1][bound] for part in parts))
            rates = [RATES[rate](counts) for rate in PARITIES[name].rates]
            return defined(np.max([np.fmax.reduce(rate) - np.fmin.reduce(rate) for rate in rates]))

        self.parity = lambda: HeldParity(
            name,
            tolerance,
            gap(chance),
            gap(self.selected),
            priced(reckoning, policies, groups, bound, ranked),
        )
        return self._drawn(Cut.of(chance), by=groups.of_block[self.people.group], alike=False)

    def column(self, name: str) -> Any:
        if name != "rank":
            return self.selected if name == "selected" else self.cut.chance
        if not isinstance(self.task.function, Additive):
            return np.full(len(self.people), np.nan)
        ranking = Ranking.of(self.task.function, self.people)
        firsts = np.flatnonzero(np.diff(ranking.step, prepend=-1))
        return ranking.unsorted((firsts[ranking.step] + 1).astype(float))

    def table(self) -> pl.DataFrame:
        return output.joined(self.task.dataset.source, self._added)

    def write(self, path: FilePath) -> None:
        output.write(self.task.dataset.source, self._added, path)

    def summary(self) -> Summary:
        task, people, chance = self.task, self.people, self.cut.chance
        if self.budget:
            utilitarian = self._spend(AlphaFair(0.0), self.budget.budget).chance
        else:
            utilitarian = AlphaFair(0.0).choose(people, task.places or 0, fill=task.fill)
        winners = (
            people.sum_by_group(self.selected, len(task.tables[0].of_block)) if task.tables else self.selected
        )
        ranks = isinstance(task.function, Additive) and not (self.budget or self.parity)
        return summarise(
            task.function,
            people,
            chance,
            gain=people.benefit,
            winners=np.asarray(winners),
            most=people.sum(utilitarian * people.benefit),
            tables=task.tables,
            notes=task.notes(
                people.sum(self.selected),
                self._own_cutoffs(),
                "budget" if self.budget else "parity" if self.parity else None,
            ),
            cutoff=last_selected(people, self.cut) if ranks else None,
            budget=self.budget,
            parity=self.parity() if self.parity else None,
        )

    @cached_property
    def _added(self) -> pl.DataFrame:
        added = pl.DataFrame({name: self.column(name) for name in ADDED})
        return added.with_columns(pl.col("rank").fill_nan(None).cast(pl.Int64))

    @cached_property
    def _crowd(self) -> LocalCrowd:
        return LocalCrowd(self.people, self.task.places or 0, self.task.tables[-1].of_block)

    def _spend(self, function: Any, budget: float) -> Any:
        from welfair._welfare.constraints.budget import spend

        assert self.cost is not None
        return spend(function, self.people, self.cost, budget, self.task.places, fill=self.task.fill)

    def _drawn(self, cut: Cut, by: Any = None, *, alike: bool = True) -> "LocalChoice":
        """Where the chances are those of `alike` people, each kind wins exactly its share."""
        self.cut, self.selected = cut, cut.above.copy()
        rows, kinds = cut.level, [cut.share]
        if by is not None:
            kinds.insert(0, by[rows])
        if alike and (by is not None or not isinstance(self.task.function, Additive)):
            kinds += [self.people.benefit[rows], self.people.baseline[rows]]
        self.selected[rows] = draw(cut.share, kinds, self.task.seed)
        return self

    def _own_cutoffs(self) -> str | None:
        if self.parity or self.task.function.uses_groups:
            return f"{'The parity' if self.parity else 'This welfare function'} works on groups"
        for groups in self.task.tables if self.task.function != AlphaFair(0) else ():
            sizes = groups.sums[:, 1].sum(axis=(1, 2))
            means = by_group(groups, self.people, self.people.baseline) / np.maximum(sizes, 1)
            by_group_alone = np.allclose(
                self.people.baseline, means[groups.of_block[self.people.group]], 1e-9, 0
            )
            if by_group_alone and sizes.max() > 1 and np.ptp(self.people.baseline):
                return "The baseline depends on the group"
        return None


def last_selected(people: People, cut: Cut) -> Cutoff | None:
    chosen = cut.level[cut.share > 0]
    if not len(chosen):
        return None
    last = (
        chosen[AlphaFair(np.inf).order(people[chosen])[-1]] if np.ptp(people.baseline[chosen]) else chosen[0]
    )
    return Cutoff(float(people.benefit[last]), float(people.baseline[last]))
