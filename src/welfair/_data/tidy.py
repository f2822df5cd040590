"""Rows of a spreadsheet that are not people: empty rows, repeated headers, footnotes and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from welfair._arrays import Bools
from welfair._data.source import ROW, slot
from welfair._errors import InputError

_WORDS = r"(?:sub-?|grand )?totals?|sum|summe|gesamt|totale"
_TOTAL = rf"(?i)^\W*(?:(?:{_WORDS})\W*|(?:sub-?|grand )?total\W.*|.*\s(?:sub-?)?total\W*)$"
_SUMMARY = r"(?i)^\W*(?:overall|average|mean)\W*$"  # common answers, so they count only in the first column


def blank(columns: Sequence[str]) -> pl.Expr:
    return pl.all_horizontal(pl.col(columns).cast(pl.String).str.strip_chars().fill_null("") == "")


def may_hold_totals(top: Sequence[str], tail: str) -> bool:
    """From both ends of a large file: whether it has a totals row, or a last row with an empty first cell."""
    worded = rf"(?im)\b(?:{_WORDS})\b|^\W*(?:overall|average|mean)\b"
    return bool(
        re.search(worded, "\n".join([*top, tail]))
        or re.match(r'("")?[,;\t|]', tail.rstrip().rpartition("\n")[2])
    )


def is_plain(used: pl.DataFrame, header: Sequence[str]) -> bool:
    """Whether the used columns alone show that no row is empty or repeats the header."""
    for position, name in enumerate(header):
        if slot(position) in used and not (column := used[slot(position)]).null_count():
            return column.dtype != pl.String or not (column.is_in([name, ""])).any()
    empty = pl.all_horizontal(pl.all().is_null())
    repeats = pl.any_horizontal(pl.lit(False), pl.col(pl.String).is_in(list(header)))
    return not used.select((empty | repeats).any()).item()


def people_only(cells: pl.DataFrame, header: Sequence[str]) -> tuple[pl.DataFrame, tuple[str, ...]]:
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
        worded=pl.any_horizontal(
            pl.col(slot(0)).cast(pl.String).str.contains(_SUMMARY), pl.col(pl.String).str.contains(_TOTAL)
        ).fill_null(False),
    )
    filled, repeat, worded = (column.to_numpy() for column in marks.collect())
    keep = (filled > 0) & ~repeat
    footnotes = _footnotes(cells, filled, keep)
    keep &= ~footnotes
    totals = np.zeros(len(cells), bool)
    totals[keep] = _totals(cells.filter(keep), worded[keep])
    kinds = {"repeats of the header": repeat & (filled > 0), "footnotes": footnotes, "totals": totals}
    notes = tuple(
        f"Left out as {kind}, not people: {'row' if rows.sum() == 1 else 'rows'} "
        + ", ".join(f"{row:,}" for row in cells[ROW].filter(rows)[:5])
        + (" and more." if rows.sum() > 5 else ".")
        for kind, rows in kinds.items()
        if rows.any()
    )
    return cells.filter(keep & ~totals), notes


def _footnotes(cells: pl.DataFrame, filled: np.ndarray, keep: Bools) -> Bools:
    """Lone cells below the last full row that follow an empty row, or that read like a remark."""
    found = np.zeros(len(cells), bool)
    if cells.width > 2 and (full := np.flatnonzero(filled > 1)).size:
        for row in (int(full[-1] + 1 + at) for at in np.flatnonzero(keep[full[-1] + 1 :])):
            remark = " ".join(str(cell) for cell in cells.row(row)[1:] if cell is not None)
            found[row] = not keep[full[-1] : row].all() or bool(re.search(r": |\brows\b|^\W+$", remark))
    return found


def _totals(cells: pl.DataFrame, worded: Bools) -> Bools:
    """A word such as Total is not enough, since it can be a person's answer. The row must add up, too."""
    last: Bools = np.arange(len(cells)) == len(cells) - 1
    if len(cells) < 3 or not (worded.any() or None in cells.row(-1)):
        return np.zeros(len(cells), bool)
    text = cells.drop(ROW).cast(pl.String).select(pl.all().str.strip_chars().replace("", None))
    numbers = text.select(pl.all().cast(pl.Float64, strict=False)).to_numpy()
    empty = text.select(pl.all().is_null()).to_numpy()

    def adds_up(rows: Bools) -> bool:
        """Some column's cells in these rows are all the sum of the people above, or of those since the last."""
        running = np.cumsum(np.where(rows[:, None], 0, np.nan_to_num(numbers, posinf=0, neginf=0)), axis=0)[
            rows
        ]
        since = np.diff(running, axis=0, prepend=0)
        fits = np.isclose(numbers[rows], running, rtol=1e-6) | np.isclose(numbers[rows], since, rtol=1e-6)
        largest = np.nanmax(np.abs(numbers[~rows]), axis=0, initial=0)
        return bool((fits.all(axis=0) & (np.nan_to_num(np.abs(numbers[rows])).max(axis=0) > largest)).any())

    def has_gaps(rows: Bools) -> bool:
        """These rows leave empty a column that every person fills."""
        return bool((empty[rows].all(axis=0) & ~empty[~rows].any(axis=0)).any())

    closing = np.logical_and.accumulate(worded[::-1])[::-1]
    for rows in (worded, closing, worded & last):
        if rows.any() and not rows.all() and (adds_up(rows) or has_gaps(rows)):
            return rows
    if not worded[-1] and adds_up(last) and has_gaps(last):
        return last
    if worded.sum() == 1 and worded[-1]:
        raise InputError(
            f"The last row (row {cells[ROW][-1]:,}) is labelled like a total but does not add up. Delete it "
            "if it is a total, or move it up if it is a person."
        )
    return np.zeros(len(cells), bool)
