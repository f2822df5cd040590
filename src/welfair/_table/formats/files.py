"""Open a file, in the format that its extension gives."""

import io
import sys
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import located
from welfair._base.mentions import arg
from welfair._spec.parts import Reading
from welfair._table.expressions.formula import Request
from welfair._table.formats import labelled, packed, text
from welfair._table.formats.delimited import open_delimited
from welfair._table.formats.frames import from_polars
from welfair._table.formats.parquet import scan_parquet
from welfair._table.source import Origin, Source, unreadable

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_PARQUET = (".parquet", ".pq")
_FEATHER = (".feather", ".arrow", ".ipc")
_JSON = (".json", ".jsonl", ".ndjson")
_OTHERS = {
    "Weka's ARFF": ".arff",
    "R's own format": ".rds .rda .rdata",
    "a pickle": ".pkl .pickle",
    "a database": ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf",
    "a document": ".pdf .doc .docx .odt .rtf .htm .html .xml .yaml .yml",
    "a Numbers file": ".numbers",
    "an array store": ".h5 .hdf5 .mat .npy .npz",
    "ORC or Avro": ".orc .avro",
    "an archive other than zip or gzip": ".7z .bz2 .rar .tar .tgz .xz .zst",
    "an archive inside an archive": ".gz .zip",  # the outer one is unpacked first
}
_DAMAGED = (pl.exceptions.PolarsError, zipfile.BadZipFile, EOFError, zlib.error)


def open_file(name: str, requests: Sequence[Request], reading: Reading) -> Source:
    path = located(name)
    try:
        if name != "-" and not path.exists():
            raise InputError(f'There is no file "{name}". Check the name and the folder.')
        if name == "-" or not (path.is_file() or path.is_dir()):
            content = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
            return _open(path.name, content, Origin.of_stream(content), requests, reading)
        return _open(".parquet" if path.is_dir() else path.name, path, Origin.of(path), requests, reading)
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror or error}. Check the file.') from error
    except _DAMAGED as error:
        raise unreadable(name, error) from error


def _open(
    name: str, held: Path | bytes, origin: Origin, requests: Sequence[Request], reading: Reading
) -> Source:
    """Parquet is scanned where it lies, and anything else is read whole."""
    if _kind(name) in (".gz", ".zip"):
        name, held = packed.unpacked(name, _bytes(held))
    kind = _kind(name)
    _check_format(kind, origin, reading)
    if kind in _WORKBOOKS:
        from welfair._table.formats.workbook import open_workbook

        return open_workbook(_bytes(held), origin, requests, reading)
    if kind in _PARQUET:
        return replace(from_polars(scan_parquet(held), origin, requests, reading), is_scanned=True)
    if kind in _FEATHER:
        return from_polars(pl.read_ipc(io.BytesIO(_bytes(held))), origin, requests, reading)
    if kind in labelled.READERS:
        return from_polars(labelled.read(kind, _bytes(held), origin, reading), origin, requests, reading)
    decoded = text.decoded(_bytes(held), origin, reading.encoding)
    if kind in _JSON or decoded.content.startswith((b'{"', b"[{")):
        return from_polars(text.json_records(decoded.content, origin), origin, requests, reading)
    return open_delimited(decoded, origin, requests, reading)


def _check_format(kind: str, origin: Origin, reading: Reading) -> None:
    for title, extensions in _OTHERS.items():
        if kind in extensions.split():
            raise InputError(
                f'"{origin.name}" is {title}, which welfair does not read. Save its table as CSV, xlsx or Parquet.'
            )
    if reading.sheet is not None and kind not in _WORKBOOKS:
        raise InputError(f'{arg("sheet")} is for workbooks, and "{origin.name}" is not one. Leave it out.')


def _kind(name: str) -> str:
    _, dot, extension = name.lower().rpartition(".")
    return dot + extension


def _bytes(held: Path | bytes) -> bytes:
    return held if isinstance(held, bytes) else held.read_bytes()
