"""Open a file. Its extension gives the format, and the columns that the user named give the header."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import polars as pl

from welfair._data import tidy
from welfair._data.cells import Reading, fold, has_unclear_points
from welfair._data.engines import unreadable
from welfair._data.formula import Request, parse
from welfair._data.frames import from_polars
from welfair._data.source import ROW, Origin, Source, numbered, parts, positions, slot
from welfair._errors import InputError, listing

HEADER_WITHIN = 100  # lines
LARGE = 4 << 20  # bytes, from which it pays to read only the columns that are used
_SEPARATORS = ",;\t|"
_SPARE = 2  # columns read past the header's last, to catch rows with too many cells

Place = TypeVar("Place")


def open_file(name: str, requests: Sequence[Request], reading: Reading) -> Source:
    path = Path(name).expanduser()
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if name != "-" and not path.exists():
            raise InputError(f'There is no file "{name}". Check the name and the folder.')
        if name == "-" or not (path.is_file() or path.is_dir()):
            content: Path | bytes = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
            origin = Origin("standard input", None, bytes(content))
        else:
            content, origin = path, Origin.of(path)
        if kind in (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"):
            return _workbook(path, origin, requests, reading.sheet)
        if reading.sheet is not None:
            raise InputError(f'--sheet is for workbooks, and "{origin.name}" is not one. Leave it out.')
        if kind in (".parquet", ".pq") or (name != "-" and path.is_dir()):
            if not (files := parts(path)):
                raise InputError(f'The folder "{name}" holds no .parquet file. Name the file to read.')
            return from_polars(pl.scan_parquet(files, glob=False, hive_partitioning=path.is_dir()), origin)
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(path.read_bytes())
        if kind in (".jsonl", ".ndjson", ".json") or (isinstance(content, bytes) and content[:2] == b'{"'):
            lines = _utf8(content, reading.encoding)
            return from_polars(pl.read_ndjson(lines, infer_schema_length=None), origin)
        return _delimited(content, origin, requests, reading)
    except UnicodeError as error:
        raise InputError(
            f'"{name}" is not {reading.encoding or "UTF-8"} text. Name its encoding, such as --encoding '
            "cp1252 or --encoding utf-16, or save it as UTF-8."
        ) from error
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror or error}. Check the file.') from error
    except (pl.exceptions.PolarsError, csv.Error, EOFError, zlib.error) as error:
        raise unreadable(name, error) from error


def _utf8(content: Path | bytes, encoding: str | None) -> bytes:
    data = content if isinstance(content, bytes) else content.read_bytes()
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f'Unknown encoding "{encoding}". Try utf-8, cp1252 or utf-16.') from error
    return (text if "\n" in text[:100_000] else text.replace("\r", "\n")).encode()


def _header(
    lines: Iterable[tuple[Place, Sequence[str | None]]], requests: Sequence[Request], origin: Origin
) -> list[tuple[Place, list[str]]]:
    """The lines that hold every requested column, widest first. Without one, the likeliest line's error."""
    candidates = [(place, [(cell or "").strip() for cell in cells]) for place, cells in lines]
    candidates = sorted(
        (line for line in candidates if any(line[1])), key=lambda line: -sum(map(bool, line[1]))
    )
    if not candidates:
        raise InputError(f'"{origin.name}" is empty. Give a table with a header and a row for each person.')
    # Most lines can be ruled out without parsing anything.
    asked = fold(" ".join(request.text for request in requests))
    likely = [line for line in candidates if any(cell and fold(cell) in asked for cell in line[1])]
    found, failures = [], []
    for line in likely or candidates[:1]:
        errors = []
        for request in requests:
            try:
                parse(request, line[1])
            except InputError as error:
                errors.append(error)
        if errors:
            failures.append(errors)
        else:
            found.append(line)
    if not found:
        raise min(failures, key=len)[0]
    return found


