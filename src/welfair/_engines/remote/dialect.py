"""The few things that Narwhals leaves to DuckDB and Spark."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import polars as pl

from welfair._table.source import Frame


def collect(query: Frame) -> pl.DataFrame:
    """Every pass over the engine's table goes through here."""
    table: pl.DataFrame = query.collect(backend="polars").to_native()
    return table


def renamed(native: Any, names: list[str]) -> Any:
    """The engine's own table, by position, since a name can repeat after a join, and Spark reads a dot as a path."""
    if not nw.dependencies.is_duckdb_relation(native):
        return native.toDF(*names)
    escaped = (name.replace('"', '""') for name in names)
    return native.project(", ".join(f'#{at} as "{name}"' for at, name in enumerate(escaped, 1)))


def recoded_in_spark(frame: Frame, name: str, codes: Mapping[Any, float], default: float) -> Frame:
    """Narwhals has no `replace_strict` for Spark Connect."""
    from pyspark.sql import functions

    table = functions.create_map(*(functions.lit(each) for pair in codes.items() for each in pair))
    found = functions.coalesce(functions.try_element_at(table, functions.col(name)), functions.lit(default))
    return _wrapped(frame.to_native().withColumn(name, found))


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


def with_random_key(frame: Frame, seed: int) -> Frame:
    """Add `random_key`, a seeded draw from 0 to 1 for each row."""
    in_duckdb = f"hash(hash(row_number() over (), {seed:d})) / 2^64"
    return with_sql(frame, random_key=in_duckdb if frame.implementation.is_duckdb() else f"rand({seed:d})")


def _wrapped(native: Any) -> Frame:
    frame: Frame = nw.from_native(native)
    return frame
