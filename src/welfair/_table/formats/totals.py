"""Find totals rows. A word such as Total can be a person's answer, so a row goes only if its numbers add up."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from welfair._base import threads
from welfair._base.arrays import Bools, Floats
from welfair._table.expressions.formula import quoted
from welfair._table.source import ROW, Doubt, Source, collect_polars, slot

_WORDS = r"(?:sub-?|grand )?totals?|sum|summe|gesamt|totale"
_HINTS = "all|both|combined|everyone|overall"
_BARE = rf"(?i)^\W*(?:{_WORDS})\W*$"
_WORDED = rf"{_BARE}|^\W*(?:sub-?|grand )?total\W|\s(?:sub-?)?total\W*$"
_LABEL = rf"{_WORDED}|^\W*(?:{_HINTS}|all \w+)\W*$"
_AVERAGE = r"(?i)^\W*(?:overall|average|mean)\W*$"  # a common answer, so it counts only in the first column
_EXACT, _ROUGH = 1e-9, 0.1  # shares of a sum
_MOST_MARGINS = 7  # times that a table of three keys counts everyone again
_CHUNK = 1 << 22  # bytes


def is_like_total(label: str) -> bool:
    return bool(re.fullmatch(rf"(?i){_WORDS}|all|everyone|overall", label))


def text(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.String).str.strip_chars().fill_null("")


def may_be_labelled(content: bytes) -> bool:
    """Whether a text has one of the words anywhere. One search of it all is far quicker than one of each cell."""
    words = rf"(?i-u)total|\b(?:sum|summe|gesamt|{_HINTS}|average|mean)\b"

    def search(rows: slice) -> bool:
        chunk = content[rows.start : rows.stop + len(" combined ")]
        return bool(pl.Series([chunk.decode("latin-1")]).str.contains(words).item())

    return any(threads.each(search, threads.slices(len(content), _CHUNK)))


def find(
    cells: pl.LazyFrame, source: Source, *, may_be_labelled: bool
) -> tuple[pl.Series, tuple[Doubt, ...]]:
    """The numbers of the rows that are totals, and the rows that may be. `cells` has ROW and every column."""
    none, name = pl.Series(ROW, [], pl.get_index_type()), source.origin.name
    rows = source.frame.to_native()
    # A closing row of sums often has no label at all.
    ends_unlabelled = slot(0) in rows.collect_schema() and not all(
        collect_polars(rows.tail(1).select(text(slot(0))), name).to_series()
    )
    is_labelled = _has(_LABEL) | _is_average(cells)
    if not (
        ends_unlabelled or (may_be_labelled and len(collect_polars(cells.filter(is_labelled).head(1), name)))
    ):
        return none, ()

    table = collect_polars(cells, name)
    marks = table.select(
        a=_has(_LABEL), b=_has(_WORDED), c=_has(_BARE), d=_is_average(cells), e=pl.col(ROW) < 0
    )
    labelled, worded, bare, averages, last = (mark.to_numpy(writable=True) for mark in marks)
    last[-1] = True
    candidates = [labelled, worded, bare, labelled & last, last & ends_unlabelled]
    amounts = [each[~averages] for each in _amounts(table, labelled | last)]
    sums = next((each for each in candidates if _adds_up(amounts, each[~averages], _EXACT)), last & False)

    is_few = 3 * np.arange(len(table) + 1) <= len(table)
    rough = (
        each for each in (worded, bare) if is_few[each.sum()] and _adds_up(amounts, each[~averages], _ROUGH)
    )
    lone = [each & last for each in (bare, averages) if each.sum() == 1 and len(table) > 2]
    beside_sums = averages & (sums.any() and averages.sum() == 1)
    doubtful = np.any([next(rough, beside_sums), beside_sums, *lone], axis=0) & ~sums
    return table[ROW].filter(sums), tuple(_doubts(table.filter(doubtful), source))


def _has(pattern: str) -> pl.Expr:
    texts = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    return pl.any_horizontal(pl.col(ROW) < 0, texts.str.contains(pattern)).fill_null(False)


def _is_average(cells: pl.LazyFrame) -> pl.Expr:
    is_text = cells.collect_schema()[slot(0)] == pl.String
    return text(slot(0)).str.contains(_AVERAGE) if is_text else pl.col(ROW) < 0


def _amounts(table: pl.DataFrame, marked: Bools) -> Iterator[Floats]:
    """Each column that has a number in a marked row, whatever its currency sign and separators."""
    for column in table.drop(ROW):
        if column.dtype == pl.String and column.filter(marked).str.contains(r"^\W*\d").any():
            plain = column.cast(pl.Float64, strict=False)
            if plain.null_count() > column.null_count():
                plain = column.str.replace_all(r"[\s,'\p{Sc}]", "").cast(pl.Float64, strict=False)
        elif column.dtype.is_numeric():
            plain = column.cast(pl.Float64)
        else:
            continue
        yield np.nan_to_num(plain.to_numpy(), posinf=0, neginf=0)


def _adds_up(amounts: list[Floats], rows: Bools, within: float) -> bool:
    """Whether in some column these rows all have a figure, one of them the largest, and sum the others.

    Each may sum the rows since the one before it, or up to the next, or all of them. Or together they may count
    everyone a whole number of times, as the margins of a table do.
    """
    if not rows.any() or (~rows).sum() < 2:
        return False
    for column in amounts:
        claimed = column[rows]
        if not claimed.all() or np.abs(claimed).max() <= np.abs(column[~rows]).max():
            continue
        running = np.cumsum(np.where(rows, 0, column))
        stretches, everything = np.diff(running[rows], prepend=0, append=running[-1]), running[-1]
        sums = [stretches[:-1], stretches[1:], np.full(len(claimed), everything)]
        margins = everything * np.arange(1, _MOST_MARGINS + 1)
        if (
            np.isclose(claimed, sums, within, 0).any(axis=0).all()
            or np.isclose(claimed.sum(), margins, within, 0).any()
        ):
            return True
    return False


def _doubts(rows: pl.DataFrame, source: Source) -> Iterator[Doubt]:
    for position, title in enumerate(source.header if len(rows) else ()):
        if rows[slot(position)].dtype in (pl.String, pl.Categorical, pl.Enum):
            labels = rows.select(ROW, label=text(slot(position)))
            labels = labels.filter(pl.col("label").str.contains(f"{_WORDED}|{_AVERAGE}"))
            if len(labels):
                yield Doubt(
                    labels[ROW].to_list(), _without(quoted(title), labels["label"].unique().sort().to_list())
                )


def _without(column: str, labels: list[str]) -> str:
    literals = ["'" + label.replace("'", "''") + "'" for label in labels]
    return f"{column} != {literals[0]}" if len(labels) == 1 else f"{column} NOT IN ({', '.join(literals)})"
