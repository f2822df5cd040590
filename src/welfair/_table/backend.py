"""What a table asks of the engine that holds its rows. `_engines.interface.Engine` extends it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import narwhals as nw
import polars as pl

from welfair._table.source import Frame, Source, first_rows


class Parsing(NamedTuple):
    """How to make a column of numbers or dates from one of text."""

    name: str  # the user's, of the column
    kind: str  # "number", "date" or "time"
    text: nw.Expr
    parse: Callable[[pl.Series, pl.Series], pl.Series]  # given the text and each cell's row number


class Backend(ABC):
    source: Source
    most_scores: int | None = None  # distinct values of a score that may be fetched
    most_calibrated: int | None = None  # and that may be sent back, each with its probability

    @abstractmethod
    def collect(self, query: Frame) -> pl.DataFrame: ...

    def collect_at_most(self, query: Frame, rows: int) -> pl.DataFrame | None:
        """None if there are more, so that no mistake can bring a whole table into memory."""
        table = self.collect(first_rows(query, rows + 1))
        return table if len(table) <= rows else None

    @abstractmethod
    def locate(self, rows: Frame) -> tuple[int, int | None]:
        """How many there are, and the number of the first if rows have an order."""

    @abstractmethod
    def with_parsed(self, frame: Frame, target: str, parsing: Parsing) -> Frame: ...

    def encoded(self, frame: Frame, names: Sequence[str]) -> Frame:
        """The same rows, where these columns are about to be read more than once."""
        return frame

    def recoded(self, frame: Frame, name: str, codes: Mapping[Any, float], default: float) -> Frame:
        """With the column's values replaced by their codes, which are of the default's type."""
        dtype = nw.Int32() if isinstance(default, int) else nw.Float64()
        if not codes:
            return frame.with_columns(nw.lit(default, dtype).alias(name))
        return frame.with_columns(nw.col(name).replace_strict(codes, default=default, return_dtype=dtype))

    @abstractmethod
    def watched(self, frame: Frame, task: str) -> AbstractContextManager[Frame]:
        """The same rows, with progress shown while they are read."""
