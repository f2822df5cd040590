"""Write the user's table back with new columns. Their cells stay as they were, and text stays text."""

import csv
import gzip
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO, Any

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import FilePath, check_target, replacing
from welfair._base.words import listing
from welfair._table.cells import fold, typed
from welfair._table.source import Layout, Origin, Source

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
    layout: Layout | None
    native: Any  # the same as the caller's pandas or PyArrow table

    @classmethod
    def of(cls, source: Source) -> "Original":
        assert source.whole
        if source.is_scanned and source.origin.has_changed():
            raise InputError(f'"{source.origin.name}" has changed since it was read. Select again.')
        return cls(source.header, source.whole(), source.origin, source.layout, source.native)


def kind_of(path: FilePath, source: Path | None) -> str:
    check_target(path, source)
    for kind in _KINDS:
        if str(path).lower().endswith(kind):
            return kind
    raise InputError(f'Cannot tell the format of "{path}". End its name in one of {", ".join(_KINDS)}.')


def output_names(header: Sequence[str]) -> list[str]:
    """The user's column names, with `input_` before any that an added column takes."""
    return [f"input_{name}" if fold(name) in ADDED else name for name in header]


def unique_names(header: Sequence[str]) -> list[str]:
    """The same, where a repeated name gets a number, as frames need."""
    copies: Counter[str] = Counter()
    unique: dict[str, None] = {}
    for name in output_names(header):
        candidate = name
        while candidate in unique:
            copies[name] += 1
            candidate = f"{name}_{copies[name] + 1}"
        unique[candidate] = None
    return list(unique)


def joined(original: Original, added: pl.DataFrame) -> pl.DataFrame:
    return original.cells.rename(dict(zip(original.cells.columns, unique_names(original.header)))).hstack(
        added
    )


def in_kind(original: Original, added: pl.DataFrame) -> Any:
    """The whole table and the added columns, as the caller's kind of frame, with any index."""
    table = original.native
    if nw.dependencies.is_pandas_dataframe(table):
        renamed = table.rename(
            columns=lambda name: output_names([name])[0] if isinstance(name, str) else name
        )
        return renamed.assign(**{column.name: column.to_numpy() for column in added})
    if table is None:
        return joined(original, added)
    table = table.rename_columns(output_names(table.column_names))
    for column in added:
        table = table.append_column(column.name, column.to_arrow())
    return table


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
    if original.layout and kind in (".parquet", ".xlsx"):
        table = pl.DataFrame([typed(column) for column in table])
    with replacing(path, original.origin.path) as draft:
        try:
            if kind == ".parquet":
                table.write_parquet(draft)
            elif kind == ".xlsx":
                draft.write_bytes(_workbook(table, header))
            else:
                with draft.open("wb") as file:
                    _delimited(table, header, _layout(kind, original.layout), file, zipped=kind == ".csv.gz")
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).partition("\n")[0]) from error


def _defused(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(text.name) if runs.any() else text


def _layout(kind: str, read: Layout | None) -> Layout:
    """As the input was written, so that the program which saved that opens this. The extension decides on tabs."""
    layout = read or Layout(",", decimal_comma=False, byte_order_mark=False)
    if kind == ".tsv":
        return layout._replace(separator="\t")
    return layout._replace(separator=",") if layout.separator.isspace() else layout


def _delimited(
    table: pl.DataFrame, header: Sequence[str], layout: Layout, file: IO[bytes], zipped: bool
) -> None:
    text = (pl.String, pl.Categorical, pl.Enum)
    safe = pl.DataFrame(
        [_defused(column.cast(pl.String)) if column.dtype in text else column for column in table]
    )
    top = io.StringIO()
    top.write("\ufeff" if layout.byte_order_mark else "")
    csv.writer(top, delimiter=layout.separator, lineterminator="\n").writerow(_defused(pl.Series(header)))
    options: dict[str, Any] = {"separator": layout.separator, "decimal_comma": layout.decimal_comma}
    if zipped:
        body = safe.write_csv(include_header=False, **options)
        file.write(gzip.compress((top.getvalue() + body).encode(), mtime=0))
    else:
        file.write(top.getvalue().encode())
        file.flush()
        safe.write_csv(file, include_header=False, **options)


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
