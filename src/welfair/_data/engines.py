"""The few things that Narwhals leaves to each engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import polars as pl

from welfair._data.source import Frame
from welfair._errors import InputError
from welfair._progress import display, progress


def collect(query: Frame, name: str, *, streaming: bool = True) -> pl.DataFrame:
    """Streaming keeps memory low; without it, a column that is only passed along is not copied."""
    if not query.implementation.is_polars():
        with _short_methods(query):
            table: pl.DataFrame = query.collect(backend="polars").to_native()
        return table
    try:
        native: pl.LazyFrame = query.to_native()
        return native.collect(engine="streaming" if streaming else "in-memory")
    except (pl.exceptions.PolarsError, OSError) as error:
        raise unreadable(name, error) from error


@contextmanager
def _short_methods(query: Frame) -> Iterator[None]:
    """Java interprets a method of over 8,000 bytes, ten times as slowly. Have Spark split such a stage."""
    if query.implementation.is_duckdb():
        yield
        return
    settings, key = query.to_native().sparkSession.conf, "spark.sql.codegen.hugeMethodLimit"
    before = settings.get(key)
    settings.set(key, "8000")
    try:
        yield
    finally:
        settings.set(key, before)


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


def with_ticket(frame: Frame, seed: int) -> Frame:
    """Add `__ticket`, a seeded draw from 0 to 1 for each row."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        return _wrapped(native.project(f"*, hash(hash(row_number() over (), {seed:d})) / 2^64 as __ticket"))
    return _wrapped(native.selectExpr("*", f"rand({seed:d}) as __ticket"))


def _wrapped(native: Any) -> Frame:
    frame: Frame = nw.from_native(native)
    return frame
