"""The engine for a DuckDB relation or a Spark table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.progress import progress
from welfair._engines.interface import Applicants, Choice, Engine
from welfair._engines.memory.applicants import MemoryApplicants, merged
from welfair._engines.remote import dialect
from welfair._engines.remote.choice import RemoteChoice
from welfair._engines.remote.condensed import Condensed
from welfair._engines.remote.people import RemotePeople
from welfair._engines.remote.selector import RemoteSelector
from welfair._parity.tally import Groups
from welfair._table import utilities
from welfair._table.applicants import applicant_rows, are_mostly_repeats, as_people, unique_rows
from welfair._table.backend import Parsing
from welfair._table.source import Frame, Origin, Source, slot
from welfair._table.table import Table
from welfair._welfare.allocation import Problem
from welfair._welfare.alpha.bootstrap import Resample
from welfair._welfare.alpha.selector import ArraySelector
from welfair._welfare.assessment.loss import Assessment, Optimum
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People

MOST_UNIQUE_ROWS = 20_000  # that may come back as a tally, after which everything runs as in memory
_NAMES = {
    nw.Implementation.DUCKDB: "a DuckDB table",
    nw.Implementation.PYSPARK: "a Spark table",
    nw.Implementation.PYSPARK_CONNECT: "a Spark table",
}


class RemoteEngine(Engine):
    most_scores = 1_000_000
    most_calibrated = 2_000

    @staticmethod
    def holds(data: Any) -> bool:
        native = nw.to_native(data, pass_through=True)
        is_kind = (nw.dependencies.is_duckdb_relation, nw.dependencies.is_pyspark_dataframe)
        return any(check(native) for check in (*is_kind, nw.dependencies.is_pyspark_connect_dataframe))

    def __init__(self, data: Any) -> None:
        native = nw.to_native(data, pass_through=True)
        header = list(native.columns)
        frame = nw.from_native(dialect.renamed(native, list(map(slot, range(len(header))))))
        self.source = Source(header, frame, Origin(_NAMES[frame.implementation]))

    def collect(self, query: Frame) -> pl.DataFrame:
        return dialect.collect(query)

    def locate(self, rows: Frame) -> tuple[int, None]:
        return self.collect(rows.select(nw.len())).item(), None

    def with_parsed(self, frame: Frame, target: str, parsing: Parsing) -> Frame:
        raise InputError(
            f'Column "{parsing.name}" is not of a {parsing.kind} type. In {self.source.origin.name}, cast it first.'
        )

    def recoded(self, frame: Frame, name: str, codes: Mapping[Any, float], default: float) -> Frame:
        if frame.implementation.is_duckdb() or not codes:
            return super().recoded(frame, name, codes, default)
        return dialect.recoded_in_spark(frame, name, codes, default)

    @contextmanager
    def watched(self, frame: Frame, task: str) -> Iterator[Frame]:
        with progress(task):
            yield frame

    def applicants(self, table: Table, groups: Groups, function: Welfare, places: float) -> Applicants:
        rows = applicant_rows(table)
        people = RemotePeople(self, rows, self._count(table, function), len(groups.of_block))
        may_be_few = people.rows <= MOST_UNIQUE_ROWS or are_mostly_repeats(people.sample)
        few = self.collect_at_most(unique_rows(rows), MOST_UNIQUE_ROWS) if may_be_few else None
        if few is None:
            return RemoteApplicants(people, places)
        few = merged(few)
        return MemoryApplicants(few, as_people(few), places, groups.of_block)

    def select(self, table: Table, problem: Problem) -> Choice:
        if problem.parity or problem.budget is not None:
            raise _refusal(self.source, arg("parity" if problem.parity else "budget"))
        if problem.groups is None:
            table = table.with_columns(block=nw.lit(0, nw.Int32()))
        return RemoteChoice(self, table, self._count(table, problem.function), problem)

    def _count(self, table: Table, function: Welfare) -> int:
        """The number of rows, from the pass that checks their utilities."""
        if not isinstance(function, AlphaFair):
            raise _refusal(self.source, arg("welfare", function.name))
        frame = table.frame.select(
            usable=utilities.usable(function.needs_positive).fill_null(False).cast(nw.Int64)
        )
        rows, usable = self.collect(frame.select(nw.len(), nw.col("usable").sum())).row(0)
        if not rows:
            raise table.empty()
        if usable < rows:
            utilities.refuse_unusable(table, function.needs_positive)
        return int(rows)


class RemoteApplicants(Applicants):
    assesses_everyone = False

    def __init__(self, people: RemotePeople, places: float) -> None:
        self._people, self._places, self.selector = people, places, RemoteSelector(people, places)

    def assess(self, function: Welfare, tables: Sequence[Groups]) -> Assessment:
        def assess(people: People, rows: pl.DataFrame) -> Assessment:
            optimum = Optimum(ArraySelector(people, self._places, tables[-1].of_block), function)
            return Assessment(optimum, np.asarray(rows["selected"], dtype=float))

        assert isinstance(function, AlphaFair)
        few = Condensed(
            self._people, function, ["block", "selected"], lambda *rows: assess(*rows).splits(tables)
        )
        return assess(few.people, few.table)

    def resamples(self, number: int, seed: int) -> Sequence[Resample]:
        if number:
            raise _refusal(self._people.backend.source, arg("resamples"))
        return ()


def _refusal(source: Source, what: str) -> InputError:
    return InputError(
        f"{what} cannot run in {source.origin.name}, where only alpha fairness does. Leave it out, or bring the "
        "table into memory yourself."
    )
