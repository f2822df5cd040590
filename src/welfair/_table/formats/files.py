"""Open a file, in the format that its extension gives."""

import csv
import gzip
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import located
from welfair._base.mentions import arg
from welfair._spec.parts import Reading
from welfair._table.expressions.formula import Request
from welfair._table.formats.delimited import open_delimited, utf8
from welfair._table.formats.frames import from_polars
from welfair._table.source import Origin, Source, parts, unreadable


def open_file(name: str, requests: Sequence[Request], reading: Reading) -> Source:
    path = located(name)
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if name != "-" and not path.exists():
            raise InputError(f'There is no file "{name}". Check the name and the folder.')
        if name == "-" or not (path.is_file() or path.is_dir()):
            content: Path | bytes = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
            origin = Origin.of_stream(bytes(content))
        else:
            content, origin = path, Origin.of(path)
        if kind in (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"):
            from welfair._table.formats.workbook import open_workbook

            return open_workbook(path, origin, requests, reading.sheet)
        if reading.sheet is not None:
            raise InputError(
                f'{arg("sheet")} is for workbooks, and "{origin.name}" is not one. Leave it out.'
            )
        if kind in (".parquet", ".pq") or (name != "-" and path.is_dir()):
            if not (files := parts(path)):
                raise InputError(f'The folder "{name}" holds no .parquet file. Name the file to read.')
            return from_polars(
                pl.scan_parquet(files, glob=False, hive_partitioning=path.is_dir()), origin, requests
            )
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(path.read_bytes())
        if kind in (".jsonl", ".ndjson", ".json") or (isinstance(content, bytes) and content[:2] == b'{"'):
            return from_polars(_json_lines(utf8(content, reading.encoding), name), origin, requests)
        return open_delimited(content, origin, requests, reading)
    except UnicodeError as error:
        raise InputError(
            f'"{name}" is not {reading.encoding or "UTF-8"} text. Name its encoding, such as '
            f"{arg('encoding', 'cp1252')} or {arg('encoding', 'utf-16')}, or save it as UTF-8."
        ) from error
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror or error}. Check the file.') from error
    except (pl.exceptions.PolarsError, csv.Error, EOFError, zlib.error) as error:
        raise unreadable(name, error) from error


def _json_lines(content: bytes, name: str) -> pl.DataFrame:
    try:
        return pl.read_ndjson(content, infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f'Cannot read "{name}" as JSON Lines. Give one strict JSON object on each line, with no array '
            "around them, no comment or trailing comma, and null in place of NaN."
        ) from error
