"""The engine for files and frames: Polars for the table, and NumPy for the people."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import polars as pl

from welfair._base.arrays import Bools
from welfair._base.progress import display, progress
from welfair._engines.interface import Applicants, Choice, Engine
from welfair._engines.memory.applicants import MemoryApplicants, merged
from welfair._engines.memory.choice import MemoryChoice
from welfair._parity.tally import Groups
from welfair._table import utilities
from welfair._table.applicants import applicant_rows, are_mostly_repeats, as_people
from welfair._table.backend import Parsing
from welfair._table.source import ROW, Frame, Source, collect_polars
from welfair._table.table import Table
from welfair._welfare.allocation import Problem, allocate
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People

_ALWAYS_MERGE = (
    50_000  # rows, up to which merging costs little and makes the last digit independent of their order
)
_SAMPLE = 20_000  # rows, that show whether more are worth merging
_WATCHED_FROM = 1_000_000  # rows


class MemoryEngine(Engine):
    def __init__(self, source: Source) -> None:
        self.source = source

    def collect(self, query: Frame) -> pl.DataFrame:
        return collect_polars(query.to_native(), self.source.origin.name)

    def locate(self, rows: Frame) -> tuple[int, int | None]:
        count, first = self.collect(rows.select(nw.len(), nw.col(ROW).min())).row(0)
        return count, first

    def with_parsed(self, frame: Frame, target: str, parsing: Parsing) -> Frame:
        """The frame is read with the text, in one go, since a second read need not give the rows in the same order."""
        rows = self.collect(frame.with_columns(parsing.text.alias(target)))
        parsed = parsing.parse(rows[target].alias(parsing.name), rows[ROW])
        return nw.from_native(rows.with_columns(parsed.alias(target)).lazy())

    def encoded(self, frame: Frame, names: Sequence[str]) -> Frame:
        """Dictionary encoding: the text is hashed once, and then tallied and recoded by its number."""
        rows: pl.LazyFrame = frame.to_native()
        schema = rows.collect_schema()
        texts = [name for name in names if schema[name] == pl.String]
        if not texts:
            return frame
        # Only the text is streamed, so that the other columns stay whole and reach NumPy without a copy.
        held = collect_polars(rows, self.source.origin.name, streaming=False)
        codes = held.lazy().select(
            pl.col(name).cast(pl.Categorical(pl.Categories.random())) for name in texts
        )
        return nw.from_native(held.with_columns(self.collect(nw.from_native(codes)).rechunk()).lazy())

    def recoded(self, frame: Frame, name: str, codes: Mapping[Any, float], default: float) -> Frame:
        rows: pl.LazyFrame = frame.to_native()
        kind = rows.collect_schema()[name]
        if not isinstance(kind, pl.Categorical):
            return super().recoded(frame, name, codes, default)
        by_number = kind.categories.to_series().replace_strict(codes, default=default, return_dtype=pl.Int32)
        found = pl.lit(by_number).gather(pl.col(name).to_physical()).fill_null(default)
        return nw.from_native(rows.with_columns(found.alias(name)))

    @contextmanager
    def watched(self, frame: Frame, task: str) -> Iterator[Frame]:
        total = self.collect(frame.select(nw.len())).item() if display.get() else 0
        if total < _WATCHED_FROM:
            yield frame
            return
        with progress(task, total) as advance:

            def count(batch: pl.DataFrame) -> pl.DataFrame:
                advance(len(batch))
                return batch

            rows: pl.LazyFrame = frame.to_native()
            yield nw.from_native(
                rows.map_batches(
                    count, streamable=True, projection_pushdown=True, validate_output_schema=False
                )
            )

    def applicants(self, table: Table, groups: Groups, function: Welfare, places: float) -> Applicants:
        rows, people = self._read(table, function)
        if len(rows) <= _ALWAYS_MERGE or are_mostly_repeats(
            rows.sample(_SAMPLE, with_replacement=True, seed=0)
        ):
            rows = merged(rows)
            people = as_people(rows)
        function.check(people)
        return MemoryApplicants(rows, people, places, groups.of_block)

    def select(self, table: Table, problem: Problem) -> Choice:
        rows, people = self._read(table, problem.function)
        problem.function.check(people)
        cost = rows["cost"].to_numpy() if "cost" in rows else None
        return MemoryChoice(self.source, allocate(problem, people, cost), self._eligible(table))

    def _eligible(self, table: Table) -> Bools | None:
        """Which of the source's rows meet `where`."""
        if table.outside is None:
            return None
        everyone, outside = (
            self.collect(rows.select(ROW))[ROW] for rows in (self.source.frame, table.outside)
        )
        return ~everyone.is_in(outside.implode()).to_numpy()

    def _read(self, table: Table, function: Welfare) -> tuple[pl.DataFrame, People]:
        """Everyone, in the table's order. A column of utilities reaches NumPy without a copy."""
        query = applicant_rows(table).to_native()
        rows = collect_polars(query, self.source.origin.name, streaming=False).rechunk()
        if rows.is_empty():
            raise table.empty()
        people = as_people(rows)
        if not people.within(utilities.least(function.needs_positive), utilities.LARGEST):
            utilities.refuse_unusable(table, function.needs_positive)
        return rows, people
