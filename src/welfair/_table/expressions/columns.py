"""A table's columns as numbers, text, days or times. Each is checked when it is first used."""

import copy
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError
from welfair._base.notes import Note
from welfair._spec.parts import Reading
from welfair._table import cells, dates
from welfair._table.backend import Backend, Parsing
from welfair._table.cells import MISSING, YES_NO, as_number, fold
from welfair._table.expressions.formula import Request
from welfair._table.source import Frame, first_rows, slot

MOST_SPELLINGS = 100_000  # distinct values of a text column that a rule compares
_NEEDLESS = r" 00:00:00(\.0+)?$|\.0+$"  # what a typed date or number has, and its code need not


class Columns:
    """The builder that `prepare` makes a table with. Its expressions are for its own `add` and `set_aside`."""

    def __init__(self, backend: Backend, reading: Reading) -> None:
        self.frame: Frame = backend.source.frame
        self.notes = backend.source.notes
        self._backend, self._source, self._reading = backend, backend.source, reading
        self._percentages: set[str] = set()
        self._schema = self.frame.collect_schema()
        self._slots: dict[str, str] = {}
        self._spellings: dict[str, dict[Any, str]] = {}
        self._added: frozenset[str] = frozenset()

    def add(self, name: str, values: nw.Expr) -> None:
        self.frame, self._added = self.frame.with_columns(values.alias(name)), self._added | {name}

    def step(self, values: nw.Expr) -> nw.Expr:
        """A part of an expression as a column, so that using it twice does not compute it twice."""
        name = f"__step{len(self._added)}"
        self.add(name, values)
        return nw.col(name)

    def set_aside(self, rows: nw.Expr) -> "Columns":
        """Go on without these rows, and give a builder for them. The condition is never missing."""
        others = copy.copy(self)
        others.frame, others._percentages = self.frame.filter(rows), set()
        self.frame = self.frame.filter(~rows)
        return others

    def note(self, note: Note) -> None:
        if note not in self.notes:
            self.notes += (note,)

    def figures(self, **aggregates: nw.Expr) -> tuple[Any, ...]:
        """Over the rows that are kept."""
        return self._backend.collect(self.frame.select(**aggregates)).row(0)

    def dtype(self, name: str) -> nw.dtypes.DType:
        return self._schema[self.slot(name)]

    def is_text(self, name: str) -> bool:
        return self.dtype(name) in (nw.String, nw.Categorical, nw.Enum, nw.Binary)

    def is_code(self, text: str) -> bool:
        return fold(text) in map(fold, self._reading.missing or ())

    def is_plain_float(self, name: str) -> bool:
        """Whether `raw` changes nothing in it but NaN."""
        return self.dtype(name) == nw.Float64 and not self._reading.missing

    def raw(self, name: str) -> nw.Expr:
        """The column, with NaN and the user's codes missing."""
        column, dtype = nw.col(self.slot(name)), self.dtype(name)
        if dtype.is_nested() or dtype == nw.Object:
            raise InputError(f'Column "{name}" holds {dtype} values. Give it one plain value a row.')
        if dtype == nw.Binary:
            column = column.cast(nw.String)
        if dtype.is_float():
            # A float32 stands for the shortest decimal that gives it: 0.7, not 0.699999988.
            column = column if dtype == nw.Float64 else column.cast(nw.String).cast(nw.Float64)
            column = column.fill_nan(None)
        codes = self._reading.missing or ()
        if dtype.is_numeric():
            numbers = [number for number in map(as_number, codes) if number is not None]
            return nw.when(~column.cast(nw.Float64).is_in(numbers)).then(column) if numbers else column
        texts = [re.sub(_NEEDLESS, "", code.strip().lower()) for code in codes]
        is_code = _lowercase(column).str.replace_all(_NEEDLESS, "").is_in(texts)
        return nw.when(~is_code).then(column) if texts else column

    def number(self, name: str) -> nw.Expr:
        if self.dtype(name) in (nw.Duration, nw.Time):
            raise InputError(
                f'Column "{name}" holds times. Add a column that has them as numbers, and name that.'
            )
        if self.dtype(name).is_temporal():
            raise InputError(
                f"Column \"{name}\" holds dates, not numbers. Compare it with one: '2025-01-31'."
            )
        if not self.is_text(name):
            return self.raw(name).cast(nw.Float64)

        def read(text: pl.Series, rows: pl.Series) -> pl.Series:
            values, are_percentages = cells.numbers(
                text, rows, self._reading.decimal, self._source.points_unclear
            )
            if are_percentages:
                self._percentages.add(name)
                said = f'Percentages in "{name}" were read as fractions: 75% is 0.75.'
                self.note(Note(said, "percentages", column=name))
            return values.fill_nan(None)

        return self._parse(name, "number", read)

    def literal(self, name: str, value: float, request: Request) -> float:
        """A number to compare with a column, on that column's terms."""
        if (
            name in self._percentages
            and value > 1
            and (self.figures(most=self.number(name).max())[0] or 0) <= 1
        ):
            raise InputError(f'{request}: "{name}" holds percentages. Write {value:g}% as {value / 100:g}.')
        return value

    def day(self, name: str) -> nw.Expr:
        """In the column's own time zone."""
        if self.dtype(name) in (nw.Date, nw.Datetime):
            return self.raw(name) if self.dtype(name) == nw.Date else self.raw(name).dt.date()
        return self._parse(name, "date", partial(dates.days, reading=self._reading))

    def moment(self, name: str) -> tuple[nw.Expr, str | None] | None:
        """With its time zone. None for bare dates, which many formats hold as midnights."""
        if self.dtype(name) == nw.Date:
            return None
        moment = self.raw(name)
        if self.dtype(name) != nw.Datetime:
            moment = self._parse(name, "time", partial(dates.moments, reading=self._reading))
        is_timed = (moment.dt.hour() > 0) | (moment.dt.minute() > 0) | (moment.dt.second() > 0)
        if not self.figures(timed=is_timed.cast(nw.Int8).max())[0]:
            return None
        (dtype,) = self.frame.select(moment).collect_schema().dtypes()
        return moment, getattr(dtype, "time_zone", None)

    def text(self, name: str) -> nw.Expr:
        text = self.raw(name).cast(nw.String).str.strip_chars()
        return nw.when(text != "").then(text)

    def is_missing(self, name: str) -> nw.Expr:
        """Words such as NULL are missing too. Among other words NA is not, since it is also a region."""
        if not self.is_text(name):
            return self.raw(name).is_null()
        text = _lowercase(self.raw(name))
        is_word = ~text.is_in([*MISSING, *YES_NO]) & ~text.str.contains("[0-9]")
        (has_words,) = self.figures(words=is_word.cast(nw.Int8).max())
        return text.is_in([word for word in MISSING if word != "na" or not has_words]).fill_null(True)

    def spellings(self, name: str) -> dict[Any, str]:
        """Each value that the column holds in any row, and how it folds."""
        if name not in self._spellings:
            values = self._distinct(self._source.frame, name)
            if len(values) > MOST_SPELLINGS:
                raise InputError(
                    f'Column "{name}" has over {MOST_SPELLINGS:,} different values, too many to compare as '
                    "text. Add a yes/no column that holds the answer, and name that."
                )
            self._spellings[name] = values
        return self._spellings[name]

    def kept_spellings(self, name: str) -> dict[Any, str]:
        return self._distinct(self.frame, name)

    def slot(self, name: str) -> str:
        """The frame's name for a column. Copies under the same name must agree."""
        if name not in self._slots:
            first, *copies = (slot(at) for at, title in enumerate(self._source.header) if title == name)
            for other in copies:
                one, two = (nw.col(column).cast(nw.String).fill_null("") for column in (first, other))
                if self._backend.collect(self._source.frame.filter(one != two).select(nw.len())).item():
                    raise InputError(
                        f'Two columns are called "{name}", and they differ. Rename or remove one.'
                    )
            self._slots[name] = first
        return self._slots[name]

    def _distinct(self, frame: Frame, name: str) -> dict[Any, str]:
        query = frame.select(value=self.raw(name)).drop_nulls().unique()
        values = self._backend.collect(first_rows(query, MOST_SPELLINGS + 1))["value"].sort().to_list()
        cells.check_lengths(name, values)
        return {value: fold(str(value)) for value in values}

    def _parse(self, name: str, kind: str, parse: Callable[[pl.Series, pl.Series], pl.Series]) -> nw.Expr:
        target = f"{self.slot(name)}_{kind}"
        if target not in self._added:
            parsing = Parsing(name, kind, self.raw(name).cast(nw.String), parse)
            self.frame = self._backend.with_parsed(self.frame, target, parsing)
            self._added |= {target}
        return nw.col(target)


def _lowercase(column: nw.Expr) -> nw.Expr:
    return column.cast(nw.String).str.strip_chars().str.to_lowercase()
