"""From a dataset to the people whom the welfare functions choose among."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import narwhals as nw
import numpy as np
import polars as pl

from welfair._engines.remote import dialect as engines
from welfair._parity.tally import MISSING, Tally
from welfair._table import utilities
from welfair._table.prepare import Dataset
from welfair._table.source import Frame
from welfair._welfare.people import People

_ALWAYS_MERGE = 50_000  # rows


def tally_blocks(dataset: Dataset, unknown: Sequence[str]) -> Tally:
    """Count everyone, and prepare `__block`: their cell of the tally, times three, plus their label's position."""
    columns, keys = dataset.columns, [f"__key{at}" for at in range(len(dataset.keys))]
    columns.encode(keys)
    tally = dataset.tally(unknown)
    stride, combined = 1, np.zeros(len(tally.codes), int)
    for at, naming in reversed(list(enumerate(dataset.namings))):
        codes = {value: stride * (code + 1) for value, code in naming.codes.items()}
        columns.frame = engines.recoded(columns.frame, keys[at], codes, f"{keys[at]}_code")
        combined += stride * (tally.codes[:, at] + 1)
        stride *= len(naming.grouping.labels) + 1
    cell = reduce(add, (nw.col(f"{key}_code") for key in keys))
    if (np.diff(combined) == 1).all():
        cell = cell - int(combined[0])
    else:
        dense = {code: at for at, code in enumerate(combined.tolist())}
        cell = cell.replace_strict(dense, default=None, return_dtype=nw.Int64)
    label = (
        (1 - nw.col("__qualified").cast(nw.Int32)).fill_null(MISSING) if "qualified" in dataset else MISSING
    )
    dataset.prepare(block=cell.cast(nw.Int32) * 3 + label)
    return tally


def columns(dataset: Dataset, *prepared: str) -> Frame:
    """`benefit` and `baseline`, `count` and `weight` where they were named, and these others."""
    names = ["benefit", "baseline", *(role for role in ("count", "weight") if role in dataset), *prepared]
    return dataset.columns.steady_frame().select(**{name: nw.col(f"__{name}") for name in names})


def counted(dataset: Dataset, positive: bool) -> int:
    """The number of rows in an engine, from the pass that checks their utilities."""
    frame = dataset.columns.frame.select(usable=utilities.usable(positive).fill_null(False).cast(nw.Int64))
    rows, usable = dataset.columns.collect(frame.select(nw.len(), nw.col("usable").sum())).row(0)
    if not rows:
        raise dataset.empty()
    if usable < rows:
        utilities.refuse_unusable(dataset, positive)
    return int(rows)


def rows(dataset: Dataset, frame: Frame, positive: bool) -> tuple[People, pl.DataFrame]:
    """Everyone in memory, in the table's order."""
    # Utilities that are only passed along are not copied, and the block is computed a batch at a time.
    table = dataset.columns.collect(frame.drop("block", strict=False), streaming=False).rechunk()
    if dataset.keys:
        table = table.hstack(dataset.columns.collect(frame.select("block")).rechunk())
    if table.is_empty():
        raise dataset.empty()
    if not (people := as_people(table)).within(utilities.least(positive), utilities.LARGEST):
        utilities.refuse_unusable(dataset, positive)
    return people, table


def has_few_kinds(sample: pl.DataFrame) -> bool:
    return sample.drop("count", strict=False).n_unique() < len(sample) / 2


def kinds(frame: Frame) -> Frame:
    """One row for each kind of person, with their `count`."""
    names = frame.collect_schema().names()
    count = nw.col("count").sum() if "count" in names else nw.len().alias("count")
    return frame.group_by([name for name in names if name != "count"]).agg(count)


def worth_merging(table: pl.DataFrame) -> bool:
    return len(table) <= _ALWAYS_MERGE or has_few_kinds(table.sample(20_000, with_replacement=True, seed=0))


def merged(table: pl.DataFrame) -> pl.DataFrame:
    """The kinds, in a fixed order."""
    found: pl.DataFrame = kinds(nw.from_native(table.lazy())).to_native().sort(pl.all()).collect().rechunk()
    return found.drop("count") if (found["count"] == 1).all() else found


def as_people(table: pl.DataFrame) -> People:
    sizes = [table[name].cast(pl.Float64).to_numpy() for name in ("count", "weight") if name in table]
    return People(
        table["benefit"].to_numpy(),
        table["baseline"].to_numpy(),
        np.prod(sizes, axis=0) if sizes else None,
        table["block"].to_numpy() if "block" in table else None,
    )
