"""Make a selection where Spark or DuckDB holds the rows."""

from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import FilePath
from welfair._engines.memory.choice import Task, last_selected
from welfair._engines.remote import dialect as engines
from welfair._engines.remote.condensed import Condensed
from welfair._engines.remote.people import RemotePeople
from welfair._results.selection import ADDED, Choice, Summary, summarise
from welfair._table import people
from welfair._table import write as output
from welfair._table.source import Frame, slot
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.solvers.cutoff import Cut


class EngineChoice(Choice):
    def __init__(self, task: Task, rows: int) -> None:
        assert isinstance(task.function, AlphaFair)
        self.task, self.function, dataset = task, task.function, task.dataset
        if not task.tables:
            dataset.prepare(block=nw.lit(0, nw.Int32()))
        blocks = len(task.tables[0].of_block) if task.tables else 1
        self.remote = RemotePeople(dataset, people.columns(dataset, "block"), rows, blocks)
        self.few, self.cut = self._choose(self.function)

    def _choose(self, function: AlphaFair) -> tuple[Condensed, Cut]:
        return Condensed.at_cutoff(self.remote, function, self.task.places or 0, fill=self.task.fill)

    @cached_property
    def _marked(self) -> Frame:
        """The engine's rows with `__chance` and `__selected`."""
        own = {name: nw.col(f"__{name}") for name in ("benefit", "baseline", "block")}
        frame = self.few.binned(self.task.dataset.columns.frame.with_columns(**own))
        chances = self.few.table.select("bin", "benefit", "baseline", __chance=self.cut.chance)
        closed = chances.filter(pl.col("benefit").is_null()).select("bin", __whole="__chance")
        opened = chances.drop_nulls().select("benefit", "baseline", __own="__chance")
        for known in (closed, opened):
            keys = known.columns[:-1]
            frame = frame.join(engines.small_table(frame, known.unique(keys)), on=keys, how="left")
        chance = nw.col("__chance")
        frame = frame.with_columns(__chance=nw.coalesce("__own", "__whole"))
        shared = (self.cut.share > 0) & (self.cut.share < 1)
        sure = frame.with_columns(__selected=chance == 1)
        if not shared.any():
            return sure
        places = round(self.few.people[self.cut.level].sum(self.cut.share * shared))
        tied = engines.with_ticket(frame.filter((chance > 0) & (chance < 1)), self.task.seed)
        tied = tied.with_row_index("__turn", order_by="__ticket").with_columns(
            __selected=nw.col("__turn") < places
        )
        return nw.concat(
            [sure.filter((chance == 0) | (chance == 1)), tied.select(sure.collect_schema().names())]
        )

    def table(self) -> Any:
        header = self.task.dataset.source.header
        table = self._marked.select(*map(slot, range(len(header))), "__selected", "__chance")
        return engines.renamed(table, [*output.names(header, ADDED), *ADDED[:2]]).to_native()

    def column(self, name: str) -> Any:
        raise InputError(
            f"{self.task.dataset.source.origin.name} has no row order, and is not brought into memory. "
            "Use .table, which has the columns selected and chance."
        )

    def write(self, path: FilePath) -> None:
        raise InputError(
            f"{self.task.dataset.source.origin.name} is written by its engine. Save .table there."
        )

    def summary(self) -> Summary:
        won = self._marked.filter(nw.col("__selected"))
        counts = self.remote.fetch(won.group_by("block").agg(nw.len()))
        winners = np.bincount(counts["block"], counts["len"], self.remote.blocks).astype(float)
        utilitarian, cut = self._choose(AlphaFair(0.0))
        return summarise(
            self.function,
            self.few.people,
            self.cut.chance,
            gain=self.few.gain,
            winners=winners,
            most=utilitarian.people.sum(cut.chance * utilitarian.gain),
            tables=self.task.tables,
            notes=self.task.notes(winners.sum(), None),
            cutoff=last_selected(self.few.people, self.cut),
        )
