"""The one seam between memory and DuckDB or Spark. A verb asks an `Engine`, and never which one it is.

What an engine cannot do, it refuses by name.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.files import FilePath
from welfair._parity.tally import Groups
from welfair._table.backend import Backend
from welfair._table.table import Table
from welfair._welfare.allocation import Budget, HeldParity, Problem
from welfair._welfare.alpha.bootstrap import Resample
from welfair._welfare.alpha.selector import Selector
from welfair._welfare.assessment.loss import Assessment
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import Cut


class Applicants(ABC):
    """People who compete for a fixed number of places, for `audit` and `sweep`."""

    selector: Selector
    assesses_everyone: bool  # if not, an assessment's rows stand for everyone only in its summary and losses

    @abstractmethod
    def assess(self, function: Welfare, tables: Sequence[Groups]) -> Assessment:
        """The actual decisions beside the best."""

    @abstractmethod
    def resamples(self, number: int, seed: int) -> Iterable[Resample]: ...


class MarkedRows(ABC):
    """The user's rows, each marked as selected or not."""

    @abstractmethod
    def column(self, name: str) -> np.ndarray[Any, Any]:
        """`selected`, `chance` or `rank`, in the input's order."""

    @abstractmethod
    def table(self) -> Any: ...

    @abstractmethod
    def write(self, path: FilePath) -> None: ...

    @abstractmethod
    def detached(self) -> "MarkedRows":
        """As much of them as can be pickled."""


class Outcome(NamedTuple):
    """What a selection comes to."""

    people: People  # everyone, or fewer rows that have everyone's welfare under this selection
    cut: Cut
    mean_benefit: Floats  # of each row's people
    winners: Floats  # by block, as drawn
    most_benefit: float  # that any selection within the same limits has in total
    budget: Budget | None = None
    parity: HeldParity | None = None


class Choice(MarkedRows):
    """One selection, for `select`."""

    people: int
    places: float | None

    @abstractmethod
    def outcome(self) -> Outcome: ...


class Engine(Backend):
    """Holds one source. Where there are groups, a table comes `with_blocks`, and `groups` are its finest."""

    @abstractmethod
    def applicants(self, table: Table, groups: Groups, function: Welfare, places: float) -> Applicants:
        """Their utilities are checked for `function`, or for any of its family that needs as much."""

    @abstractmethod
    def select(self, table: Table, problem: Problem) -> Choice: ...
