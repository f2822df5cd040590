"""A table's columns as numbers, text, days or yes/no. Each is checked when it is first used."""

import math
import re
from collections.abc import Callable
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import listing, suggestion
from welfair._spec.parts import Reading
from welfair._table import cells
from welfair._table.backend import Backend, Parsing
from welfair._table.cells import MISSING, YES_NO, fold, plain_case
from welfair._table.expressions.formula import Request
from welfair._table.source import Frame, first_rows, slot

MOST_SPELLINGS = 100_000  # distinct values of a text column that a rule compares


class Columns:
    """The builder that `prepare` makes a table with. Its expressions are for its own `add` and `keep`."""

    def __init__(self, backend: Backend, reading: Reading) -> None:
        self.frame: Frame = backend.source.frame
        self.notes = backend.source.notes
        self._backend, self._source, self._reading = backend, backend.source, reading
        self._percentages: set[str] = set()
        self._schema = self.frame.collect_schema()
        self._slots: dict[str, str] = {}
        self._spellings: dict[str, list[Any]] = {}
        self._parsed: set[str] = set()

    def add(self, name: str, values: nw.Expr) -> None:
        self.frame = self.frame.with_columns(values.alias(name))

    def keep(self, rows: nw.Expr) -> None:
        self.frame = self.frame.filter(rows)

    def note(self, note: Note) -> None:
        self.notes += (note,)

    def dtype(self, name: str) -> nw.dtypes.DType:
        return self._schema[self.slot(name)]

    def is_text(self, name: str) -> bool:
        return self.dtype(name) in (nw.String, nw.Categorical, nw.Enum)

    def raw(self, name: str) -> nw.Expr:
        """The column as it is, but for NaN, which is missing."""
        column = nw.col(self.slot(name))
        if self.dtype(name).is_nested() or self.dtype(name) in (nw.Binary, nw.Object):
            raise InputError(
                f'Column "{name}" holds {self.dtype(name)} values. Give it one plain value a row.'
            )
        return column.fill_nan(None) if self.dtype(name).is_float() else column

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
            values = cells.numbers(text, rows, self._reading.decimal, self._source.points_unclear)
            if text.str.contains("%", literal=True).any():
                self._percentages.add(name)
                said = f'Percentages in "{name}" were read as fractions: 75% is 0.75.'
                self.note(Note(said, "percentages", column=name))
            return values.fill_nan(None)

        return self._parse(name, "number", read)

    def literal(self, name: str, value: float, request: Request) -> float:
        """A number to compare with a column, on that column's terms."""
        if name in self._percentages and value > 1:
            largest = self._backend.collect(self.frame.select(self.number(name).max())).item()
            if largest <= 1:
                raise InputError(
                    f'{request}: "{name}" holds percentages. Write {value:g}% as {value / 100:g}.'
                )
        return float(np.float32(value)) if self.dtype(name) == nw.Float32 else value

    def day(self, name: str) -> nw.Expr:
        if self.dtype(name) in (nw.Date, nw.Datetime):
            return self.raw(name) if self.dtype(name) == nw.Date else self.raw(name).dt.date()
        return self._parse(
            name, "date", lambda text, rows: cells.dates(text, rows, self._reading.date_format)
        )

    def text(self, name: str) -> nw.Expr:
        text = self.raw(name).cast(nw.String).str.strip_chars()
        return nw.when(text != "").then(text)

    def yes_no(self, name: str, request: Request) -> nw.Expr:
        column = self.raw(name)
        if self.dtype(name) == nw.Boolean:
            return column
        if self.dtype(name).is_numeric():
            ends = {"low": column.min(), "high": column.max()}
            if not self.dtype(name).is_integer():
                ends["between"] = ((column > 0) & (column < 1)).cast(nw.Int8).max() * 2
            if set(self._backend.collect(self.frame.select(**ends)).row(0)) <= {0, 1, None}:
                return column == 1
        values = self._distinct(self.frame, name)
        folded = {value: fold(str(value)) for value in values}
        if self.dtype(name).is_numeric() or not set(folded.values()) <= {*YES_NO, *MISSING}:
            raise _not_yes_no(request, name, values)
        answers = {value: bool(YES_NO[text]) for value, text in folded.items() if text in YES_NO}
        return self._among(name, answers, len(values))

    def matches(self, name: str, literal: str, request: Request, *, like: bool = False) -> nw.Expr:
        """Whether the text is `literal`, which the column must hold somewhere, whatever rows are kept."""
        folded = {value: fold(str(value)) for value in self.spellings(name)}
        answers = dict.fromkeys(folded, False)
        for spelling in (fold, plain_case) if like else (fold,):
            wanted = re.escape(spelling(literal))
            pattern = re.compile(wanted.replace("%", ".*").replace("_", ".") if like else wanted)
            answers |= {value: True for value in folded if pattern.fullmatch(spelling(str(value)))}
        if fold(literal) in YES_NO and set(folded.values()) <= {*YES_NO, *MISSING}:
            answers = {value: YES_NO.get(text) == YES_NO[fold(literal)] for value, text in folded.items()}
        held = sorted({str(value).strip() for value in folded} - {""})
        if not any(answers.values()):
            raise InputError(
                f'{request}: column "{name}" never holds "{literal}".{suggestion(literal, held[:1000])} '
                f"It holds {listing(held) or 'nothing'}."
            )
        # NA can be a region, but as an outcome it is no rejection.
        absent = MISSING if request.role in ("decision", "qualified") else [""]
        known = {value: answer for value, answer in answers.items() if answer or folded[value] not in absent}
        return self._among(name, known, len(answers))

    def spellings(self, name: str) -> list[Any]:
        if name not in self._spellings:
            values = self._distinct(self._source.frame, name)
            if len(values) > MOST_SPELLINGS:
                raise InputError(
                    f'Column "{name}" has over {MOST_SPELLINGS:,} different values, too many to compare as '
                    "text. Add a yes/no column that holds the answer, and name that."
                )
            self._spellings[name] = values
        return self._spellings[name]

    def _among(self, name: str, answers: dict[Any, bool], distinct: int) -> nw.Expr:
        column = self.raw(name)

        def one_of(values: list[Any]) -> nw.Expr:
            if len(values) == 1:
                return column == nw.lit(values[0])
            return column.is_in(values) if values else column.is_null() & nw.lit(False)

        yes = one_of([value for value, answer in answers.items() if answer])
        if len(answers) == distinct and any(answers.values()):
            return yes
        return nw.when(one_of(list(answers))).then(yes)

    def _distinct(self, frame: Frame, name: str) -> list[Any]:
        values = frame.select(value=self.raw(name)).drop_nulls().unique()
        found = self._backend.collect(first_rows(values, MOST_SPELLINGS + 1))
        return found["value"].sort().to_list()

    def _parse(self, name: str, kind: str, parse: Callable[[pl.Series, pl.Series], pl.Series]) -> nw.Expr:
        target = f"{self.slot(name)}_{kind}"
        if target not in self._parsed:
            parsing = Parsing(name, kind, self.raw(name).cast(nw.String), parse)
            self.frame = self._backend.with_parsed(self.frame, target, parsing)
            self._parsed.add(target)
        return nw.col(target)

    def slot(self, name: str) -> str:
        """The frame's name for a column. Copies under the same name must agree."""
        if name not in self._slots:
            first, *copies = (slot(at) for at, title in enumerate(self._source.header) if title == name)
            for copy in copies:
                one, other = (nw.col(column).cast(nw.String).fill_null("") for column in (first, copy))
                if self._backend.collect(self._source.frame.filter(one != other).select(nw.len())).item():
                    raise InputError(
                        f'Two columns are called "{name}", and they differ. Rename or remove one.'
                    )
            self._slots[name] = first
        return self._slots[name]


def as_number(text: str) -> float | None:
    """The value of a plain number that a float can hold exactly enough to compare."""
    plain = re.fullmatch(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)(e[+-]?\d+)?", text.strip().lower())
    return float(plain[0]) if plain and math.isfinite(float(plain[0])) else None


def _not_yes_no(request: Request, name: str, values: list[Any]) -> InputError:
    shown = [f"{value:g}" if isinstance(value, float) else str(value).strip() for value in values]
    example = arg(request.role, f"{name}={shown[-1] if as_number(shown[-1]) is not None else shown[0]}")
    if len(shown) > 2 and all(as_number(value) is not None for value in shown[:100]):
        middle = sorted(shown[:100], key=float)[min(len(shown), 100) // 2]
        example = f"{arg(request.role, f'{name} >= {middle}')} or {example}"
    return InputError(
        f'{request}: column "{name}" must hold true/false, 1/0 or yes/no, but holds {listing(shown)}. '
        f"Say which values are the good outcome, in a form such as {example}."
    )
