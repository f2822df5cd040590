"""Open CSV and its kin. Every cell is text until a rule says what it is."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from welfair._base.errors import InputError
from welfair._base.notes import Note
from welfair._spec.parts import Reading
from welfair._table.cells import has_unclear_points
from welfair._table.expressions.formula import Request, positions
from welfair._table.formats import tidy, totals
from welfair._table.formats.header import HEADER_WITHIN, find_header
from welfair._table.source import ROW, Origin, Source, numbered, slot

LARGE = 4 << 20  # bytes, from which it pays to read only the columns that are used
_SEPARATORS = ",;\t|"
_SPARE = 2  # columns read past the header's last, to catch rows with too many cells


@dataclass(frozen=True)
class _Body:
    """The text below the header."""

    content: Path | bytes
    separator: str
    skip: int  # lines
    header: Sequence[str]

    def scan(self, numeric: Sequence[int] = ()) -> pl.LazyFrame:
        schema = {
            slot(at): pl.Float64 if at in numeric else pl.String for at in range(len(self.header) + _SPARE)
        }
        return pl.scan_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip,
            schema=schema,
            missing_columns="insert",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        ).with_row_index(ROW, 1)

    def people(self) -> tuple[pl.DataFrame, tuple[Note, ...]]:
        """Every column of the rows that are people, and notes on the other rows."""
        try:
            cells = self.scan().collect()
        except pl.exceptions.ComputeError:
            cells = self.requoted().scan().collect()
        width = len(self.header)
        spare = [slot(at) for at in range(width, width + _SPARE)]
        if len(long := cells.filter(~tidy.blank(spare))[ROW]):
            raise InputError(
                f"Row {long[0]:,} has more cells than the header's {width}. Put quotes around any cell that "
                f"holds {self.separator!r}, or add the missing name to the header."
            )
        return tidy.people_only(cells.drop(spare), self.header)

    def plain_columns(self, used: Sequence[int], numeric: Sequence[int]) -> pl.DataFrame | None:
        """Only these columns, if they show that every row is a person's."""
        spare = slot(len(self.header))
        with suppress(pl.exceptions.ComputeError):  # such as a cell further down that is no plain number
            cells = self.scan(numeric).select(*map(slot, used), spare).collect()
            if cells[spare].null_count() == len(cells) and tidy.is_plain(cells.drop(spare), self.header):
                return cells
        return None

    def requoted(self) -> "_Body":
        """Quotes as people type them, in 5'10" or after a space, put as Polars needs them."""
        lines = io.StringIO(utf8(self.content, None).decode()).readlines()[self.skip :]
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        text = io.StringIO()
        try:
            csv.writer(text, delimiter=self.separator).writerows(reader)
        except csv.Error as error:
            raise InputError(
                f"A quote in row {reader.line_num:,} or above does not close its cell. Put quotes around the "
                "whole cell, and double any quote inside it."
            ) from error
        return replace(self, content=text.getvalue().encode(), skip=0)


def open_delimited(
    content: Path | bytes, origin: Origin, requests: Sequence[Request], reading: Reading
) -> Source:
    head, tail, size = _ends(content)
    if size < LARGE or reading.encoding or b"\n" not in head:
        content = utf8(content, reading.encoding)
        head, tail, size = _ends(content)
    if head.count(0, 0, 40) > 10:  # UTF-16 can pass for UTF-8 that is full of zero bytes
        raise UnicodeError
    lines = head.decode(errors="replace").removeprefix("\ufeff").split("\n")[:HEADER_WITHIN]
    marks = [mark for mark in _SEPARATORS if mark.encode() in head] or [","]
    records = ((mark, record) for mark in marks for record in _records(lines, mark))
    candidates = (((mark, end), cells) for mark, (end, cells) in records)
    (separator, skip), header = find_header(candidates, requests, origin)[0]
    body = _Body(content, separator, skip, header)
    if re.search(f'{re.escape(separator)} +"', "".join(lines[skip:])):
        body = body.requoted()

    sample = [cells for _, cells in _records(lines[skip:-1], separator)]
    unclear = has_unclear_points(sample, separator == ";")
    ending = tail.decode(errors="replace").rstrip().split("\n")
    ((_, last),) = _records(ending[-1:], separator)
    ends_with_a_person = sum(map(bool, last)) > 1 and last[0]  # not a footnote, or totals without a label
    if size >= LARGE and ends_with_a_person and not totals.may_be_in([*lines[skip:], *ending]):
        used = positions(header, requests)
        named = positions(header, [request for request in requests if request.role in ("group", "within")])
        points = reading.decimal == "." or not (unclear or reading.decimal)
        numeric = [at for at in used if at not in named and points and _is_numeric(sample, at)]
        if (cells := body.plain_columns(used, numeric)) is not None:
            return Source(
                header, numbered(cells), origin, lambda: body.people()[0].drop(ROW), (), unclear, True
            )
    people, notes = body.people()
    return Source(header, numbered(people), origin, lambda: people.drop(ROW), notes, unclear, all_text=True)


def utf8(content: Path | bytes, encoding: str | None) -> bytes:
    data = content if isinstance(content, bytes) else content.read_bytes()
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(
            f'Unknown encoding "{encoding}". Try utf-8, cp1252 or utf-16.', "encoding"
        ) from error
    return (text if "\n" in text[:100_000] else text.replace("\r", "\n")).encode()


def _ends(content: Path | bytes) -> tuple[bytes, bytes, int]:
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        head = file.read(1 << 18)
        size = file.seek(0, io.SEEK_END)
        file.seek(max(size - 2048, 0))
        return head, file.read(), size


def _records(lines: Sequence[str], separator: str) -> Iterable[tuple[int, list[str]]]:
    """Each record with the number of lines up to its end; a quoted cell can span several."""
    clean = (line.replace("\r", "") + "\n" for line in lines)
    reader = csv.reader(clean, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _is_numeric(sample: Sequence[Sequence[str]], position: int) -> bool:
    """Whether the column starts with plain numbers, which the parser reads faster than we can."""
    cells = [row[position] for row in sample if position < len(row) and row[position]]
    return bool(cells) and all(
        re.fullmatch(r"-?(0|[1-9]\d{0,13})(\.\d+)?([eE][+-]?\d+)?", cell) for cell in cells
    )
