"""`welfair.select` and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from welfair._api.docs import documented
from welfair._api.result import Result
from welfair._base.arrays import Bools, Floats
from welfair._base.files import FilePath
from welfair._engines.interface import MarkedRows
from welfair._present.elements import Section
from welfair._present.sections.selection import outline
from welfair._results.plain import plain
from welfair._results.selection import SelectionTerms, Summary
from welfair._spec.parts import MIN_GROUP, WelfareName
from welfair._spec.verbs import SelectSpec
from welfair._verbs.select import run
from welfair._verbs.select.summary import Selected


@dataclass(frozen=True, repr=False, kw_only=True)
class Selection(Result, SelectionTerms):
    """Who gets the places. A pickle holds the input's rows, unless DuckDB or Spark does."""

    _rows: MarkedRows = field(compare=False)
    _summary: Summary | Selected = field(compare=False)  # or what it will be computed from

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
        """The input with the added columns: the caller's kind of table, and for a file or a dict a Polars frame."""
        return self._rows.table()

    @cached_property
    def summary(self) -> Summary:
        """What the selection comes to. It is computed when it is first read."""
        return self._summary if isinstance(self._summary, Summary) else self._summary.summary()

    @property
    def groups(self) -> pl.DataFrame:
        """A row for each group of each table. The columns are always the same."""
        return self.summary.groups

    def write(self, path: FilePath) -> None:
        """Save `table` as CSV, TSV, Parquet or xlsx, whole or not at all."""
        self._rows.write(path)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | dict(plain(self.summary))

    def __getstate__(self) -> dict[str, Any]:
        terms = {each.name: getattr(self, each.name) for each in fields(SelectionTerms)}
        return terms | {"_rows": self._rows.detached(), "_summary": self.summary}

    def _column(self, name: str) -> np.ndarray[Any, Any]:
        values = self._rows.column(name)
        values.flags.writeable = False
        return values

    def _outline(self) -> list[Section]:
        return outline(self, self.summary)


@documented(SelectSpec)
def select(
    data: Any,
    *,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    capacity: int | float | str | None = None,
    alpha: float | str | None = None,
    welfare: WelfareName | None = None,
    group: str | Sequence[str] | None = None,
    where: str | None = None,
    fill: bool = False,
    seed: int = 0,
    output: FilePath | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    qualified: str | None = None,
    cost: str | float | None = None,
    budget: float | None = None,
    parity: str | None = None,
    tolerance: float = 0.0,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    keep_totals: bool = False,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    earliest_year: int | None = None,
) -> Selection:
    """Choose the people whose selection maximises social welfare (Theorem 3.1).

    Nobody is picked who would not benefit, unless `fill`. People who are truly tied share the last places by a
    seeded lottery. `welfare` can also be your own rising, concave function of an array of utilities.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Selection

    Raises
    ------
    InputError
        If the data or an argument cannot be used.

    Examples
    --------
    >>> import welfair as wf
    >>> people = {"gain": [10, 3, 0.3], "income": [4, 2, 1]}
    >>> wf.select(people, benefit="gain", baseline="income", capacity=1, alpha=2).selected.tolist()
    [False, True, False]
    """
    terms, selected = run.select(data, SelectSpec.of(locals()))
    return Selection(**vars(terms), _rows=selected.choice, _summary=selected)
