"""From a source and a spec to a checked table. Every verb's table is made here, in the same way."""

from dataclasses import replace

import narwhals as nw

from welfair._base.errors import InputError, concerning
from welfair._base.mentions import arg
from welfair._spec.parts import TableSpec
from welfair._table.backend import Backend
from welfair._table.expressions import rules
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.formula import Request, resolve
from welfair._table.table import Key, Table, column, prepared
from welfair._table.utilities import LARGEST, with_utilities

# Every other role that is no key is a number.
_TRANSLATIONS = {
    "decision": rules.rule,
    "qualified": rules.rule,
    "benefit": rules.utility,
    "baseline": rules.utility,
}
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

    # Cells are read only in the rows that are kept, so what is left out need not be readable.
    columns = Columns(backend, spec)
    if "where" in formulas:
        with concerning("where"):
            columns.keep(rules.rule(columns, formulas["where"]))
    for key in (*groups, *strata):
        with concerning(key.formula.request.role):
            columns.add(prepared(key.role), rules.category(columns, key.formula))

    def add(*roles: str) -> Table:
        for role in filter(formulas.__contains__, roles):
            translate = _TRANSLATIONS.get(role, rules.number)
            with concerning(role):
                columns.add(prepared(role), translate(columns, formulas[role]))
        return Table(backend, columns.frame, formulas, groups, strata, spec.unknown or (), columns.notes)

    counting = ("decision", "qualified", "count", "selected", "weight")
    _check_sizes(add(*counting))
    for role in ("weight", "count"):
        if role in formulas:
            columns.keep(column(role) > 0)
    table = add(*(role for role in formulas if role not in ("where", "within", *counting)))
    if "cost" in table:
        remedy = "Give each person a cost of 0 or more."
        table.require("cost", column("cost").is_between(0, LARGEST), "is missing or negative", remedy)
    if not spec.has_utilities:
        return table
    keys = [
        prepared(key.role) for key in (*groups, *strata)
    ]  # which are tallied, and then give each person's block
    return with_utilities(replace(table, frame=backend.encoded(table.frame, keys)), spec.calibrate)


def _check_sizes(table: Table) -> None:
    def is_whole(role: str) -> nw.Expr:
        return column(role).is_between(0, _MOST_PEOPLE) & (column(role) == column(role).floor())

    not_whole = "is missing or not a whole number of people"
    if "count" in table:
        remedy = f"Correct those cells. For survey weights, use {arg('weight')}."
        table.require("count", is_whole("count"), not_whole, remedy)
    if "selected" in table:
        table.require("selected", is_whole("selected"), not_whole, "Correct those cells.")
        fits = column("selected") <= column("count")
        table.require("selected", fits, f"is more than {arg('count')}", "Check that the two are not swapped.")
    if "weight" in table:
        remedy = "Give each person a weight of 0 or more."
        table.require("weight", column("weight").is_between(0, LARGEST), "is missing or negative", remedy)
