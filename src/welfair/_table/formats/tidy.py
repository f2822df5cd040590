"""Rows of a spreadsheet that are not people: empty rows, repeated headers, footnotes and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from welfair._base.arrays import Bools
from welfair._base.notes import Note
from welfair._table.formats import totals
from welfair._table.source import ROW, slot


def blank(columns: Sequence[str]) -> pl.Expr:
    return pl.all_horizontal(pl.col(columns).cast(pl.String).str.strip_chars().fill_null("") == "")


def is_plain(used: pl.DataFrame, header: Sequence[str]) -> bool:
    """Whether the used columns alone show that no row is empty or repeats the header."""
    for position, name in enumerate(header):
        if slot(position) in used and not (column := used[slot(position)]).null_count():
            return column.dtype != pl.String or not (column.is_in([name, ""])).any()
    empty = pl.all_horizontal(pl.all().is_null())
    repeats = pl.any_horizontal(pl.lit(False), pl.col(pl.String).is_in(list(header)))
    return not used.select((empty | repeats).any()).item()


def people_only(cells: pl.DataFrame, header: Sequence[str]) -> tuple[pl.DataFrame, tuple[Note, ...]]:
    """The rows that are people, and a note on each kind of row with content that was left out."""
    text = pl.exclude(ROW).cast(pl.String).str.strip_chars()
    repeats = [
        pl.col(name).str.strip_chars().fill_null("") == title
        for name, title in zip(cells.columns[1:], header)
        if cells.schema[name] == pl.String
    ]
    marks = cells.lazy().select(
        filled=pl.sum_horizontal(text.fill_null("") != ""),
        repeat=pl.all_horizontal(bool(repeats) and any(header), *repeats),
    )
    filled, repeat = (column.to_numpy() for column in marks.collect())
    keep = (filled > 0) & ~repeat
    footnotes = _footnotes(cells, filled, keep)
    keep &= ~footnotes
    sums = np.zeros(len(cells), bool)
    sums[keep] = totals.find(cells.filter(keep))
    kinds = {"repeats of the header": repeat & (filled > 0), "footnotes": footnotes, "totals": sums}
    notes = tuple(_left_out(kind, cells[ROW].filter(rows)) for kind, rows in kinds.items() if rows.any())
    return cells.filter(keep & ~sums), notes


def _left_out(kind: str, rows: pl.Series) -> Note:
    listed = ", ".join(f"{row:,}" for row in rows[:5]) + (" and more" if len(rows) > 5 else "")
    text = f"Left out as {kind}, not people: {'row' if len(rows) == 1 else 'rows'} {listed}."
    return Note(text, "rows_left_out", kind=kind, rows=len(rows))


def _footnotes(cells: pl.DataFrame, filled: np.ndarray, keep: Bools) -> Bools:
    """Lone cells below the last full row that follow an empty row, or that read like a remark."""
    found = np.zeros(len(cells), bool)
    if cells.width > 2 and (full := np.flatnonzero(filled > 1)).size:
        for row in (int(full[-1] + 1 + at) for at in np.flatnonzero(keep[full[-1] + 1 :])):
            remark = " ".join(str(cell) for cell in cells.row(row)[1:] if cell is not None)
            found[row] = not keep[full[-1] : row].all() or bool(re.search(r": |\brows\b|^\W+$", remark))
    return found
