"""Write the user's table back with new columns. Their cells stay as they were, and text stays text."""

import csv
import gzip
import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO

import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import FilePath, check_target, replacing
from welfair._base.words import listing
from welfair._table.cells import fold
from welfair._table.source import Origin, Source

ADDED = ("selected", "chance", "rank")
_KINDS = (".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^\s*[+\-][\s\p{Sc}\d.,'%]*([eE][+\-]?\d+)?$"


@dataclass(frozen=True)
class Original:
    """Every column of the user's table, in memory."""

    header: Sequence[str]
    cells: pl.DataFrame
    origin: Origin
    all_text: bool

    @classmethod
    def of(cls, source: Source) -> "Original":
        assert source.whole
        return cls(source.header, source.whole(), source.origin, source.all_text)


def kind_of(path: FilePath, source: Path | None) -> str:
    check_target(path, source)
    for kind in _KINDS:
        if str(path).lower().endswith(kind):
            return kind
    raise InputError(f'Cannot tell the format of "{path}". End its name in one of {", ".join(_KINDS)}.')


def output_names(header: Sequence[str]) -> list[str]:
    """The user's column names, with `input_` before any that an added column takes."""
    return [f"input_{name}" if fold(name) in ADDED else name for name in header]


def joined(original: Original, added: pl.DataFrame) -> pl.DataFrame:
    """The whole table and the added columns. A repeated name gets a number, as frames need."""
    if len(original.cells) != len(added):
        raise InputError(f"{original.origin.name} has changed since it was read. Select again.")
    unique: list[str] = []
    for name in output_names(original.header):
        options = (f"{name}_{copy}" if copy > 1 else name for copy in range(1, len(original.header) + 2))
        unique.append(next(option for option in options if option not in unique))
    return original.cells.rename(dict(zip(original.cells.columns, unique))).hstack(added)


def write(original: Original, added: pl.DataFrame, path: FilePath) -> None:
    kind, table = kind_of(path, original.origin.path), joined(original, added)
    header = [*output_names(original.header), *added.columns]
    awkward = [
        column.name
        for column in table
        if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary)
    ]
    if awkward and kind not in (".parquet", ".xlsx"):
        raise InputError(f"A text file cannot hold the values of {listing(awkward)}. Write .parquet instead.")
    if original.all_text and kind in (".parquet", ".xlsx"):
        table = pl.DataFrame([_typed(column) for column in table])
    with replacing(path, original.origin.path) as draft:
        try:
            if kind == ".parquet":
                table.write_parquet(draft)
            elif kind == ".xlsx":
                draft.write_bytes(_workbook(table, header))
            else:
                with draft.open("wb") as file:
                    _delimited(table, header, "\t" if kind == ".tsv" else ",", file, zipped=kind == ".csv.gz")
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).partition("\n")[0]) from error


def _typed(column: pl.Series) -> pl.Series:
    """Numbers, if every cell would read the same as one. 007 and 1.50 stay text."""
    if column.dtype == pl.String:
        for dtype in (pl.Int64, pl.Float64):
            numbers = column.cast(dtype, strict=False)
            same = numbers.cast(pl.String).str.strip_suffix(".0").eq_missing(column.str.strip_suffix(".0"))
            if same.all() and numbers.cast(pl.Float64).is_finite().all():
                return numbers
    return column


def _defused(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(text.name) if runs.any() else text


def _delimited(
    table: pl.DataFrame, header: Sequence[str], separator: str, file: IO[bytes], zipped: bool
) -> None:
    text = (pl.String, pl.Categorical, pl.Enum)
    safe = pl.DataFrame(
        [_defused(column.cast(pl.String)) if column.dtype in text else column for column in table]
    )
    top = io.StringIO()
    csv.writer(top, delimiter=separator, lineterminator="\n").writerow(_defused(pl.Series(header)))
    if zipped:
        body = safe.write_csv(include_header=False, separator=separator)
        file.write(gzip.compress((top.getvalue() + body).encode(), mtime=0))
    else:
        file.write(top.getvalue().encode())
        file.flush()
        safe.write_csv(file, include_header=False, separator=separator)


def _workbook(table: pl.DataFrame, header: Sequence[str]) -> bytes:
    import xlsxwriter

    longest = table.select(pl.max_horizontal(0, pl.col(pl.String).str.len_chars()).max()).item()
    if len(table) >= 2**20 or table.width > 2**14 or longest >= 2**15:
        raise InputError(
            "A sheet holds 1,048,575 rows, 16,384 columns and 32,767 characters a cell. Write CSV or Parquet."
        )
    content = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        days, moments = (
            book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        for column, (title, cells) in enumerate(zip(header, table)):
            sheet.set_column(
                column, column, 19 if cells.dtype == pl.Datetime else min(max(len(title) + 2, 11), 40)
            )
            for row, cell in enumerate([title, *cells]):
                if isinstance(cell, date):
                    sheet.write_datetime(row, column, cell, days if cells.dtype == pl.Date else moments)
                elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e15):
                    sheet.write(row, column, cell)
                elif cell is not None:
                    sheet.write_string(row, column, str(cell))
    return content.getvalue()
