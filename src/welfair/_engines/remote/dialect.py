"""The few things that Narwhals leaves to each engine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError
from welfair._base.progress import display, progress
from welfair._table.source import Frame


def collect(query: Frame, name: str, *, streaming: bool = True) -> pl.DataFrame:
    """Streaming keeps memory low; without it, a column that is only passed along is not copied."""
    if not query.implementation.is_polars():
        table: pl.DataFrame = query.collect(backend="polars").to_native()
        return table
    try:
        native: pl.LazyFrame = query.to_native()
        return native.collect(engine="streaming" if streaming else "in-memory")
    except (pl.exceptions.PolarsError, OSError) as error:
        raise unreadable(name, error) from error


@contextmanager
def watched(frame: Frame, task: str) -> Iterator[Frame]:
    """The same rows. If progress is being shown and they are many, a bar follows them as they stream by."""
    rows = frame.to_native()
    if not display.get() or (total := collect(frame.select(nw.len()), task).item()) < 1_000_000:
        yield frame
        return
    with progress(task, total) as advance:

        def count(batch: pl.DataFrame) -> pl.DataFrame:
            advance(len(batch))
            return batch

        yield _wrapped(
            rows.map_batches(count, streamable=True, projection_pushdown=True, validate_output_schema=False)
        )


def unreadable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return InputError(
        f'Cannot read "{name}": {cause}. Check that it is whole, and that its extension matches its format.'
    )


def limit(query: Frame, rows: int) -> Frame:
    """At most so many rows, so that no mistake can bring a whole table back."""
    return _wrapped(query.to_native().limit(rows))


def renamed(frame: Frame, names: list[str]) -> Frame:
    """By position, since Spark would read a dot in a name as a path."""
    if frame.implementation.is_duckdb():
        return frame.rename(dict(zip(frame.collect_schema().names(), names)))
    return _wrapped(frame.to_native().toDF(*names))


def small_table(beside: Frame, table: pl.DataFrame) -> Frame:
    """A table of numbers, sent to the engine that holds `beside`."""
    native = beside.to_native()
    if not beside.implementation.is_duckdb():
        return _wrapped(native.sparkSession.createDataFrame(table.to_arrow()).hint("broadcast"))
    types = {name: "double" if dtype.is_float() else "bigint" for name, dtype in table.schema.items()}
    lists = (
        f"unnest(string_split('{','.join(map(repr, table[name].to_list()))}', ','))::{kind} as \"{name}\""
        for name, kind in types.items()
    )
    return _wrapped(native.limit(0).aggregate("count(*)").project(", ".join(lists)).limit(len(table)))


def with_sql(frame: Frame, **steps: str) -> Frame:
    """Add or replace columns in turn, in Spark or DuckDB. The SQL is welfair's own, never the user's."""
    native, is_duckdb = frame.to_native(), frame.implementation.is_duckdb()
    names = native.columns
    for name, sql in steps.items():
        names = [other for other in names if other != name]
        columns = [*names, f"{sql} as {name}"]
        native = native.project(", ".join(columns)) if is_duckdb else native.selectExpr(*columns)
        names.append(name)
    return _wrapped(native)


def with_ticket(frame: Frame, seed: int) -> Frame:
    """Add `__ticket`, a seeded draw from 0 to 1 for each row."""
    in_duckdb = f"hash(hash(row_number() over (), {seed:d})) / 2^64"
    return with_sql(frame, __ticket=in_duckdb if frame.implementation.is_duckdb() else f"rand({seed:d})")


def recoded(frame: Frame, column: str, numbers: Mapping[Any, int], target: str) -> Frame:
    """Add `target`: the number for each value of the column, or 0 if it has none."""
    kind = frame.to_native().collect_schema()[column] if frame.implementation.is_polars() else None
    if not isinstance(kind, pl.Categorical):
        found = (
            nw.col(column).replace_strict(numbers, default=0, return_dtype=nw.Int64) if numbers else nw.lit(0)
        )
        return frame.with_columns(found.cast(nw.Int64).alias(target))
    by_code = kind.categories.to_series().replace_strict(numbers, default=0, return_dtype=pl.Int64)
    number = pl.lit(by_code).gather(pl.col(column).to_physical()).fill_null(0)
    return _wrapped(frame.to_native().with_columns(number.alias(target)))


def _wrapped(native: Any) -> Frame:
    frame: Frame = nw.from_native(native)
    return frame
