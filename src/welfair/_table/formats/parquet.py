"""Scan a Parquet file, or a folder of them."""

from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from welfair._base.errors import InputError
from welfair._table.cells import typed
from welfair._table.source import parts

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def scan_parquet(held: Path | bytes) -> pl.LazyFrame:
    """Folders such as `year=2025` give columns, but only those inside the one that was named."""
    if isinstance(held, bytes) or not held.is_dir():
        return pl.scan_parquet(held, glob=False, hive_partitioning=False)
    folders = {folder: list(files) for folder, files in groupby(sorted(parts(held), key=_folder), _folder)}
    if not folders:
        raise InputError(f'The folder "{held.name}" holds no .parquet file. Name the file to read.')
    keys = [_keys(folder.relative_to(held)) for folder in folders]
    names = dict.fromkeys(name for each in keys for name in each)
    partitions = [typed(pl.Series(name, [each.get(name) for each in keys], pl.String)) for name in names]

    def scan(at: int, files: list[Path]) -> pl.LazyFrame:
        rows = pl.scan_parquet(files, glob=False, hive_partitioning=False)
        own = rows.collect_schema()
        return rows.with_columns(
            pl.lit(key[at], key.dtype).alias(key.name) for key in partitions if key.name not in own
        )

    return pl.concat(scan(at, files) for at, files in enumerate(folders.values()))


def _folder(file: Path) -> Path:
    return file.parent


def _keys(folder: Path) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in folder.parts if "=" in part)
    return {unquote(name): None if value == _NO_VALUE else unquote(value) for name, value in pairs}
