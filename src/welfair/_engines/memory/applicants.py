"""Applicants whose rows are all in memory."""

from collections.abc import Iterator, Sequence

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.arrays import Ints
from welfair._base.progress import progress
from welfair._engines.interface import Applicants
from welfair._parity.tally import Groups
from welfair._table.applicants import as_people, unique_rows
from welfair._welfare.alpha.bootstrap import Resample
from welfair._welfare.alpha.selector import ArraySelector
from welfair._welfare.assessment.loss import Assessment, Optimum
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People


class MemoryApplicants(Applicants):
    """`rows` are as `applicant_rows` gives them, and `people` are the same in arrays."""

    selector: ArraySelector
    assesses_everyone = True

    def __init__(self, rows: pl.DataFrame, people: People, places: float, group_of_block: Ints) -> None:
        self._rows, self.selector = rows, ArraySelector(people, places, group_of_block)

    def assess(self, function: Welfare, tables: Sequence[Groups]) -> Assessment:
        return Assessment(Optimum(self.selector, function), self._rows["selected"].to_numpy().astype(float))

    def resamples(self, number: int, seed: int) -> "_Bootstrap":
        return _Bootstrap(self._rows, self.selector, number, seed)


class _Bootstrap:
    """Multinomial draws of as many people. The places follow each draw's decisions, or else keep their share."""

    def __init__(self, rows: pl.DataFrame, selector: ArraySelector, number: int, seed: int) -> None:
        self._rows, self._selector, self._number, self._seed = rows, selector, number, seed

    def __iter__(self) -> Iterator[Resample]:
        if not self._number:
            return
        generator, rows = np.random.default_rng(self._seed), self._rows.sort(pl.all())
        counts = rows["count"].to_numpy() if "count" in rows else np.ones(len(rows))
        with progress("Resampling", self._number) as advance:
            for _ in range(self._number):
                drawn = generator.multinomial(int(counts.sum()), counts / counts.sum())
                yield self._resample(rows.with_columns(count=pl.Series(drawn)).filter(drawn > 0))
                advance(1)

    def _resample(self, rows: pl.DataFrame) -> Resample:
        people, original = as_people(rows), self._selector
        if "selected" in rows:
            selected = rows["selected"].to_numpy()
            places = people.count(selected)
        else:
            selected = np.zeros(len(rows), bool)
            places = original.places / original.people.total * people.total
        by_block = people.sum_by_block(selected, len(original.group_of_block))
        return Resample(ArraySelector(people, places, original.group_of_block), by_block)


def merged(rows: pl.DataFrame) -> pl.DataFrame:
    """The unique rows, in a fixed order."""
    found: pl.DataFrame = (
        unique_rows(nw.from_native(rows.lazy())).to_native().sort(pl.all()).collect().rechunk()
    )
    return found.drop("count") if (found["count"] == 1).all() else found
