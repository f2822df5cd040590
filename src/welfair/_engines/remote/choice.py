"""A selection where Spark or DuckDB holds the rows."""

from functools import cached_property
from typing import Any, NoReturn

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import FilePath
from welfair._engines.interface import Choice, MarkedRows, Outcome
from welfair._engines.remote import dialect
from welfair._engines.remote.condensed import Condensed
from welfair._engines.remote.people import RemotePeople
from welfair._table.applicants import applicant_rows
from welfair._table.backend import Backend
from welfair._table.source import Frame, slot
from welfair._table.table import Table, column
from welfair._table.write import unique_names
from welfair._welfare.allocation import Problem
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.solvers.cutoff import Cut


class _InEngine(MarkedRows):
    """Rows that were left behind in their engine. `name` is the table's."""

    def __init__(self, name: str) -> None:
        self._name = name

    def column(self, name: str) -> NoReturn:
        raise InputError(
            f"{self._name} has no row order, and is not brought into memory. "
            "Use .table, which has the columns selected and chance."
        )

    def table(self) -> Any:
        raise InputError(
            f"The rows of {self._name} are not pickled with a selection. Save .table in its engine first."
        )

    def write(self, path: FilePath) -> NoReturn:
        raise InputError(f"{self._name} is written by its engine. Save .table there.")

    def detached(self) -> MarkedRows:
        return _InEngine(self._name)


class RemoteChoice(_InEngine, Choice):
    """The table has a column for the role `block`."""

    def __init__(self, backend: Backend, table: Table, rows: int, problem: Problem) -> None:
        super().__init__(table.source.origin.name)
        self._table, self._problem = table, problem
        self.people, self.places = rows, problem.places(rows)
        blocks = 1 if problem.groups is None else len(problem.groups.of_block)
        self._remote = RemotePeople(backend, applicant_rows(table), rows, blocks)
        assert isinstance(problem.function, AlphaFair)
        self._few, self._cut = self._choose(problem.function)

    def table(self) -> Any:
        header = self._table.source.header
        own = list(map(slot, range(len(header))))
        table = self._marked.select(*own, "selected", "chance")
        if self._table.outside is not None:
            others = self._table.outside.select(
                *own, selected=nw.lit(False), chance=nw.lit(0.0, nw.Float64())
            )
            table = nw.concat([table, others])
        return dialect.renamed(table.to_native(), [*unique_names(header), "selected", "chance"])

    def outcome(self) -> Outcome:
        counts = self._remote.fetch(self._marked.filter(nw.col("selected")).group_by("block").agg(nw.len()))
        winners = np.bincount(counts["block"], counts["len"], self._remote.blocks).astype(float)
        utilitarian, cut = self._choose(AlphaFair(0.0))
        most = utilitarian.people.sum(cut.chance * utilitarian.mean_benefit)
        return Outcome(self._few.people, self._cut, self._few.mean_benefit, winners, most)

    def _choose(self, function: AlphaFair) -> tuple[Condensed, Cut]:
        return Condensed.at_cutoff(self._remote, function, self.places or 0, fill=self._problem.fill)

    @cached_property
    def _marked(self) -> Frame:
        """The engine's rows with `chance` and `selected`. The tied with the lowest random keys win the places left."""
        frame, chance, cut = self._with_chance(), nw.col("chance"), self._cut
        sure = frame.with_columns(selected=chance == 1)
        shared = (cut.share > 0) & (cut.share < 1)
        if not shared.any():
            return sure
        places = round(self._few.people[cut.level].sum(cut.share * shared))
        tied = dialect.with_random_key(frame.filter((chance > 0) & (chance < 1)), self._problem.seed)
        tied = tied.with_row_index("turn", order_by="random_key").with_columns(
            selected=nw.col("turn") < places
        )
        return nw.concat(
            [sure.filter((chance == 0) | (chance == 1)), tied.select(sure.collect_schema().names())]
        )

    def _with_chance(self) -> Frame:
        """A person has their own chance if their bin was opened, and otherwise that of the whole bin."""
        own = {role: column(role) for role in ("benefit", "baseline", "block")}
        frame = self._few.binned(self._table.frame.with_columns(**own))
        chances = self._few.table.select("bin", "benefit", "baseline", chance=self._cut.chance)
        closed = chances.filter(pl.col("benefit").is_null()).select("bin", of_bin="chance")
        opened = chances.drop_nulls().select("benefit", "baseline", of_person="chance")
        for known, keys in ((closed, ["bin"]), (opened, ["benefit", "baseline"])):
            frame = frame.join(dialect.small_table(frame, known.unique(keys)), on=keys, how="left")
        return frame.with_columns(chance=nw.coalesce("of_person", "of_bin"))
