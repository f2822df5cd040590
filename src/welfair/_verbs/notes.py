"""What a reader should know about the data before trusting the tables."""

from collections.abc import Iterator

from welfair._base.notes import Note
from welfair._base.words import persons
from welfair._parity.counts import Counts
from welfair._parity.tally import Groups
from welfair._table.cells import fold
from welfair._table.table import Table
from welfair._table.tally import Tallied

_LIKE_COUNT = ("count", "freq", "frequency", "n")
_ENOUGH_TO_DOUBT = 10  # people with each decision and label


def data_notes(tallied: Tallied, *, decided: bool) -> list[Note]:
    notes: list[Note] = []
    if decided:
        notes += _decisions(tallied.tally.decided, tallied.tally.undecided)
    for groups in tallied.tables:
        if len(groups.by) == 1:
            notes += _groups(groups)
    if tallied.tally.labelled:
        notes += _labels(tallied.tally.decided, decided)
    return notes


def unused_counts(table: Table) -> Iterator[Note]:
    if "count" in table or "weight" in table:
        return
    formulas = [*(key.formula for key in table.groups), *table.formulas.values()]
    used = {name for formula in formulas for name in formula.columns.values()}
    for name in table.source.header:
        if name not in used and fold(name) in _LIKE_COUNT:
            text = f'Each row is taken as one person. If "{name}" says how many it stands for, add --count "{name}".'
            yield Note(text, "count_unused", column=name)


def _decisions(counts: Counts, undecided: float) -> Iterator[Note]:
    if undecided:
        text = f"There is no decision for {_people_who_are(undecided)} left out of every rate."
        yield Note(text, "undecided", people=undecided)
    if not (counts.selected and counts.rejected):
        who = "Everyone" if counts.selected else "Nobody"
        yield Note(f"{who} was selected. Check the rule, and the scale of its numbers.", "one_decision")


def _groups(groups: Groups) -> Iterator[Note]:
    (by,), counts = groups.by, groups.counts
    if groups.unknown:
        text = f'"{by}" is not known for {_people_who_are(groups.unknown)} in none of its groups.'
        yield Note(text, "group_unknown", column=by, people=groups.unknown)
    answers = {
        "label": (counts.qualified, counts.unqualified),
        "decision": (counts.selected, counts.rejected),
    }
    for name, (yes, no) in answers.items():
        no_group_has_both = yes.any() and no.any() and not (yes * no).any()
        if no_group_has_both and len(groups) < counts.people.sum():
            text = f'"{by}" tells the {name} exactly, so it may be the {name} rather than a group.'
            yield Note(text, f"group_is_{name}", column=by)


def _labels(counts: Counts, decided: bool) -> Iterator[Note]:
    unlabelled = float(counts.unlabelled)
    if unlabelled:
        text = f"There is no label for {_people_who_are(unlabelled)} counted only in the selection rate."
        yield Note(text, "unlabelled", people=unlabelled)
    right, wrong = (
        (counts.true_positive, counts.true_negative),
        (counts.false_positive, counts.false_negative),
    )
    if (
        min(map(float, (*right, *wrong))) >= _ENOUGH_TO_DOUBT
        and wrong[0] * wrong[1] > 2 * right[0] * right[1]
    ):
        text = (
            "The unqualified were selected more often than the qualified. Check that --decision and --qualified "
            "each name the good outcome, such as released and did not reoffend."
        )
        yield Note(text, "label_reversed")
    if decided and counts.rejected and not counts.false_negative:
        text = (
            "No rejected person is known to be qualified. If that is because outcomes are seen only for the "
            "selected, as with loans, only the selection rate and precision mean anything."
        )
        yield Note(text, "no_qualified_rejected")


def _people_who_are(count: float) -> str:
    return f"{persons(count)}, who {'is' if count == 1 else 'are'}"
