"""Count a table's people in one pass. Names are cleaned afterwards, on the small table of totals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.arrays import Floats
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import suggestion
from welfair._parity.tally import UNKNOWN, Groups, Tally, Totals, block, too_many_groups
from welfair._table.cells import fold
from welfair._table.formats.totals import doubted, is_bare_total, rule_without
from welfair._table.groups import Naming, name_groups, people_by_value
from welfair._table.source import ROW
from welfair._table.table import Key, Table, column, prepared

_MOST_COMBINATIONS = 1_000_000  # of raw values of the keys, decision and label
_SUMS = ("people", "weight", "squared_weight")


@dataclass(frozen=True)
class Tallied:
    tally: Tally
    tables: Sequence[Groups]  # one for each group column, then one for their intersection
    keys: Sequence[Key]
    namings: Sequence[Naming]  # by key
    notes: tuple[Note, ...]
    rows: int

    def with_blocks(self, table: Table) -> Table:
        """The table that was tallied, or some of its rows, with each row's `block`."""
        backend, frame = table.backend, table.frame
        for key, naming in zip(self.keys, self.namings):
            frame = backend.recoded(frame, prepared(key.role), naming.codes, UNKNOWN)

        def position(values: nw.Expr, among: Sequence[int]) -> nw.Expr:
            nonlocal frame
            frame = frame.with_columns(values.alias(prepared("subgroup")))
            frame = backend.recoded(frame, prepared("subgroup"), dict(zip(among, range(len(among)))), UNKNOWN)
            return column("subgroup")

        subgroup = self.tally.subgroup([column(key.role) for key in self.keys], position)
        table = replace(table, frame=frame)
        if not self.tally.labelled:
            return table.with_columns(block=block(subgroup))
        qualified, unqualified = (
            answer.fill_null(False).cast(nw.Int32) for answer in (column("qualified"), ~column("qualified"))
        )
        return table.with_columns(block=block(subgroup, qualified, unqualified))


def tally(table: Table, keys: Sequence[Key] | None = None, decision: nw.Expr | None = None) -> Tallied:
    """By the table's groups and strata and its own decisions, unless others are given.

    Where there are no decisions, everyone is counted as rejected.
    """
    keys = (*table.groups, *table.strata) if keys is None else keys
    if decision is None and "decision" in table:
        decision = column("decision")
    totals = _totals(table, keys, decision)
    for key in keys:
        _refuse_outline(table, key, totals)
        _refuse_lone_total(table, key, totals)
    sizes = (people_by_value(totals.select(prepared(key.role), "people").iter_rows()) for key in keys)
    namings = [name_groups(key.title, people, table.unknown) for key, people in zip(keys, sizes)]
    codes = [
        [naming.codes.get(value, UNKNOWN) for value in totals[prepared(key.role)].to_list()]
        for key, naming in zip(keys, namings)
    ]
    counted = Tally.of(
        [naming.grouping for naming in namings],
        Totals(
            np.array(codes, int).T,
            totals["selected"].to_list(),
            totals["qualified"].to_list(),
            *(_floats(totals, name) for name in _SUMS),
        ),
        labelled="qualified" in table,
    )
    notes = (*_unmatched(table.unknown, namings), *(note for naming in namings for note in naming.notes))
    tables = counted.tables(sum(key in table.groups for key in keys))
    return Tallied(counted, tables, keys, namings, notes, int(totals["rows"].sum()))


