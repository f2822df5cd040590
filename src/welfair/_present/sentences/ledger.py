"""Which rows were used, and which were left out."""

from itertools import groupby

from welfair._base.words import counted, persons
from welfair._present.formats import count, group_name, series
from welfair._table.ledger import LeftOut, Reason, Rows

_REASONS: dict[Reason, str] = {
    "empty": "as empty",
    "repeated_header": "for repeating the header",
    "footnote": "as a footnote",
    "total": "as totals, which add up",
    "where_false": "by --where",
    "where_unknown": "because a value that --where needs is missing",
    "zero_count": "for a count of 0",
    "zero_weight": "for a weight of 0",
    "no_decision": "for having no decision",
}
_MOST_GROUPS = 8  # of one column


def ledger(rows: Rows) -> str:
    if not rows.left_out:
        return "Every row is used."
    read = f"{counted(rows.read, 'row')} read, {rows.used:,} used."
    return " ".join([read, *map(_left_out, rows.left_out)])


def _left_out(part: LeftOut) -> str:
    people = f" ({persons(part.people)})" if part.people and part.people != part.rows else ""
    place = "" if part.first is None else f", {'at' if part.rows == 1 else 'first at'} row {part.first:,}"
    text = f"Left out {_REASONS[part.reason]}: {counted(part.rows, 'row')}{people}{place}"
    for (by,), groups in groupby(part.groups or (), lambda each: each.by):
        largest = sorted(groups, key=lambda each: -each.people)
        text += f"; by {by}, " + series(
            (f"{group_name(each.group)} ({count(each.people)})" for each in largest), _MOST_GROUPS
        )
    return f"{text}."
