"""What a selection comes to. That takes another selection and more passes, so it waits until it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from welfair._base.notes import Note
from welfair._base.tolerances import NOBODY
from welfair._engines.interface import Choice, Outcome
from welfair._parity.counts import whole
from welfair._parity.tally import Groups
from welfair._results.selection import GainTable, GroupGain, Lottery, Summary, WelfareGain
from welfair._table.table import Table
from welfair._table.tally import Tallied
from welfair._table.write import output_names
from welfair._verbs.notes import data_notes
from welfair._welfare.allocation import Problem
from welfair._welfare.assessment.loss import by_group, excess
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.people import People
from welfair._welfare.policy import Cutoff

_CAUTION = (
    "so each group has its own cut-off. Some laws forbid that, such as United States law on employment tests "
    "and on credit. Take advice before deciding about people this way."
)
_NO_BENEFIT = "no selection here has a positive total benefit to take a share of"


@dataclass(frozen=True)
class Selected:
    choice: Choice
    problem: Problem
    table: Table
    tallied: Tallied | None  # where there are groups

    def summary(self) -> Summary:
        outcome, function, groups = self.choice.outcome(), self.problem.function, self.problem.groups
        people, chance, most = outcome.people, outcome.cut.chance, outcome.most_benefit
        total = people.sum(chance * outcome.mean_benefit)
        price = max(excess(most, total), 0.0)
        viewed = people if groups is None else function.view(people, groups.of_block)
        nobody, optimal = function.value(viewed, np.zeros(len(people))), function.value(viewed, chance)
        shared = (chance > 0) & (chance < 1)
        lottery = Lottery(int(people.count(shared)), _people(people.sum(chance * shared)))
        has_one_ranking = isinstance(function, Additive) and not (outcome.budget or outcome.parity)
        return Summary(
            selected=int(outcome.winners.sum()),
            harmed=_people(people.sum(chance * (outcome.mean_benefit < 0))),
            total_benefit=total,
            price_of_fairness=price,
            price_of_fairness_share=price / most if most > 0 else None,
            welfare=WelfareGain(str(function), function.measure, nobody, optimal),
            tables=tuple(_gains(each, outcome) for each in self._tables),
            notes=tuple(self._notes(outcome)),
            cutoff=_last_selected(outcome) if has_one_ranking else None,
            lottery=lottery if shared.any() else None,
            budget=outcome.budget,
            parity=outcome.parity,
            reason=None if most > 0 else _NO_BENEFIT,
        )

    @property
    def _tables(self) -> Sequence[Groups]:
        return self.tallied.tables if self.tallied else ()

    def _notes(self, outcome: Outcome) -> Iterator[Note]:
        table = self.table
        yield from table.notes
        if self.tallied:
            yield from (*data_notes(self.tallied, decided=False), *self.tallied.notes)
        empty = self.choice.places - float(outcome.winners.sum()) if self.choice.places else 0
        if empty:
            cause = "nobody else would benefit"
            if outcome.budget or outcome.parity:
                cause = (
                    f"within the {'budget' if outcome.budget else 'parity'}, filling them would do no good"
                )
            text = f"{empty:,.0f} of the places stay empty, since {cause}. --fill insists on filling them."
            yield Note(text, "places_empty", places=empty)
        why = self._why_cutoffs_by_group(outcome.people)
        if why:
            yield Note(f"{why}, {_CAUTION}", "cutoffs_by_group")
        for old, new in zip(table.source.header, output_names(table.source.header)):
            if old != new:
                yield Note(
                    f'In the output, your column "{old}" is called "{new}".', "column_renamed", column=old
                )

    def _why_cutoffs_by_group(self, people: People) -> str | None:
        problem = self.problem
        if problem.parity:
            return "The parity works on groups"
        if problem.function.uses_groups:
            return "This welfare function works on groups"
        in_baseline = set(self.table.formulas["baseline"].columns.values())
        names_a_group = any(in_baseline & set(key.formula.columns.values()) for key in self.table.groups)
        ranks_by_baseline = problem.function != AlphaFair(0)
        if names_a_group or (
            ranks_by_baseline and any(_sets_baseline(each, people) for each in self._tables)
        ):
            return "The baseline depends on the group"
        return None


def _sets_baseline(groups: Groups, people: People) -> bool:
    """Whether baselines differ, and everyone has their group's."""
    sizes = by_group(groups, people, np.ones(len(people)))
    means = by_group(groups, people, people.baseline) / np.maximum(sizes, 1)
    is_own = np.allclose(people.baseline, means[groups.of_block[people.blocks]], rtol=NOBODY, atol=0)
    return bool(is_own and sizes.max() > 1 and np.ptp(people.baseline))


def _gains(groups: Groups, outcome: Outcome) -> GainTable:
    people, chance = outcome.people, outcome.cut.chance
    sizes = by_group(groups, people, np.ones(len(people))).tolist()
    chances = by_group(groups, people, chance).tolist()
    benefits = by_group(groups, people, chance * outcome.mean_benefit).tolist()
    winners = groups.total(outcome.winners).tolist()
    rows = (
        GroupGain(name, int(size), int(winners[at]), winners[at] / size, chances[at] / size, benefits[at])
        for at, (name, size) in enumerate(zip(groups.names_and_unknown, sizes))
        if size
    )
    return GainTable(groups.by, tuple(rows))


def _last_selected(outcome: Outcome) -> Cutoff | None:
    """Of those at the cut-off, who all have one differential, the last by leximin."""
    people, chosen = outcome.people, outcome.cut.level[outcome.cut.share > 0]
    if not len(chosen):
        return None
    if not np.ptp(people.baseline[chosen]):
        return Cutoff.of(people, chosen[0])
    return Cutoff.of(people, chosen[AlphaFair(np.inf).order(people[chosen])[-1]])


def _people(sum_of_chances: float) -> float:
    return whole(round(sum_of_chances, 6))
