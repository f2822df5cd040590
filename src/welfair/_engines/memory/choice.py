"""A selection among rows in memory."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from welfair._base.arrays import Bools
from welfair._base.files import FilePath
from welfair._engines.interface import Choice, MarkedRows, Outcome
from welfair._table.source import Source
from welfair._table.write import ADDED, Original, in_kind, write
from welfair._welfare.allocation import Allocation

Array = np.ndarray[Any, Any]


class _InMemory(MarkedRows):
    @abstractmethod
    def _original(self) -> Original: ...

    def table(self) -> Any:
        return in_kind(self._original(), self._added())

    def write(self, path: FilePath) -> None:
        write(self._original(), self._added(), path)

    def detached(self) -> MarkedRows:
        return _Saved(self._original(), {name: self.column(name) for name in ADDED})

    def _added(self) -> pl.DataFrame:
        added = pl.DataFrame({name: self.column(name) for name in ADDED})
        return added.with_columns(pl.col("rank").fill_nan(None).cast(pl.Int64))


class MemoryChoice(_InMemory, Choice):
    """The columns that the selection did not use are read only when they are asked for."""

    def __init__(self, source: Source, allocation: Allocation, eligible: Bools | None) -> None:
        """The allocation is among the `eligible` rows. The others have no chance and no rank."""
        self._source, self._allocation, self._eligible = source, allocation, eligible
        self.people, self.places = len(allocation.people), allocation.places

    def column(self, name: str) -> Array:
        if name == "rank":
            values = self._rank
        else:
            values = self._allocation.selected if name == "selected" else self._allocation.cut.chance
        if self._eligible is None:
            return values
        everyone = np.full(len(self._eligible), np.nan if name == "rank" else 0, values.dtype)
        everyone[self._eligible] = values
        return everyone

    def outcome(self) -> Outcome:
        allocation = self._allocation
        people, groups, selected = allocation.people, allocation.problem.groups, allocation.selected
        if groups is None:
            winners = np.array([people.count(selected)])
        else:
            winners = people.sum_by_block(selected, len(groups.of_block))
        most = people.sum(allocation.utilitarian() * people.benefit)
        return Outcome(
            people, allocation.cut, people.benefit, winners, most, allocation.budget(), allocation.parity()
        )

    @cached_property
    def _rank(self) -> Array:
        return self._allocation.rank()

    def _original(self) -> Original:
        return Original.of(self._source)


class _Saved(_InMemory):
    def __init__(self, original: Original, columns: Mapping[str, Array]) -> None:
        self._saved, self._columns = original, columns

    def column(self, name: str) -> Array:
        return self._columns[name]

    def _original(self) -> Original:
        return self._saved
