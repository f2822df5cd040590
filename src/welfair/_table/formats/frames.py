"""Open a table that is already in memory. The caller's data is never changed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies

from welfair._base.errors import InputError
from welfair._table.cells import LIKE_THOUSANDS
from welfair._table.expressions.formula import Request, positions
from welfair._table.source import Origin, Source, collect_polars, numbered, slot

_IN_MEMORY = Origin("a table in memory")


def open_frame(data: Any, requests: Sequence[Request]) -> Source:
    data = nw.to_native(data, pass_through=True)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_polars(data, _IN_MEMORY, requests)
    if dependencies.is_pandas_dataframe(data):  # a named index is data, often the identifier
        levels = [(name, data.index.get_level_values(at)) for at, name in enumerate(data.index.names)]
        named = [(name, level.to_series(data.index)) for name, level in levels if name and name not in data]
        return _from_columns([*named, *data.items()], requests)
    if isinstance(data, Mapping):
        return _from_columns(list(data.items()), requests)
    if dependencies.is_pyarrow_table(data):
        return _from_columns(list(zip(data.column_names, data.columns)), requests)
    raise InputError(
        f"Cannot read a {type(data).__name__}. Give a file's path, a dict of arrays, or a pandas, Polars, "
        "PyArrow, DuckDB or Spark table."
    )


def read_once(data: Any) -> Any:
    """Collect a Polars query. After a join or a group-by, the order of its rows can change from read to read."""
    native = nw.to_native(data, pass_through=True)
    return collect_polars(native, _IN_MEMORY.name) if isinstance(native, pl.LazyFrame) else data


def from_polars(frame: pl.DataFrame | pl.LazyFrame, origin: Origin, requests: Sequence[Request]) -> Source:
    header = frame.collect_schema().names()
    if not header:
        raise InputError("The table has no columns. Give one with a row for each person.")
    slots = frame.lazy().rename({name: slot(position) for position, name in enumerate(header)})
    return Source(
        header, numbered(slots.select(map(slot, positions(header, requests)))), origin, slots.collect
    )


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
    return Source(header, numbered(used), _IN_MEMORY, lambda: convert(range(len(header))))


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
    is_typed_number = not isinstance(value, str) and re.match(LIKE_THOUSANDS, str(value))
    return f"{value}0" if is_typed_number else str(value)


def _is_matrix(values: Any) -> bool:
    return bool(getattr(values, "ndim", 1) != 1)
