"""From a source and a spec to a checked table. Every verb's table is made here, in the same way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import narwhals as nw

from welfair._base.errors import InputError, concerning
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._spec.parts import TableSpec
from welfair._table import accounting
from welfair._table.backend import Backend
from welfair._table.expressions import rules
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.formula import Request, resolve
from welfair._table.formats.totals import doubted
from welfair._table.ledger import LeftOut
from welfair._table.source import ROW, Frame
from welfair._table.table import Key, Table, column, prepared
from welfair._table.utilities import LARGEST, with_utilities

# Every other role that is no key is a number.
_TRANSLATIONS = {
    "decision": rules.rule,
    "qualified": rules.rule,
    "benefit": rules.utility,
    "baseline": rules.utility,
}
_COUNTING = ("decision", "qualified", "count", "selected", "weight")
_MOST_PEOPLE = 1e15  # in one row, so that a float counts them exactly


def requests(spec: TableSpec) -> list[Request]:
    """Everything that names columns, from which a format finds its header and what it need not read."""
    groups = [Request("group", text) for text in spec.group or ()]
    return [*groups, *(Request(role, text) for role, text in spec.expressions.items())]


def prepare(backend: Backend, spec: TableSpec) -> Table:
    source = backend.source
    resolved = [resolve(request, source.header) for request in requests(spec)]
    formulas = {each.request.role: each for each in resolved if each.request.role != "group"}
    groups = tuple(
        Key(f"group{at}", each) for at, each in enumerate(resolved) if each.request.role == "group"
    )
    strata = (Key("within", formulas["within"]),) if "within" in formulas else ()
    if len({key.title for key in groups}) < len(groups):
        raise InputError(f"The same {arg('group')} is given twice. Give each once.")
    columns = Columns(backend, spec)
    table = Table(
        backend,
        source.frame,
        formulas,
        groups,
        strata,
        unknown=spec.unknown or (),
        notes=(),
        left_out=source.left_out,
        keep_totals=spec.keep_totals,
    )

    def add(*roles: str) -> Table:
        for role in filter(formulas.__contains__, roles):
            translate = _TRANSLATIONS.get(role, rules.number)
            with concerning(role):
                columns.add(prepared(role), translate(columns, formulas[role]))
        return replace(table, frame=columns.frame, notes=columns.notes)

    # Cells need be readable only in the rows that are kept.
    if "where" in formulas:
        with concerning("where"):
            columns.add(prepared("where"), rules.rule(columns, formulas["where"]))
        others = columns.set_aside(~column("where").fill_null(False))
        table = replace(table, outside=others.frame).leaving_out(_outside_where(table, others))
    _refuse_doubtful_totals(backend, columns.frame, spec.where)
    for key in (*groups, *strata):
        with concerning(key.formula.request.role):
            columns.add(prepared(key.role), rules.category(columns, key.formula))
    for note in _check_sizes(add(*_COUNTING)):
        columns.note(note)
    for role in ("count", "weight"):
        if role in formulas:
            nobody = replace(table, frame=columns.set_aside(column(role) == 0).frame)
            table = table.leaving_out(accounting.left_out(nobody, nw.lit(f"zero_{role}")))

    table = add(*(role for role in formulas if role not in ("where", "within", *_COUNTING)))
    if "cost" in table:
        remedy = "Give each person a cost of 0 or more."
        table.require("cost", column("cost").is_between(0, LARGEST), "is missing or negative", remedy)
    if not spec.has_utilities:
        return table
    # Each key is read to tally, and again for the blocks.
    keys = [prepared(key.role) for key in (*groups, *strata)]
    return with_utilities(replace(table, frame=backend.encoded(table.frame, keys)), spec.calibrate)


def _outside_where(table: Table, others: Columns) -> list[LeftOut]:
    """They are counted by whichever of their groups can be read."""
    readable: list[Key] = []
    for key in table.groups:
        with suppress(InputError):
            others.add(prepared(key.role), rules.category(others, key.formula))
            readable.append(key)
    counted = {}
    if "count" in table:
        with suppress(InputError):
            count = rules.number(others, table.formulas["count"])
            others.add(prepared("count"), nw.when(count.is_between(0, _MOST_PEOPLE)).then(count))
            counted["count"] = table.formulas["count"]
    reason = nw.when(column("where").is_null()).then(nw.lit("where_unknown")).otherwise(nw.lit("where_false"))
    outside = replace(table, frame=others.frame, groups=tuple(readable), formulas=counted)
    return accounting.left_out(outside, reason, countable=bool(counted) or "count" not in table)


def _refuse_doubtful_totals(backend: Backend, kept: Frame, where: str | None) -> None:
    for doubt in backend.source.doubts:
        _, first = backend.locate(kept.filter(nw.col(ROW).is_in(doubt.rows)))
        if first:
            raise doubted(
                f"Row {first:,} is labelled like a total, but does not add up", doubt.without, where
            )


def _check_sizes(table: Table) -> Sequence[Note]:
    if "count" in table:
        is_whole = column("count").is_between(0, _MOST_PEOPLE) & (column("count") == column("count").floor())
        remedy = f"Correct those cells. For survey weights, use {arg('weight')}."
        table.require("count", is_whole, "is missing or not a whole number of people", remedy)
    if "weight" in table:
        remedy = "Give each person a weight of 0 or more."
        table.require("weight", column("weight").is_between(0, LARGEST), "is missing or negative", remedy)
        is_usable = (column("weight") == 0) | (column("weight") >= 1 / LARGEST)  # so that its square is not 0
        table.require("weight", is_usable, "is under 1e-100", "Multiply every weight by the same factor.")
    return _check_selected(table) if "selected" in table else ()


def _check_selected(table: Table) -> Sequence[Note]:
    """It may be missing, which is no decision, or a fraction, as where a published rate is multiplied out."""
    selected, text = column("selected"), table.text("selected")
    table.require("selected", (selected >= 0).fill_null(True), "is negative", "Correct those cells.")
    fits = (selected <= column("count")).fill_null(True)
    table.require("selected", fits, f"is more than {arg('count')}", "Check that the two are not swapped.")
    figures = table.frame.select(fraction=(selected - selected.floor()).max(), most=selected.max())
    fraction, most = table.backend.collect(figures).row(0)
    if not fraction:
        return ()
    if most <= 1:
        raise InputError(
            f'selected "{text}" looks like a rate, not a number of people. Give '
            f"""{arg("selected", f"{text} * {table.text('count')}")}."""
        )
    said = (
        f'"{text}" is not always a whole number. Rates and ratios use it as it is, and exact tests round it.'
    )
    return [Note(said, "fractional_selected", rule=text)]
