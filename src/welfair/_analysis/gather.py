"""Bring a dataset's people before the welfare functions: in memory, or where an engine holds them."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from welfair._data import engines, people, utilities
from welfair._data.dataset import Dataset
from welfair._errors import InputError
from welfair._parity.tally import Groups, Tally
from welfair._welfare.additive import AlphaFair, Custom
from welfair._welfare.crowd import Crowd, LocalCrowd
from welfair._welfare.function import Welfare

MOST_KINDS = 20_000  # of people, that an engine may send back as a tally


@dataclass(frozen=True)
class Gathering:
    crowd: Crowd
    table: pl.DataFrame | None  # the crowd's rows, where they are in memory


def group_tables(tally: Tally, groupings: int) -> list[tuple[list[int], Groups]]:
    """One table for each group column, then their intersection."""
    positions = [[at] for at in range(groupings)] + [list(range(groupings))] * (groupings > 1)
    return [(each, tally.by(each)) for each in positions]


def gather(
    dataset: Dataset, tally: Tally, finest: Groups, function: Welfare, places: float, positive: bool
) -> Gathering:
    """People without a decision, where decisions are given, take no part."""
    extra = {"block": people.block(dataset, tally)}
    if "decision" in dataset:
        dataset.columns.keep(~nw.col("__decision").is_null())
        extra["selected"] = nw.col("__decision")
    frame = people.columns(
        dataset, **extra, **({"hired": nw.col("__selected")} if "selected" in dataset else {})
    )
    if "selected" in dataset:
        parts = {True: nw.col("hired"), False: nw.col("count") - nw.col("hired")}
        split = [frame.with_columns(count=count, selected=nw.lit(side)) for side, count in parts.items()]
        frame = nw.concat(split).filter(nw.col("count") > 0).drop("hired")

    if not dataset.columns.in_engine:
        table = people.merged(people.rows(dataset, frame, positive)[1])
    else:
        from welfair._data import remote

        require_alpha(dataset, function)
        utilities.check(dataset, positive)
        rows = dataset.columns.collect(frame.select(nw.len())).item()
        drawn = remote.sample(dataset, frame, rows)
        few = rows <= MOST_KINDS or people.has_few_kinds(drawn)
        table = dataset.columns.collect(engines.limit(people.kinds(frame), MOST_KINDS + 1)) if few else drawn
        if not few or len(table) > MOST_KINDS:
            return Gathering(remote.RemoteCrowd(dataset, frame, drawn, places, 3 * len(tally.codes)), None)
        table = people.merged(table)
    crowd = LocalCrowd(people.as_people(table), places, finest.of_block)
    if isinstance(function, Custom):
        function.check(crowd.people)
    return Gathering(crowd, table)


def require_alpha(dataset: Dataset, function: Welfare) -> None:
    if not isinstance(function, AlphaFair):
        raise not_in_engine(dataset, f"--welfare {function.name}")


def not_in_engine(dataset: Dataset, what: str) -> InputError:
    return InputError(
        f"{what} cannot run in {dataset.source.origin.name}, where only alpha fairness does. Leave it out, "
        "or bring the table into memory yourself."
    )
