"""Open CSV and its kin. Every cell is text until a rule says what it is."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec.parts import Reading
from welfair._table.cells import has_decimal_commas, has_unclear_points, stripped
from welfair._table.expressions.formula import Request
from welfair._table.formats import quotes, tidy, totals
from welfair._table.formats.header import HEADER_WITHIN, check_width, find_header, named_header
from welfair._table.formats.text import Text, not_text
from welfair._table.source import ROW, Layout, Origin, Source, slot

_SEPARATORS = ",;\t|"
_SPARE = 2  # columns read past the header's last, to catch rows with too many cells
_HEAD = 1 << 21  # bytes, within which the header must end


def open_delimited(text: Text, origin: Origin, requests: Sequence[Request], reading: Reading) -> Source:
    content = text.content if b"\n" in text.content else text.content.replace(b"\r", b"\n")
    if content.endswith((b"\n\n", b"\n\r\n")):  # blank lines at the end are no rows
        content = content.rstrip(b"\r\n")
    if content.count(0, 0, 40) > 10:  # UTF-16 can pass for UTF-8 that is full of zero bytes
        raise not_text(origin, reading.encoding)
    lines = [
        line.decode(errors="replace") for line in content[:_HEAD].split(b"\n", HEADER_WITHIN)[:HEADER_WITHIN]
    ]
    separator, skip, header = _header(lines, origin, requests, reading)
    check_width(len(header), origin)
    rows, cells = _body(content, separator, skip, header, requests)

    source = tidy.people_only(header, origin, rows, cells)
    may_be_labelled = not reading.keep_totals and totals.may_be_labelled(content)
    source = tidy.without_totals(source, cells, requests, reading, may_be_labelled=may_be_labelled)
    sample = [cell for _, row in _records(lines[skip:], separator) for cell in row]
    decimal_comma = reading.decimal == "," if reading.decimal else has_decimal_commas(sample)
    return replace(
        source,
        points_unclear=has_unclear_points(sample, semicolons=separator == ";"),
        layout=Layout(separator, decimal_comma, text.is_marked),
    )


def _header(
    lines: Sequence[str], origin: Origin, requests: Sequence[Request], reading: Reading
) -> tuple[str, int, list[str]]:
    """The separator, the number of lines above the body, and the names of the columns."""
    marks = reading.separator or "".join(mark for mark in _SEPARATORS if any(mark in line for line in lines))

    def search(separators: str) -> tuple[str, int, list[str]]:
        records = [((mark, span), cells) for mark in separators for span, cells in _records(lines, mark)]
        if reading.columns:
            mark, span = named_header(records, reading.columns, origin)
            return mark, span.start, list(reading.columns)
        (mark, span), header = find_header(records, requests, origin)[0]
        return mark, span.stop, header

    try:
        return search(marks or ",")
    except InputError:
        if not marks:  # a space parts the fields only where nothing else could
            with suppress(InputError):
                return search(" ")
        raise


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[range, list[str]]]:
    """Each record with the lines that it spans. One with an enormous cell is no header, and ends the search."""
    reader = csv.reader(
        (line.replace("\r", "") + "\n" for line in lines), delimiter=separator, skipinitialspace=True
    )
    start = 0
    with suppress(csv.Error):
        for cells in reader:
            yield (
                range(start, reader.line_num),
                cells[:-1] if separator == " " and cells[-1:] == [""] else cells,
            )
            start = reader.line_num


def _body(
    content: bytes, separator: str, skip: int, header: Sequence[str], requests: Sequence[Request]
) -> tuple[pl.DataFrame, pl.LazyFrame]:
    """The needed columns of the rows below the header, and a query for all of their columns."""
    width, needed = len(header), tidy.needed(header, requests)
    spare = [slot(at) for at in range(width, width + _SPARE)]
    start = max((match.end() for match in islice(re.finditer(rb"\n|\Z", content), skip)), default=0)
    is_spaced = separator == " " or f"{separator} ".encode() in content[: start or content.find(b"\n")]
    has_quotes = content.find(b'"', start) >= 0

    def read(text: bytes, skip: int) -> tuple[pl.DataFrame, pl.LazyFrame]:
        cells = pl.scan_csv(
            text,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema={slot(at): pl.String for at in range(width + _SPARE)},
            missing_columns="insert",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        ).with_row_index(ROW, 1)
        is_long = pl.any_horizontal(stripped(name) != "" for name in spare)
        rows = cells.select(ROW, is_long.alias("long"), *needed).collect()
        if has_quotes and len(rows) < text.count(b"\n") + (not text.endswith(b"\n")) - skip:
            quotes.refuse_swallowed_rows(cells, width, separator, is_spaced=is_spaced)
        return rows, cells.drop(spare)

    found = None
    if separator != " " and not (has_quotes and f'{separator} "'.encode() in content):
        with suppress(pl.exceptions.ComputeError):  # at a quote that is not where the standard has it
            found = read(content, skip)
    rows, cells = found or read(quotes.requoted(content[start:], separator), 0)
    if rows["long"].any():
        raise InputError(
            f"Row {rows.filter('long')[ROW][0]:,} has more cells than the header's {width}. Put quotes around any "
            f"cell that holds {separator!r}, or add the missing name to the header."
        )
    if separator == " ":
        _refuse_short_rows(cells, width)
    return rows.drop("long"), cells


def _refuse_short_rows(cells: pl.LazyFrame, width: int) -> None:
    """Spaces cannot show which cell is the empty one."""
    short = (
        cells.filter(stripped(slot(0)) != "", stripped(slot(width - 1)) == "").select(ROW).head(1).collect()
    )
    if len(short):
        raise InputError(
            f"Row {short.item():,} has fewer cells than the header's {width}, and spaces cannot show which is empty. "
            f"Write a code in its place, and name that with {arg('missing')}."
        )
