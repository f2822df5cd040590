"""From a table to the people whom a welfare function chooses among."""

import narwhals as nw
import numpy as np
import polars as pl

from welfair._table.source import Frame
from welfair._table.table import Table, column, prepared
from welfair._welfare.people import People


def competing(table: Table) -> Table:
    """Where decisions are given, people without one take no part."""
    for role in ("decision", "selected"):
        if role in table:
            return table.where(~column(role).is_null())
    return table


def applicant_rows(table: Table) -> Frame:
    """`benefit` and `baseline`, and where there are any, `count`, `weight`, `cost`, `selected` and `block`."""
    roles = ["benefit", "baseline", *(role for role in ("count", "weight", "cost") if role in table)]
    columns = {role: column(role) for role in roles}
    for role in ("decision", "selected"):
        if role in table:
            columns["selected"] = column(role)
    if prepared("block") in table.frame.collect_schema():
        columns["block"] = column("block")
    rows = table.frame.select(**columns)
    if "selected" not in table:
        return rows
    chosen = rows.with_columns(count=nw.col("selected"), selected=nw.lit(True))
    others = rows.with_columns(count=nw.col("count") - nw.col("selected"), selected=nw.lit(False))
    return nw.concat([chosen, others]).filter(nw.col("count") > 0)


def unique_rows(rows: Frame) -> Frame:
    """One row for each set of alike applicants, with their `count`."""
    names = rows.collect_schema().names()
    count = nw.col("count").sum() if "count" in names else nw.len().alias("count")
    return rows.group_by([name for name in names if name != "count"]).agg(count)


def are_mostly_repeats(sample: pl.DataFrame) -> bool:
    return sample.drop("count", strict=False).n_unique() < len(sample) / 2


def as_people(rows: pl.DataFrame) -> People:
    sizes = [rows[name].cast(pl.Float64).to_numpy() for name in ("count", "weight") if name in rows]
    return People(
        rows["benefit"].to_numpy(),
        rows["baseline"].to_numpy(),
        np.prod(sizes, axis=0) if sizes else None,
        rows["block"].to_numpy() if "block" in rows else None,
    )
