"""Quotes as people type them. One that stands for inches or ditto must never swallow the rows below it."""

import csv
import io

import polars as pl

from welfair._base.errors import InputError
from welfair._table.source import ROW

_REMEDY = "Put quotes around the whole cell, and double any quote inside it."


def requoted(body: bytes, separator: str) -> bytes:
    """With quotes inside a cell or after a space put as Polars needs them, and a run of spaces as one."""
    lines = io.StringIO(body.decode(), newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    text, row = io.StringIO(), 0
    writer = csv.writer(text, delimiter=separator)
    try:
        for cells in reader:
            writer.writerow(cells)
            row += 1
    except csv.Error as error:
        raise InputError(f"A quote in row {row + 1:,} does not close its cell. {_REMEDY}") from error
    return text.getvalue().encode()


def refuse_swallowed_rows(cells: pl.LazyFrame, width: int, separator: str, *, is_spaced: bool) -> None:
    """A cell may span lines, but not if those lines are rows. `cells` has ROW, and otherwise text.

    A separator before a space is prose, unless the file `is_spaced` so.
    """
    cell = pl.element().str
    breaks, separators = cell.count_matches("\n", literal=True), cell.count_matches(separator, literal=True)
    if not is_spaced:
        separators -= cell.count_matches(f"{separator} ", literal=True)
    is_lone = cell.starts_with(separator) | cell.contains(r"^\r?\n")
    fits = separators == breaks * (width - 1)
    swallows = (breaks > 0) & (separators >= max(width - 1, 1)) & (is_lone | fits | (separator == "\t"))
    any_swallows = pl.concat_list(pl.exclude(ROW)).list.eval(swallows).list.any()
    found = cells.filter(any_swallows).select(ROW).head(1).collect()
    if len(found):
        raise InputError(
            f"A quote in row {found.item():,} makes one cell of the rows below it. "
            "Delete a stray quote. If it is one cell, save the table as xlsx."
        )
