"""A table's columns as numbers, text, days or yes/no. Each is checked when it is first used."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError, listing, persons, suggestion
from welfair._engines.remote import dialect as engines
from welfair._table import cells
from welfair._table.cells import MISSING, YES_NO, Reading, fold, plain_case
from welfair._table.expressions.formula import Formula, Request
from welfair._table.source import ROW, Frame, Source, slot

MOST_SPELLINGS = 100_000  # distinct values of a text column that a rule compares


class Columns:
    """Expressions from here are to be evaluated on `frame`, as it stands after they are made."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source, self.reading = source, reading
        self.frame: Frame = source.frame
        self.notes = list(source.notes)
        self._percentages: set[str] = set()
        self._schema = source.frame.collect_schema()
        self._steady = source.steady
        self._slots: dict[str, str] = {}
        self._spellings: dict[str, list[Any]] = {}
        self._derived: set[str] = set()

    @property
    def in_engine(self) -> bool:
        return self.source.whole is None

    def collect(self, query: Frame, *, streaming: bool = True) -> pl.DataFrame:
        return engines.collect(query, self.source.origin.name, streaming=streaming)

    def keep(self, rows: nw.Expr) -> None:
        self.frame = self.frame.filter(rows)

    def steady_frame(self) -> Frame:
        """`frame`, for reads whose rows will be put side by side."""
        if not self._steady:
            self.frame, self._steady = nw.from_native(self.collect(self.frame).lazy()), True
        return self.frame

    def encode(self, prepared: Sequence[str]) -> None:
        """Have Polars hash these columns' text now, and not again each time that they are read."""
        schema = self.frame.collect_schema()
        if not self.in_engine and (text := [name for name in prepared if schema[name] == nw.String]):
            codes = (pl.col(name).cast(pl.Categorical(pl.Categories.random())) for name in text)
            self._attach(self.collect(nw.from_native(self.steady_frame().to_native().select(codes))))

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
            values = cells.numbers(text, rows, self.reading.decimal, self.source.points_unclear)
            if text.str.contains("%", literal=True).any():
                self._percentages.add(name)
                self.notes.append(f'Percentages in "{name}" were read as fractions: 75% is 0.75.')
            return values.fill_nan(None)

        return self._derive(name, "number", read)

    def literal(self, name: str, value: float, request: Request) -> float:
        """A number to compare with a column, on that column's terms."""
        if name in self._percentages and value > 1:
            largest = self.collect(self.frame.select(self.number(name).max())).item()
            if largest <= 1:
                raise InputError(
                    f'{request}: "{name}" holds percentages. Write {value:g}% as {value / 100:g}.'
                )
        return float(np.float32(value)) if self.dtype(name) == nw.Float32 else value

    def day(self, name: str) -> nw.Expr:
        if self.dtype(name) in (nw.Date, nw.Datetime):
            return self.raw(name) if self.dtype(name) == nw.Date else self.raw(name).dt.date()
        return self._derive(
            name, "date", lambda text, rows: cells.dates(text, rows, self.reading.date_format)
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
            if set(self.collect(self.frame.select(**ends)).row(0)) <= {0, 1, None}:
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
            values = self._distinct(self.source.frame, name)
            if len(values) > MOST_SPELLINGS:
                raise InputError(
                    f'Column "{name}" has over {MOST_SPELLINGS:,} different values, too many to compare as '
                    "text. Add a yes/no column that holds the answer, and name that."
                )
            self._spellings[name] = values
        return self._spellings[name]

    def require(self, formula: Formula, bad: nw.Expr, fault: str, remedy: str) -> None:
        """Raise `role "text" {fault} for 3 people (first at row 7). {remedy}` if any row is bad."""
        faulty = self.frame.with_columns(__bad=bad).filter(nw.col("__bad"))
        first = [] if self.in_engine else [nw.col(ROW).min()]
        count, *row = self.collect(faulty.select(nw.len(), *first)).row(0)
        if count:
            place = f" (first at row {row[0]:,})" if row else ""
            raise InputError(f"{formula.request} {fault} for {persons(count)}{place}. {remedy}")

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
        return self.collect(engines.limit(values, MOST_SPELLINGS + 1))["value"].sort().to_list()

    def _derive(self, name: str, kind: str, read: Callable[[pl.Series, pl.Series], pl.Series]) -> nw.Expr:
        target = f"{self.slot(name)}_{kind}"
        if self.in_engine:
            raise InputError(
                f'Column "{name}" is not of a {kind} type. In {self.source.origin.name}, cast it first.'
            )
        if target not in self._derived:
            text, rows = self.collect(self.steady_frame().select(self.raw(name).cast(nw.String), ROW))
            self._attach(read(text.alias(name), rows).alias(target).to_frame())
            self._derived.add(target)
        return nw.col(target)

    def _attach(self, values: pl.DataFrame) -> None:
        others = self.frame.to_native().drop(values.columns, strict=False)
        self.frame = nw.from_native(pl.concat([others, values.lazy()], how="horizontal"))

    def slot(self, name: str) -> str:
        """The frame's name for a column. Copies under the same name must agree."""
        if name not in self._slots:
            first, *copies = (slot(at) for at, title in enumerate(self.source.header) if title == name)
            for copy in copies:
                one, other = (nw.col(column).cast(nw.String).fill_null("") for column in (first, copy))
                if self.collect(self.source.frame.filter(one != other).select(nw.len())).item():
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
    example = f'"{name}={shown[-1] if as_number(shown[-1]) is not None else shown[0]}"'
    if len(shown) > 2 and all(as_number(value) is not None for value in shown[:100]):
        example = f'"{name} >= {sorted(shown[:100], key=float)[min(len(shown), 100) // 2]}" or {example}'
    return InputError(
        f'{request}: column "{name}" must hold true/false, 1/0 or yes/no, but holds {listing(shown)}. '
        f"Say which values are the good outcome, in a form such as --{request.role} {example}."
    )
