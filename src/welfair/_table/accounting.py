"""Count the people who are left out, by reason and by group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import narwhals as nw
import polars as pl

from welfair._parity.counts import whole
from welfair._table.groups import name_groups, people_by_value
from welfair._table.ledger import GroupCount, LeftOut, Reason
from welfair._table.source import ROW
from welfair._table.table import Key, Table, column, prepared

_MOST_COMBINATIONS = 10_000  # of groups, past which only their total is given


def left_out(table: Table, reason: nw.Expr, *, countable: bool = True) -> list[LeftOut]:
    """`table` holds just those rows. They are not `countable` if the number of people in them cannot be read."""
    first = [nw.col(ROW).min().alias("first")] if ROW in table.frame.collect_schema() else []
    rows = table.with_columns(reason=reason, people=table.people).frame

    def totals(keys: Sequence[Key]) -> pl.DataFrame | None:
        by = rows.group_by(prepared("reason"), *(prepared(key.role) for key in keys))
        query = by.agg(nw.len(), column("people").sum(), *first)
        return table.backend.collect_at_most(query, _MOST_COMBINATIONS)

    keys = table.groups if countable else ()
    found = totals(keys)
    if found is None:
        keys, found = (), totals(())
    assert found is not None
    parts = {why: found.filter(pl.col(prepared("reason")) == why) for why in get_args(Reason)}
    return [
        LeftOut(
            reason=why,
            rows=int(part["len"].sum()),
            first=part.select(pl.min("first")).item() if first else None,
            people=whole(float(part[prepared("people")].sum())) if countable else None,
            groups=tuple(count for key in keys for count in _by_group(part, key, table.unknown)) or None,
        )
        for why, part in parts.items()
        if len(part)
    ]


def _by_group(totals: pl.DataFrame, key: Key, unknown: Sequence[str]) -> Iterator[GroupCount]:
    by_value = people_by_value(totals.select(prepared(key.role), prepared("people")).iter_rows())
    naming = name_groups(key.title, by_value, unknown)
    by_label: Counter[str | None] = Counter(dict.fromkeys(naming.grouping.labels, 0))
    for value, people in by_value.items():
        by_label[naming.grouping.labels[naming.codes[value]] if value in naming.codes else None] += people
    return (GroupCount((key.title,), (label,), whole(people)) for label, people in by_label.items() if people)
