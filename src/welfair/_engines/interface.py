"""Bring a dataset's people before the welfare functions: in memory, or where an engine holds them."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError
from welfair._engines.remote import dialect as engines
from welfair._engines.remote.people import RemotePeople
from welfair._engines.remote.selector import RemoteCrowd
from welfair._parity.tally import Groups
from welfair._table import people
from welfair._table.prepare import Dataset
from welfair._welfare.alpha.selector import Crowd, LocalCrowd
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.functions.base import Welfare

MOST_KINDS = 20_000  # of people, that an engine may send back as a tally


@dataclass(frozen=True)
class Gathering:
    crowd: Crowd
    table: pl.DataFrame | None  # the crowd's rows, where they are in memory


def gather(dataset: Dataset, finest: Groups, function: Welfare, places: float, resamples: int) -> Gathering:
    """People without a decision, where decisions are given, take no part."""
    if "decision" in dataset:
        dataset.columns.keep(~nw.col("__decision").is_null())
        frame = people.columns(dataset, "block", "decision").rename({"decision": "selected"})
    elif "selected" in dataset:
        frame, chosen = people.columns(dataset, "block", "selected"), nw.col("selected")
        parts = {True: chosen, False: nw.col("count") - chosen}
        split = [frame.with_columns(count=count, selected=nw.lit(side)) for side, count in parts.items()]
        frame = nw.concat(split).filter(nw.col("count") > 0)
    else:
        frame = people.columns(dataset, "block")

    if not dataset.columns.in_engine:
        everyone, table = people.rows(dataset, frame, function.needs_positive)
        if people.worth_merging(table):
            everyone = people.as_people(table := people.merged(table))
    else:
        require_alpha(dataset, function)
        rows = people.counted(dataset, function.needs_positive)
        remote = RemotePeople(dataset, frame, rows, len(finest.of_block))
        few = rows <= MOST_KINDS or people.has_few_kinds(remote.sample)
        kinds = engines.limit(people.kinds(frame), MOST_KINDS + 1)
        if not few or len(table := dataset.columns.collect(kinds)) > MOST_KINDS:
            if resamples:
                raise not_in_engine(dataset, "--resamples")
            return Gathering(RemoteCrowd(remote, places), None)
        everyone = people.as_people(table := people.merged(table))
    crowd = LocalCrowd(everyone, places, finest.of_block)
    function.check(everyone)
    return Gathering(crowd, table)


def require_alpha(dataset: Dataset, function: Welfare) -> None:
    if not isinstance(function, AlphaFair):
        raise not_in_engine(dataset, f"--welfare {function.name}")


def not_in_engine(dataset: Dataset, what: str) -> InputError:
    return InputError(
        f"{what} cannot run in {dataset.source.origin.name}, where only alpha fairness does. Leave it out, "
        "or bring the table into memory yourself."
    )
