"""What an auditor should know about the data before trusting the tables."""

from collections.abc import Iterator, Sequence

from welfair._base.errors import persons
from welfair._parity.tally import MISSING, NO, YES, Groups, Tally
from welfair._table.cells import fold
from welfair._table.prepare import Dataset


def data_notes(tally: Tally, tables: Sequence[Groups], *, decided: bool = True) -> Iterator[str]:
    people = tally.sums[:, 0].sum(axis=0)  # by decision and label
    if undecided := people[MISSING].sum():
        yield f"There is no decision for {persons(undecided)}, who {_are(undecided)} left out of every rate."
    if decided and not (people[YES].any() and people[NO].any()):
        who = "Everyone" if people[YES].any() else "Nobody"
        yield f"{who} was selected. Check the rule, and the scale of its numbers."
    for groups in tables:
        if len(groups.by) > 1:
            continue
        if unknown := groups.sums[-1, 0].sum():
            yield f'"{groups.by[0]}" is not known for {persons(unknown)}, who {_are(unknown)} in none of its groups.'
        counts = groups.heads
        pairs = {
            "label": (counts.qualified, counts.unqualified),
            "decision": (counts.selected, counts.rejected),
        }
        for name, (yes, no) in pairs.items():
            if yes.any() and no.any() and not (yes * no).any() and len(groups) < counts.people.sum():
                yield f'"{groups.by[0]}" tells the {name} exactly, so it may be the {name} rather than a group.'
    if not tally.labelled:
        return
    if unlabelled := people[:MISSING, MISSING].sum():
        yield f"There is no label for {persons(unlabelled)}, who {_are(unlabelled)} counted only in the selection rate."
    known = people[:MISSING, :MISSING]
    if known.min() >= 10 and known[YES, NO] * known[NO, YES] > 2 * known[YES, YES] * known[NO, NO]:
        yield (
            "The unqualified were selected more often than the qualified. Check that --decision and --qualified "
            "each name the good outcome, such as released and did not reoffend."
        )
    if decided and people[NO].sum() and not people[NO, YES]:
        yield (
            "No rejected person is known to be qualified. If that is because outcomes are seen only for the "
            "selected, as with loans, only the selection rate and precision mean anything."
        )


def count_notes(dataset: Dataset) -> Iterator[str]:
    used = {
        name for formula in (*dataset.groups, *dataset.formulas.values()) for name in formula.columns.values()
    }
    for name in dataset.source.header if "count" not in dataset and "weight" not in dataset else ():
        if name not in used and fold(name) in ("count", "freq", "frequency", "n"):
            yield f'Each row is taken as one person. If "{name}" says how many it stands for, add --count "{name}".'


def _are(count: float) -> str:
    return "is" if count == 1 else "are"
