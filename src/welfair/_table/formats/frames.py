"""Open a table that is already in memory or in an engine. The caller's data is never changed."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies

from welfair._base.errors import InputError
from welfair._engines.remote import dialect as engines
from welfair._table.cells import LIKE_THOUSANDS, Reading
from welfair._table.expressions.formula import Request
from welfair._table.source import ROW, Origin, Source, numbered, positions, slot

_IN_MEMORY = Origin("a table in memory")


def open_table(data: Any, requests: Sequence[Request], reading: Reading) -> Source:
    if isinstance(data, str | os.PathLike):
        from welfair._table.formats.files import open_file

        return open_file(os.fspath(data), requests, reading)
    if isinstance(data, nw.DataFrame | nw.LazyFrame):
        data = data.to_native()
    if isinstance(data, pl.DataFrame):
        return from_polars(data, _IN_MEMORY)
    if isinstance(data, pl.LazyFrame):  # after a join or a group-by, its order can change from read to read
        source = from_polars(data, _IN_MEMORY)
        used = source.frame.select(ROW, *map(slot, positions(source.header, requests)))
        return replace(source, frame=used, steady=False)
    if dependencies.is_pandas_dataframe(data):  # a named index is data, often the identifier
        levels = [(name, data.index.get_level_values(at)) for at, name in enumerate(data.index.names)]
        named = [(name, level.to_series(data.index)) for name, level in levels if name and name not in data]
        return _from_columns([*named, *data.items()], requests)
    if isinstance(data, Mapping):
        return _from_columns(list(data.items()), requests)
    if dependencies.is_pyarrow_table(data):
        return _from_columns(list(zip(data.column_names, data.columns)), requests)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame) and (frame.implementation.is_duckdb() or _is_spark(frame)):
        header = frame.collect_schema().names()
        name = "a Spark table" if _is_spark(frame) else "a DuckDB table"
        return Source(header, engines.renamed(frame, list(map(slot, range(len(header))))), None, Origin(name))
    raise InputError(
        f"Cannot read a {type(data).__name__}. Give a file's path, a dict of arrays, or a pandas, Polars, "
        "PyArrow, DuckDB or Spark table."
    )


def read_once(data: Any) -> Any:
    """Collect a Polars query, for a job whose results must line up with its rows."""
    native = nw.to_native(data, pass_through=True)
    return (
        engines.collect(nw.from_native(native), _IN_MEMORY.name) if isinstance(native, pl.LazyFrame) else data
    )


def from_polars(frame: pl.DataFrame | pl.LazyFrame, origin: Origin) -> Source:
    header = frame.collect_schema().names()
    if not header:
        raise InputError("The table has no columns. Give one with a row for each person.")
    slots = frame.lazy().rename({name: slot(position) for position, name in enumerate(header)})
    return Source(header, numbered(slots), slots.collect, origin)


def _is_spark(frame: nw.LazyFrame[Any]) -> bool:
    return frame.implementation in (nw.Implementation.PYSPARK, nw.Implementation.PYSPARK_CONNECT)


def _from_columns(columns: list[tuple[Any, Any]], requests: Sequence[Request]) -> Source:
    if not columns:
        raise InputError("The table has no columns. Give one with a row for each person.")
    header = [str(name) for name, _ in columns]
    indexes = [(name, values.index) for name, values in columns if dependencies.is_pandas_series(values)]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f'The Series "{indexes[0][0]}" and "{name}" have different indexes, so their rows may not '
                "be the same people. Align them first, with pd.DataFrame(data)."
            )

    def convert(wanted: Sequence[int]) -> pl.DataFrame:
        series = {slot(position): _series(header[position], columns[position][1]) for position in wanted}
        if len({len(values) for values in series.values()}) > 1:
            sizes = ", ".join(f'"{header[at]}" has {len(series[slot(at)]):,}' for at in wanted)
            raise InputError(f"The columns differ in length: {sizes}. Give one value for each person.")
        return pl.DataFrame(series)

    used = convert(positions(header, requests))
    return Source(header, numbered(used), lambda: convert(range(len(header))), _IN_MEMORY)


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, str | Mapping | set) or not hasattr(values, "__len__") or _is_matrix(values):
        raise InputError(f'Column "{name}" is not a flat list or array. Give one value for each person.')
    kind = getattr(values, "dtype", None)
    if str(getattr(kind, "categories", kind)).lower().startswith(("period", "interval")):
        values = values.astype(str).where(values.notna())  # as pandas shows them, not as it stores them
    elif np.ma.isMaskedArray(values):
        values = values.tolist()
    try:
        # Polars would share these arrays' memory, and a result must not change when the caller's data does.
        series = pl.Series(values.copy() if str(kind) == "float64" else values)
        if series.dtype != pl.Object:
            return series
    except (TypeError, ValueError, OverflowError, ImportError, pl.exceptions.PolarsError):
        pass
    # Values of mixed types are read as a file's cells would be.
    return pl.Series(list(map(_as_cell, values)), dtype=pl.String)


def _as_cell(value: Any) -> str | None:
    if type(value).__name__ in ("NoneType", "NAType", "NaTType") or value != value:
        return None
    return str(value) + "0" * bool(not isinstance(value, str) and re.match(LIKE_THOUSANDS, str(value)))


def _is_matrix(values: Any) -> bool:
    return bool(getattr(values, "ndim", 1) != 1)
