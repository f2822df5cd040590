"""The user's table with a checked column for each rule. It never changes: each step gives a new one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import narwhals as nw

from welfair._base.errors import InputError
from welfair._base.notes import Note
from welfair._base.words import counted, persons
from welfair._table.backend import Backend
from welfair._table.expressions.formula import Formula
from welfair._table.ledger import LeftOut
from welfair._table.source import Frame, Source


def prepared(role: str) -> str:
    """The frame's name for the column of a role, such as decision. The user's own columns go by `slot`."""
    return f"__{role}"


def column(role: str) -> nw.Expr:
    return nw.col(prepared(role))


class Key(NamedTuple):
    """A column to tally by."""

    role: str
    formula: Formula

    @property
    def title(self) -> str:
        return self.formula.name or self.formula.request.text.strip()


@dataclass(frozen=True)
class Utilities:
    """The assumptions, restated."""

    benefit: str
    baseline: str
    probability: str | None = None  # what p is, where the benefit comes from a score


@dataclass(frozen=True)
class Table:
    backend: Backend
    frame: Frame  # has `column(role)` for each key and formula, and for the benefit if there are utilities
    formulas: Mapping[str, Formula]  # by role
    groups: tuple[Key, ...]
    strata: tuple[Key, ...]
    unknown: tuple[str, ...]  # labels that mean no group
    notes: tuple[Note, ...]
    left_out: tuple[LeftOut, ...]
    keep_totals: bool
    outside: Frame | None = None  # the rows that `where` leaves out
    utilities: Utilities | None = None

    def __contains__(self, role: str) -> bool:
        return role in self.formulas

    @property
    def source(self) -> Source:
        return self.backend.source

    def text(self, role: str) -> str:
        """What the user wrote for it."""
        return self.formulas[role].request.text

    @property
    def people(self) -> nw.Expr:
        """How many a row stands for, whatever its weight."""
        return column("count") if "count" in self else nw.lit(1.0, nw.Float64())

    @property
    def weight(self) -> nw.Expr:
        """Of all the people that a row stands for."""
        return self.people * column("weight") if "weight" in self else self.people

    def where(self, rows: nw.Expr) -> "Table":
        return replace(self, frame=self.frame.filter(rows))

    def with_columns(self, **roles: nw.Expr) -> "Table":
        return replace(
            self, frame=self.frame.with_columns(**{prepared(role): each for role, each in roles.items()})
        )

    def leaving_out(self, rows: Iterable[LeftOut]) -> "Table":
        return replace(self, left_out=(*self.left_out, *rows))

    def with_note(self, note: Note) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def require(self, role: str, good: nw.Expr, fault: str, remedy: str) -> None:
        """Unless every row is good, raise `role "text" {fault} for 3 people (first at row 7). {remedy}`."""
        count, first = self.backend.locate(
            self.with_columns(bad=~good.fill_null(False)).frame.filter(column("bad"))
        )
        if count:
            place = f" (first at row {first:,})" if first else ""
            whom = f"in {counted(count, 'row')}" if "count" in self else f"for {persons(count)}"
            raise InputError(f"{self.formulas[role].request} {fault} {whom}{place}. {remedy}", role)

    def empty(self) -> InputError:
        """The error for a table that turns out to have no rows."""
        if any(each.reason.startswith("where") for each in self.left_out):
            return InputError(
                f"{self.formulas['where'].request} keeps nobody. Loosen it or leave it out.", "where"
            )
        return InputError("The table is empty. Give one with a row for each person.")