def _delimited(
    content: Path | bytes, origin: Origin, requests: Sequence[Request], reading: Reading
) -> Source:
    head, tail, size = _ends(content)
    if size < LARGE or reading.encoding or b"\n" not in head:
        content = _utf8(content, reading.encoding)
        head, tail, size = _ends(content)
    if head.count(0, 0, 40) > 10:  # UTF-16 can pass for UTF-8 that is full of zero bytes
        raise UnicodeError
    lines = head.decode(errors="replace").removeprefix("\ufeff").split("\n")[:HEADER_WITHIN]
    marks = [mark for mark in _SEPARATORS if mark.encode() in head] or [","]
    records = ((mark, record) for mark in marks for record in _records(lines, mark))
    candidates = (((mark, end), cells) for mark, (end, cells) in records)
    (separator, skip), header = _header(candidates, requests, origin)[0]
    width = len(header)

    def scan(numeric: Sequence[int] = ()) -> pl.LazyFrame:
        return pl.scan_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema={slot(at): pl.Float64 if at in numeric else pl.String for at in range(width + _SPARE)},
            missing_columns="insert",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        ).with_row_index(ROW, 1)

    def read() -> tuple[pl.DataFrame, tuple[str, ...]]:
        try:
            cells = scan().collect()
        except pl.exceptions.ComputeError as error:
            raise UnicodeError() if "utf-8" in str(error).lower() else error from None
        spare = [slot(at) for at in range(width, width + _SPARE)]
        if len(long := cells.filter(~tidy.blank(spare))[ROW]):
            raise InputError(
                f'Row {long[0]:,} of "{origin.name}" has more cells than the header\'s {width}. Put quotes '
                f"around any cell that holds {separator!r}, or add the missing name to the header."
            )
        return tidy.people_only(cells.drop(spare), header)

    sample = [cells for _, cells in _records(lines[skip:-1], separator)]
    unclear = has_unclear_points(sample, separator == ";")
    if size >= LARGE and not tidy.may_hold_totals(lines[skip:], tail.decode(errors="replace")):
        used = positions(header, requests)
        named = positions(header, [request for request in requests if request.role in ("group", "within")])
        points = reading.decimal == "." or not (unclear or reading.decimal)
        numeric = [at for at in used if at not in named and points and _is_numeric(sample, at)]
        with suppress(pl.exceptions.ComputeError):  # a cell further down is no plain number
            cells = scan(numeric).select(*map(slot, used), slot(width)).collect()
            if cells[slot(width)].null_count() == len(cells) and tidy.is_plain(
                cells.drop(slot(width)), header
            ):
                return Source(
                    header, numbered(cells), lambda: read()[0].drop(ROW), origin, (), unclear, all_text=True
                )
    people, notes = read()
    return Source(header, numbered(people), lambda: people.drop(ROW), origin, notes, unclear, all_text=True)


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


def _workbook(path: Path, origin: Origin, requests: Sequence[Request], sheet: str | None) -> Source:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = [name for name in book.sheet_names if sheet is None or fold(name) == fold(sheet)]
        if not names:
            raise InputError(f'There is no sheet "{sheet}". Give --sheet one of {listing(book.sheet_names)}.')
        tops = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in names
        }
        lines = (
            ((name, at), row)
            for name, top in tops.items()
            for at, row in enumerate(top.head(HEADER_WITHIN).rows())
        )
        found = _header(lines, requests, origin)
        if len(holders := dict.fromkeys(name for (name, _), _ in found)) > 1:
            raise InputError(
                f"The sheets {listing(holders)} all have these columns. Choose one with --sheet."
            )
        (name, at), header = found[0]
        body = pl.DataFrame(schema=dict.fromkeys(map(str, range(len(header))), pl.String))
        if at + 1 < len(tops[name]):
            body = book.load_sheet(
                name, header_row=None, skip_rows=at + 1, schema_sample_rows=None
            ).to_polars()
    except fastexcel.FastExcelError as error:
        raise unreadable(origin.name, error) from error
    body.columns = [slot(position) for position in range(len(header))]
    people, notes = tidy.people_only(body.with_row_index(ROW, 1), header)
    unclear = has_unclear_points(people.head(HEADER_WITHIN).rows(), semicolons=False)
    return Source(header, numbered(people), lambda: people.drop(ROW), origin, notes, unclear)
