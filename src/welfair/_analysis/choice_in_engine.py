"""Make a selection where Spark or DuckDB holds the rows."""

from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._analysis.choice import Task, last_selected
from welfair._analysis.select_result import ADDED, Choice, Summary, summarise
from welfair._arrays import Floats
from welfair._data import engines, output, remote
from welfair._data.source import Frame, slot
from welfair._errors import InputError
from welfair._files import FilePath
from welfair._welfare.additive import AlphaFair
from welfair._welfare.cutoff import Cut
from welfair._welfare.people import People


class EngineChoice(Choice):
    def __init__(self, task: Task, frame: Frame, block: nw.Expr, rows: int) -> None:
        assert task.places
        assert isinstance(task.function, AlphaFair)
        self.task, self.function, self.block = task, task.function, block
        blocks = len(task.tables[0].of_block) if task.tables else 1
        self.crowd = remote.RemoteCrowd(
            task.dataset, frame, remote.sample(task.dataset, frame, rows), task.places, blocks
        )
        self.people, self.kinds, self.cut = self._choose(self.function)

    def _choose(self, function: AlphaFair) -> tuple[People, pl.DataFrame, Cut]:
        def cut(people: People) -> Cut:
            return function.cut(people, self.crowd.places, fill=self.task.fill)

        people, kinds = self.crowd.condensed(function, ["block"], lambda people, _: cut(people).level)
        return people, kinds, cut(people)

    @cached_property
    def _marked(self) -> Frame:
        """The engine's rows with `__chance` and `__selected`."""
        frame = self.crowd.binned(self.task.dataset.columns.frame, self.function)
        chances = self.kinds.select(
            __bin="bin", __benefit="benefit", __baseline="baseline", __chance=self.cut.chance
        )
        closed = chances.filter(pl.col("__benefit").is_null()).select("__bin", __whole="__chance")
        opened = chances.drop_nulls().select("__benefit", "__baseline", __own="__chance")
        for known in (closed, opened):
            keys = known.columns[:-1]
            frame = frame.join(engines.small_table(frame, known.unique(keys)), on=keys, how="left")
        chance = nw.col("__chance")
        frame = frame.with_columns(__chance=nw.coalesce("__own", "__whole"))
        shared = (self.cut.share > 0) & (self.cut.share < 1)
        sure = frame.with_columns(__selected=chance == 1)
        if not shared.any():
            return sure
        places = round(self.people[self.cut.level].sum(self.cut.share * shared))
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
        def gain(kinds: pl.DataFrame) -> Floats:
            return (kinds["gain"] / kinds["size"]).to_numpy()

        won = self._marked.filter(nw.col("__selected")).select(block=self.block, any="__selected")
        counts = self.task.dataset.columns.collect(won.group_by("block").agg(nw.len()))
        winners = np.bincount(counts["block"], counts["len"], self.crowd.blocks).astype(float)
        people, kinds, cut = self._choose(AlphaFair(0.0))
        return summarise(
            self.function,
            self.people,
            self.cut.chance,
            gain=gain(self.kinds),
            winners=winners,
            most=people.sum(cut.chance * gain(kinds)),
            tables=self.task.tables,
            notes=self.task.notes(winners.sum(), None),
            cutoff=last_selected(self.people, self.cut),
        )