def _totals(table: Table, keys: Sequence[Key], decision: nw.Expr | None) -> pl.DataFrame:
    """A row for each combination of the keys' raw values, `selected` and `qualified`, with `rows` and `_SUMS`."""
    answers = {} if decision is None else {"selected": decision}
    if "qualified" in table:
        answers["qualified"] = column("qualified")
    out_of_count = decision is None and "selected" in table
    terms = _terms(table, table.people, "")
    if out_of_count:
        answers["selected"] = nw.when(~column("selected").is_null()).then(True)
        terms |= _terms(table, column("selected").fill_null(0), "selected_")
    by = [prepared(key.role) for key in keys]
    one_each = "count" not in table and "weight" not in table
    frame = table.frame.select(*by, **answers, **({} if one_each else terms))
    sums = [nw.len().alias("rows"), *(nw.col(name).sum() for name in terms if not one_each)]
    with table.backend.watched(frame, "Counting people") as rows:
        totals = table.backend.collect_at_most(rows.group_by(*by, *answers).agg(*sums), _MOST_COMBINATIONS)
    if totals is None:
        raise too_many_groups(" and ".join(key.title for key in keys))
    if totals.is_empty():
        raise table.empty()
    totals = totals.sort(*by, *answers)  # they come in any order, which would show in how weights round

    defaults = {"people": pl.col("rows"), "selected": pl.lit(False), "qualified": pl.lit(None, pl.Boolean)}
    totals = totals.with_columns(**{name: value for name, value in defaults.items() if name not in totals})
    if not out_of_count:
        return totals
    summed = [name for name in _SUMS if name in totals]
    selected = totals.with_columns(**{name: pl.col(f"selected_{name}") for name in summed})
    rejected = totals.with_columns(
        *(pl.col(name) - pl.col(f"selected_{name}") for name in summed),
        ~pl.col("selected"),
        pl.col("rows") * 0,
    )
    return pl.concat([selected, rejected])


def _refuse_outline(table: Table, key: Key, totals: pl.DataFrame) -> None:
    """Where each label is written once above blanks, as a sheet with merged cells is saved, no blank is unknown."""
    name = prepared(key.role)
    blanks = totals.filter(pl.col(name).is_null())["rows"].sum()
    has_order = ROW in table.frame.collect_schema()
    if not (has_order and key.formula.is_column and blanks >= max(totals["rows"].sum() / 2, 2)):
        return
    labels = table.backend.collect(table.frame.select(name)).to_series()
    written = labels.drop_nulls()
    if labels[0] is not None and len(written) > 1 and (written != written.shift()).all():
        raise InputError(
            f'In "{key.title}" each label stands once above empty cells, as merged cells are saved. Fill each label '
            f"down. If those people's group is not known, write Unknown and add {arg('unknown', 'Unknown')}.",
            "group",
        )


def _refuse_lone_total(table: Table, key: Key, totals: pl.DataFrame) -> None:
    """A group called Total with a single row is hardly one, even where the rows were not added up to check."""
    values = totals[prepared(key.role)]
    if (
        table.keep_totals
        or not key.formula.is_column
        or values.dtype.is_numeric()
        or totals["rows"].sum() < 3
    ):
        return
    for label in filter(is_bare_total, values.unique(maintain_order=True)):
        if totals["rows"].filter(values == label).sum() == 1:
            without = rule_without(key.formula.column, [label.strip()], has_blanks=values.has_nulls())
            where = table.text("where") if "where" in table else None
            raise doubted(
                f'One row has "{label}" for its {key.title}, and looks like a total', without, where
            )


def _terms(table: Table, people: nw.Expr, prefix: str) -> dict[str, nw.Expr]:
    terms = [people]
    if "weight" in table:
        terms += [people * column("weight"), people * column("weight") ** 2]
    return {prefix + name: term for name, term in zip(_SUMS, terms)}


def _floats(totals: pl.DataFrame, name: str) -> Floats:
    """Without survey weights, everyone's is 1."""
    return totals[name if name in totals else "people"].cast(pl.Float64).to_numpy()


def _unmatched(unknown: Sequence[str], namings: Sequence[Naming]) -> Iterator[Note]:
    seen = sorted({text for naming in namings for text in naming.seen})
    for text in unknown:
        if fold(text) not in seen:
            hint = suggestion(text, seen[:1000])
            yield Note(
                f'--unknown "{text}" matches nobody\'s group.{hint}', "unknown_unmatched", values=[text]
            )
