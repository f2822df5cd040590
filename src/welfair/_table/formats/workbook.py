"""Open a spreadsheet."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import listing
from welfair._table.cells import LIKE_THOUSANDS, fold, has_unclear_points
from welfair._table.expressions.formula import Request
from welfair._table.formats import tidy
from welfair._table.formats.header import HEADER_WITHIN, find_header
from welfair._table.source import ROW, Origin, Source, numbered, slot, unreadable


def open_workbook(path: Path, origin: Origin, requests: Sequence[Request], sheet: str | None) -> Source:
    try:
        book = fastexcel.read_excel(path)
        names = [name for name in book.sheet_names if sheet is None or fold(name) == fold(sheet)]
        if not names:
            raise InputError(
                f'There is no sheet "{sheet}". Give {arg("sheet")} one of {listing(book.sheet_names)}.'
            )
        texts = {name: _load(book, name, 0, "string") for name in names}
        tops = {name: text.head(HEADER_WITHIN).rows() for name, text in texts.items()}
        lines = (((name, at), row) for name, top in tops.items() for at, row in enumerate(top))
        found = find_header(lines, requests, origin)
        if len(holders := dict.fromkeys(name for (name, _), _ in found)) > 1:
            raise InputError(
                f"The sheets {listing(holders)} all have these columns. Choose one with {arg('sheet')}."
            )
        (name, at), header = found[0]
        body = texts[name][at + 1 :]
        if len(body):
            body = _typed(book, name, at + 1, body)
    except fastexcel.FastExcelError as error:
        raise unreadable(origin.name, error) from error
    body.columns = [slot(position) for position in range(len(header))]
    people, notes = tidy.people_only(body.with_row_index(ROW, 1), header)
    unclear = has_unclear_points(people.head(HEADER_WITHIN).rows(), semicolons=False)
    return Source(header, numbered(people), origin, lambda: people.drop(ROW), notes, unclear)


def _load(book: fastexcel.ExcelReader, name: str, skip: int, dtypes: Any) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, skip_rows=skip, dtypes=dtypes, schema_sample_rows=None)
    return sheet.to_polars()


def _typed(book: fastexcel.ExcelReader, name: str, skip: int, texts: pl.DataFrame) -> pl.DataFrame:
    """A column keeps its type unless that would lose a cell, as it would NA among numbers."""
    empty = {at: "string" for at, text in enumerate(texts) if text.null_count() == len(text)}
    guessed, loaded = _load(book, name, skip, empty or None), cache(partial(_load, book, name, skip))

    def column(at: int, text: pl.Series, guess: pl.Series) -> pl.Series:
        if guess.dtype == pl.String or guess.null_count() > text.null_count():
            # fastexcel adds a time to a date when it makes text of it, and cuts a number short.
            text, shown = text.str.strip_suffix(" 00:00:00"), text.cast(pl.Float64, strict=False)
            if shown.null_count() == len(shown):
                return text
            number = loaded("float").to_series(at)
            text = number.cast(pl.String).zip_with((shown != number).fill_null(False), text)
            if (doubtful := text.str.contains(LIKE_THOUSANDS).fill_null(False)).any():
                typed = loaded("boolean").to_series(at).is_not_null()  # text never passes for a boolean
                return (text + "0").zip_with(doubtful & typed, text)
            return text
        if guess.dtype == pl.Duration:
            return guess.dt.to_string("polars")
        if guess.dtype == pl.Datetime and (guess.dt.year() < 1900).all():
            return guess.dt.time()
        whole = guess.dtype.is_float() and ((guess == guess.round()) & (guess.abs() < 2**53)).all()
        return guess.cast(pl.Int64) if whole else guess

    return pl.DataFrame({text.name: column(at, text, guessed.to_series(at)) for at, text in enumerate(texts)})
