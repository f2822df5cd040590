"""Open a spreadsheet."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import as_text, counted, listing
from welfair._spec.parts import Reading
from welfair._table.cells import fold, has_unclear_points
from welfair._table.expressions.formula import Request, positions
from welfair._table.formats import packed, tidy
from welfair._table.formats.header import HEADER_WITHIN, check_width, find_header, named_header
from welfair._table.formats.sheet_xml import SheetXml, sheet_xml
from welfair._table.formats.values import series
from welfair._table.source import ROW, Origin, Source, slot, unreadable

_AMOUNTS = ("count", "selected", "weight", "cost")  # which a merged cell holds once, not once for each row


class _Sheet(NamedTuple):
    """Rows and columns count from the sheet's corner, and from 0."""

    rows: list[list[Any]]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]]  # the first and last cell of each range
    xml: SheetXml


def open_workbook(content: bytes, origin: Origin, requests: Sequence[Request], reading: Reading) -> Source:
    sheets = _sheets(content, origin, reading.sheet)
    name, start, header = _header(sheets, origin, requests, reading)
    check_width(len(header), origin)
    sheet = sheets[name]
    if stale := sheet.xml.uncalculated_columns() & set(positions(header, requests)):
        raise InputError(
            f'The formulas in column "{header[min(stale)]}" were never calculated. Open the workbook in a '
            "spreadsheet program and save it."
        )
    amounts = [request for request in requests if request.role in _AMOUNTS]
    _refuse_merged(sheet, start, positions(header, amounts) if amounts else ())

    body = sheet.rows[start:]
    columns = {slot(at): _column(title, [row[at] for row in body]) for at, title in enumerate(header)}
    cells = pl.DataFrame(columns).with_row_index(ROW, 1)
    source = tidy.people_only(header, origin, cells.select(ROW, *tidy.needed(header, requests)), cells.lazy())
    source = tidy.without_totals(source, cells.lazy(), requests, reading)
    sample = [cell for row in body[:HEADER_WITHIN] for cell in row if isinstance(cell, str)]
    return replace(
        source,
        notes=tuple(_hidden(sheet, start)),
        points_unclear=has_unclear_points(sample, semicolons=False),
    )


def _sheets(content: bytes, origin: Origin, wanted: str | None) -> dict[str, _Sheet]:
    archive = packed.opened(origin.name, content) if content.startswith(b"PK") else None
    is_open_document = (
        archive is not None and "content.xml" in archive.namelist()
    )  # whose merges cannot be read
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [name for name in book.sheet_names if wanted is None or fold(name) == fold(wanted)]
        if not names:
            raise InputError(
                f'There is no sheet "{wanted}". Give {arg("sheet")} one of {listing(book.sheet_names)}.'
            )
        sheets = {}
        for name in names:
            xml = sheet_xml(archive, name) if archive else SheetXml(name)
            xml.check_area()
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
            rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
            sheets[name] = _fill_merged(
                _Sheet(rows, () if is_open_document else sheet.merged_cell_ranges or (), xml)
            )
    except CalamineError as error:
        raise unreadable(origin.name, error) from error
    return sheets


def _header(
    sheets: dict[str, _Sheet], origin: Origin, requests: Sequence[Request], reading: Reading
) -> tuple[str, int, list[str]]:
    """The sheet, the row at which its body starts, and the names of the columns."""
    lines = [
        ((name, at), ["" if cell is None else as_text(cell) for cell in row])
        for name, sheet in sheets.items()
        for at, row in enumerate(sheet.rows[:HEADER_WITHIN])
    ]
    if reading.columns:
        name, start = named_header(lines, reading.columns, origin)
        header, holders = list(reading.columns), [name for name, sheet in sheets.items() if sheet.rows]
    else:
        found = find_header(lines, requests, origin)
        (name, at), header = found[0]
        start, holders = at + 1, list(dict.fromkeys(name for (name, _), _ in found))
    if len(holders) > 1:
        raise InputError(
            f"The sheets {listing(holders)} could each be the table. Choose one with {arg('sheet')}."
        )
    return name, start, header


def _fill_merged(sheet: _Sheet) -> _Sheet:
    """A cell that spans rows belongs to each of them, unless it is as wide as the sheet, like a title."""
    for (top, left), (bottom, right) in sheet.merged:
        if top < min(bottom, len(sheet.rows)) and right - left + 1 < len(sheet.rows[top]):
            for row in sheet.rows[top : bottom + 1]:
                row[left : right + 1] = [sheet.rows[top][left] for _ in row[left : right + 1]]
    return sheet


def _refuse_merged(sheet: _Sheet, start: int, amounts: Sequence[int]) -> None:
    for (top, column), (bottom, _) in sheet.merged:
        if start <= top < bottom and column in amounts:
            raise InputError(
                f"A number of people or a cost in row {top - start + 1:,} is merged over several rows. Unmerge it, "
                "and give each row its own."
            )


def _column(title: str, cells: list[Any]) -> pl.Series:
    column = series(title, [str(cell) if isinstance(cell, timedelta) else cell for cell in cells])
    is_whole = column.dtype.is_float() and ((column == column.round()) & (column.abs() < 2**53)).all()
    return (
        column.cast(pl.Int64) if is_whole else column.cast(pl.String) if column.dtype == pl.Null else column
    )


def _hidden(sheet: _Sheet, start: int) -> Iterator[Note]:
    hidden = [
        row for row in sheet.xml.hidden_rows() if start <= row < len(sheet.rows) and any(sheet.rows[row])
    ]
    if hidden:
        text = (
            f"The sheet hides or filters out {counted(len(hidden), 'row')}, which welfair reads like any other. "
            "To leave rows out, give --where."
        )
        yield Note(text, "hidden_rows", rows=len(hidden))
