"""Find totals rows. A word such as Total can be a person's answer, so the row must behave like one too."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from welfair._base.arrays import Bools
from welfair._base.errors import InputError
from welfair._table.source import ROW, slot

_WORDS = r"(?:sub-?|grand )?totals?|sum|summe|gesamt|totale"
_HINTS = r"all(?: \w+)?|both|combined|everyone|overall"  # these must add up
_AVERAGES = r"overall|average|mean"  # common answers, so they count only in the first column
_HINT = rf"(?i)^\W*({_HINTS})\W*$"
_TOTAL = rf"(?i)^\W*(?:(?:{_WORDS})\W*|(?:sub-?|grand )?total\W.*|.*\s(?:sub-?)?total\W*)$"


def is_like_total(label: str) -> bool:
    return bool(re.fullmatch(rf"(?i){_WORDS}|all|everyone|overall", label))


def may_be_in(lines: Sequence[str]) -> bool:
    """Whether these lines, from both ends of a large file, have such a word."""
    return bool(re.search(rf"(?im)\b(?:{_WORDS})\b|^\W*(?:{_HINTS}|{_AVERAGES})\b", "\n".join(lines)))


def find(cells: pl.DataFrame) -> Bools:
    none = np.zeros(len(cells), bool)
    if len(cells) < 3:
        return none
    first, texts = pl.col(slot(0)).cast(pl.String), pl.col(pl.String)
    marks = cells.lazy().select(
        worded=pl.any_horizontal(
            first.str.contains(rf"(?i)^\W*({_AVERAGES})\W*$"), texts.str.contains(_TOTAL)
        ),
        hinted=pl.any_horizontal(first.str.contains(_HINT), texts.str.contains(_HINT)),
    )
    worded, hinted = (column.fill_null(False).to_numpy() for column in marks.collect())
    unlabelled = cells[slot(0)][-1] is None
    if not (worded.any() or hinted.any() or unlabelled):
        return none
    text = cells.drop(ROW).cast(pl.String).select(pl.all().str.strip_chars().replace("", None))
    numbers = np.nan_to_num(text.cast(pl.Float64, strict=False).to_numpy(), posinf=0, neginf=0)
    empty = text.select(pl.all().is_null()).to_numpy()

    def adds_up(rows: Bools) -> bool:
        """In some column these rows sum the people above them, or count everyone once or more again."""
        running = np.cumsum(numbers * ~rows[:, None], axis=0)
        stretches = np.diff(running[rows], axis=0, prepend=0)
        each = np.isclose(numbers[rows], running[rows], 1e-6) | np.isclose(numbers[rows], stretches, 1e-6)
        together = np.isclose(numbers[rows].sum(axis=0), np.outer([1, 2, 3], running[-1]), 1e-9)
        larger = np.abs(numbers[rows]).max(axis=0) > np.abs(numbers[~rows]).max(axis=0)
        return bool(((each.all(axis=0) | together.any(axis=0)) & larger).any())

    def has_gaps(rows: Bools) -> bool:
        """These rows leave empty a column that every person fills."""
        return bool((empty[rows].all(axis=0) & ~empty[~rows].any(axis=0)).any())

    last: Bools = np.arange(len(cells)) == len(cells) - 1
    closing = np.logical_and.accumulate(worded[::-1])[::-1]
    for rows in (worded | hinted, worded, closing, (worded | hinted) & last):
        if rows.any() and not rows.all() and (adds_up(rows) or (worded[rows].all() and has_gaps(rows))):
            return np.asarray(rows)
    if unlabelled and adds_up(last) and has_gaps(last):
        return last
    if worded.sum() == 1 and worded[-1]:
        raise InputError(
            f"The last row (row {cells[ROW][-1]:,}) is labelled like a total but does not add up. Delete it "
            "if it is a total, or move it up if it is a person."
        )
    return none
