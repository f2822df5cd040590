"""What `select` returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity.metrics import divide
from welfair._parity.samples import whole
from welfair._parity.tally import Groups, Name
from welfair._results.plain import Result, plain
from welfair._table.utilities import Utilities
from welfair._welfare.assessment.loss import by_group, excess
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People

if TYPE_CHECKING:
    import polars as pl

    from welfair._base.files import FilePath
    from welfair._present.elements import Document
    from welfair._welfare.assessment.costs import ParityCost

ADDED = ("selected", "chance", "rank")


@dataclass(frozen=True)
class Cutoff:
    """The last person to get a place."""

    benefit: float
    baseline: float


@dataclass(frozen=True)
class Lottery:
    people: int
    places: float


@dataclass(frozen=True)
class Budget:
    budget: float
    spent: float
    gap: float  # proven: no selection adds more welfare than this one by more than this share
    optimal: bool


@dataclass(frozen=True)
class HeldParity:
    name: str
    tolerance: float
    difference: float | None  # in the chances
    drawn_difference: float | None  # in the selection that the lottery drew
    price: ParityCost


@dataclass(frozen=True)
class GroupGain:
    group: tuple[str | None, ...]
    people: int
    selected: int
    selection_rate: float
    fair_rate: float  # the mean chance, before any lottery
    benefit: float  # in total, by chance


@dataclass(frozen=True)
class GainTable:
    by: Name
    groups: tuple[GroupGain, ...]


@dataclass(frozen=True)
class Outcome:
    function: str
    measure: str
    nobody: float
    optimal: float  # the welfare of this selection


@dataclass(frozen=True)
class Summary:
    selected: int
    harmed: float
    total_benefit: float
    price_of_fairness: float  # the total benefit given up against alpha 0
    price_of_fairness_share: float | None
    welfare: Outcome
    tables: tuple[GainTable, ...]
    notes: tuple[str, ...]
    cutoff: Cutoff | None = None
    lottery: Lottery | None = None
    budget: Budget | None = None
    parity: HeldParity | None = None
    reason: str | None = None


class Choice(ABC):
    """A selection that has been made, in memory or in an engine."""

    @abstractmethod
    def summary(self) -> Summary: ...

    @abstractmethod
    def table(self) -> Any: ...

    @abstractmethod
    def column(self, name: str) -> Any: ...

    @abstractmethod
    def write(self, path: FilePath) -> None: ...


def summarise(
    function: Welfare,
    people: People,
    chance: Floats,
    *,
    gain: Floats,
    winners: Floats,
    most: float,
    tables: Sequence[Groups],
    **rest: Any,
) -> Summary:
    """`gain` is each row's mean benefit, `winners` the selected by block, and `most` alpha 0's benefit."""
    total, shared = people.sum(chance * gain), (chance > 0) & (chance < 1)
    price = max(excess(most, total), 0.0)
    seen = function.view(people, tables[-1].of_block) if tables else people

    def gains(groups: Groups) -> GainTable:
        sizes, chances, benefits = (
            by_group(groups, people, x) for x in (np.ones(len(people)), chance, chance * gain)
        )
        won = groups.total(winners)
        figures = zip(
            groups.names_and_unknown, sizes, won, divide(won, sizes), divide(chances, sizes), benefits
        )
        rows = (
            GroupGain(name, int(size), int(taken), *map(float, more))
            for name, size, taken, *more in figures
            if size
        )
        return GainTable(groups.by, tuple(rows))

    return Summary(
        selected=int(winners.sum()),
        harmed=whole(round(people.sum(chance * (gain < 0)), 6)),
        total_benefit=total,
        price_of_fairness=price,
        price_of_fairness_share=price / most if most > 0 else None,
        welfare=Outcome(
            str(function), function.measure, *(function.value(seen, x) for x in (0 * chance, chance))
        ),
        tables=tuple(map(gains, tables)),
        lottery=Lottery(int(people.sum(shared)), whole(round(people.sum(chance * shared), 6)))
        if shared.any()
        else None,
        reason=None if most > 0 else "no selection here has a positive total benefit to take a share of",
        **rest,
    )


@dataclass(frozen=True, repr=False)
class Selection(Result):
    people: int
    capacity: int | None
    alpha: float | None
    seed: int
    utilities: Utilities
    _choice: Choice = field(compare=False)

    @cached_property
    def selected(self) -> Bools:
        """One boolean a row, in the input's order."""
        return self._column("selected")

    @cached_property
    def chance(self) -> Floats:
        """1, 0, or a tied person's share of the places that were left."""
        return self._column("chance")

    @cached_property
    def rank(self) -> Floats:
        """1 for the largest differential; tied people share a rank. NaN where the function has no ranking."""
        return self._column("rank")

    @cached_property
    def table(self) -> Any:
        """The input with the added columns: a Polars frame, or Spark's or DuckDB's own table."""
        return self._choice.table()

    @cached_property
    def summary(self) -> Summary:
        return self._choice.summary()

    @property
    def groups(self) -> pl.DataFrame:
        """A row for each group of each table. The columns are always the same."""
        import polars as pl

        schema = {"by": pl.String, "group": pl.String, "people": pl.Int64, "selected": pl.Int64}
        rows = [
            (
                " / ".join(table.by),
                None if None in row.group else " / ".join(map(str, row.group)),
                *list(vars(row).values())[1:],
            )
            for table in self.summary.tables
            for row in table.groups
        ]
        return pl.DataFrame(
            rows, schema | dict.fromkeys(["selection_rate", "fair_rate", "benefit"], pl.Float64), orient="row"
        )

    def write(self, path: FilePath) -> None:
        """Save `table` as CSV, TSV, Parquet or xlsx, whole or not at all."""
        self._choice.write(path)

    def to_dict(self) -> dict[str, Any]:
        result = {key: value for key, value in super().to_dict().items() if value is not None}
        return result | dict(plain(self.summary))

    def _column(self, name: str) -> np.ndarray[Any, Any]:
        values: np.ndarray[Any, Any] = self._choice.column(name)
        values.flags.writeable = False
        return values

    def _document(self) -> Document:
        from welfair._present.sections import selection as select

        return select.document(self)
