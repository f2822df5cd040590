"""Open a table that has typed columns. The caller's data is never changed."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import polars as pl
from narwhals import dependencies

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec.parts import Reading
from welfair._table.expressions.formula import Request, positions
from welfair._table.formats import tidy
from welfair._table.formats.header import check_width
from welfair._table.formats.values import series
from welfair._table.source import ROW, Origin, Source, collect_polars, numbered, slot

_MOST_DIGITS = 38  # of a decimal that Polars can read
_IN_MEMORY = Origin("a table in memory")


def open_frame(data: Any, requests: Sequence[Request], reading: Reading) -> Source:
    data = nw.to_native(data, pass_through=True)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_polars(data, _IN_MEMORY, requests, reading)
    if isinstance(data, Mapping):
        return _from_columns(list(data.items()), requests, reading)
    if dependencies.is_pandas_dataframe(data):  # a named index is data, often the identifier
        levels = [(name, data.index.get_level_values(at)) for at, name in enumerate(data.index.names)]
        named = [(name, level.to_series(data.index)) for name, level in levels if name and name not in data]
        columns = [*named, *data.items()]
    elif dependencies.is_pyarrow_table(data):
        columns = list(zip(data.column_names, data.columns))
    else:
        raise InputError(
            f"Cannot read a {type(data).__name__}. Give a file's path, a dict of arrays, or a pandas, Polars, "
            "PyArrow, DuckDB or Spark table."
        )
    source = _from_columns(columns, requests, reading)
    return source if source.left_out else replace(source, native=data)


def snapshot(data: Any) -> Any:
    """The rows as they are now, in their order now, whatever the caller or a query's next read does."""
    native = nw.to_native(data, pass_through=True)
    if isinstance(native, pl.LazyFrame):
        return collect_polars(native, _IN_MEMORY.name)
    if isinstance(native, Mapping):
        return {name: copy.copy(values) for name, values in native.items()}
    return native.copy() if dependencies.is_pandas_dataframe(native) else data


def from_polars(
    frame: pl.DataFrame | pl.LazyFrame, origin: Origin, requests: Sequence[Request], reading: Reading
) -> Source:
    header = frame.collect_schema().names()
    slots = frame.lazy().rename({name: slot(position) for position, name in enumerate(header)})
    return _source(header, lambda wanted: slots.select(map(slot, wanted)), origin, requests, reading)


def _from_columns(columns: list[tuple[Any, Any]], requests: Sequence[Request], reading: Reading) -> Source:
    header = [str(name) for name, _ in columns]
    indexes = [(name, values.index) for name, values in columns if dependencies.is_pandas_series(values)]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f'The Series "{indexes[0][0]}" and "{name}" have different indexes, so their rows may not '
                "be the same people. Align them first, with pd.DataFrame(data)."
            )

    def convert(wanted: Sequence[int]) -> pl.LazyFrame:
        found = {slot(position): series(header[position], columns[position][1]) for position in wanted}
        if len({len(values) for values in found.values()}) > 1:
            sizes = ", ".join(f'"{header[at]}" has {len(found[slot(at)]):,}' for at in wanted)
            raise InputError(f"The columns differ in length: {sizes}. Give one value for each person.")
        return pl.LazyFrame(found)

    return _source(header, convert, _IN_MEMORY, requests, reading)


def _source(
    header: Sequence[str],
    read: Callable[[Sequence[int]], pl.LazyFrame],  # the columns at these positions
    origin: Origin,
    requests: Sequence[Request],
    reading: Reading,
) -> Source:
    if not header:
        raise InputError("The table has no columns. Give one with a row for each person.")
    check_width(len(header), origin)
    for name in ("columns", "separator"):
        if getattr(reading, name):
            raise InputError(f"{arg(name)} is for delimited text, and {origin.name} is none. Leave it out.")
    everything = range(len(header))
    source = Source(
        header,
        numbered(read(positions(header, requests))),
        origin,
        lambda: collect_polars(read(everything), origin.name),
    )
    if all(request.role != "count" for request in requests):
        return source
    # A table of counts can have margins, as a pivot table does.
    cells = read(everything)
    unreadable = [
        name for name, kind in cells.collect_schema().items() if getattr(kind, "precision", 0) > _MOST_DIGITS
    ]
    return tidy.without_totals(
        source, cells.with_columns(**dict.fromkeys(unreadable)).with_row_index(ROW, 1), requests, reading
    )
