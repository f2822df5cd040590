"""Alpha-fair selection among people who stay in Spark or DuckDB.

The engine only sorts people into bins by an approximate score. It sends back the totals of each bin, and
then the rows of the few bins around a cut-off, among which the exact code chooses. One pass serves every
alpha in a batch.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._arrays import Bools, Floats, Ints
from welfair._data import engines
from welfair._data.dataset import Dataset
from welfair._data.source import Frame
from welfair._errors import InputError
from welfair._welfare.additive import AlphaFair
from welfair._welfare.crowd import Crowd, Shares, cells_for
from welfair._welfare.cutoff import last_score
from welfair._welfare.grid import Axis, Grid, axes
from welfair._welfare.people import People

MOST_ROWS = 600_000  # that one pass may send back
SAMPLE = 20_000
_BINS = 1024  # for each sign of the benefit
_UTILITIES = ("benefit", "baseline")
_FLAT = 1e-8  # this near alpha 1, the logarithm is closer than the engine's powers


def sample(dataset: Dataset, frame: Frame, rows: float) -> pl.DataFrame:
    drawn = engines.with_ticket(frame, 0).filter(nw.col("__ticket") < SAMPLE / rows).drop("__ticket")
    return dataset.columns.collect(engines.limit(drawn, 2 * SAMPLE))


class RemoteCrowd(Crowd):
    """`frame` has `benefit`, `baseline` and `block`, and perhaps `count`, `weight` and `selected`."""

    sections = 8

    def __init__(
        self, dataset: Dataset, frame: Frame, drawn: pl.DataFrame, places: float, blocks: int
    ) -> None:
        self.dataset, self.places, self.blocks = dataset, places, blocks
        self.sample = People(drawn["benefit"].to_numpy(), drawn["baseline"].to_numpy())
        sizes = [nw.col(name) for name in ("count", "weight") if name in drawn]
        self.frame = frame.with_columns(size=math.prod(sizes, start=nw.lit(1.0, nw.Float64())))

    @cached_property
    def signs(self) -> Floats:  # type: ignore[override]
        table = self._fetch(
            self.frame.with_columns(sign=_sign()).group_by("sign", "block").agg(_total("size"))
        )
        signs = np.zeros((3, self.blocks))
        signs[table["sign"] + 1, table["block"]] = table["size"]
        return signs

    def shares(self, functions: Sequence[Any]) -> list[Shares]:
        grid, frame, cells = self._binned
        bands = [grid.band(function, self.places, self.side) for function in functions]
        sizes = [len(band.cells) for band in bands]
        straddling = np.concatenate([cells[band.cells] for band in bands])
        pairs = pl.DataFrame({"query": np.repeat(np.arange(len(bands)), sizes), "cell": straddling})
        scales = [self._axis(band.ranking, (band.low, band.high)) for band in bands]
        rankings: list[Any] = [band.ranking for band in bands]
        frame = frame.join(self._send(pairs), on="cell").join(self._queries(rankings, scales), on="query")
        frame = _with_bin(frame).rename({"__bin": "bin"})
        last = self._last_bins(frame, [band.places for band in bands])

        frame = self._around(frame, last)
        table = self._fetch(_opened(frame, nw.col("bin").abs() < 2, "query", "bin", "block"))
        shares = []
        for query, band in enumerate(bands):
            part = table.filter(pl.col("query") == query)
            near, above = part.drop_nulls("benefit"), part.filter(pl.col("bin") > 1)
            sure = np.bincount(above["block"], above["size"], self.blocks) + band.inside @ grid.people
            among = Shares.of(band.ranking, _people(near), self.places - sure.sum(), self.blocks)
            shares.append(among.plus(sure, float(above["gain"].sum() + grid.gain[band.inside].sum())))
        return shares

    def values(self, functions: Sequence[Any]) -> list[float]:
        """NaN at an alpha too large for the engine's sums."""
        frame = self._scored(functions)
        last = self._last_bins(frame, [self.places] * len(functions))
        frame = self._around(frame, last)
        opened = (nw.col("bin").abs() < 2) & (nw.col("crowded") == 0)
        table = self._fetch(_opened(frame, opened, "query", "bin", sums=self._sums()))
        values = []
        for query, function in enumerate(functions):
            people = self._standing_for(function, part := table.filter(pl.col("query") == query))
            if people is None or last["crowded"][query]:
                values.append(math.nan)
                continue
            chance, near = (part["bin"] > 1).to_numpy().astype(float), (part["bin"].abs() < 2).to_numpy()
            chance[near] = function.choose(people[near], self.places - people.sum(chance), fill=True)
            values.append(function.value(people, chance))
        return values

    def condensed(
        self, function: AlphaFair, keys: Sequence[str], splits: Callable[[People, pl.DataFrame], Bools | Ints]
    ) -> tuple[People, pl.DataFrame]:
        """Few rows that have everyone's welfare under any selection that parts only the rows `splits` marks."""
        frame = self._scored([function])

        def summary(opened: Ints) -> tuple[People, pl.DataFrame]:
            is_open = nw.col("bin").is_in([*opened.tolist(), 9 * _BINS])
            table = self._fetch(_opened(frame, is_open, "bin", *keys, sums=self._sums()))
            if (people := self._standing_for(function, table)) is None:
                raise self._refusal(f"the welfare at {function} overflows")
            if (np.diff(table["bin"].to_numpy()[function.order(people)]) > 1).any():
                raise self._refusal("the benefits are lost in the rounding of the baselines")
            return people, table

        people, table = summary(np.zeros(0, int))
        split = table["bin"].to_numpy()[splits(people, table)]
        return summary(np.unique(np.add.outer(split, [-1, 0, 1])))

    def binned(self, frame: Frame, function: AlphaFair) -> Frame:
        """The user's own table with `__bin`, as `condensed` has it."""
        query = self._queries([function], [self._axis(function)]).drop("query")
        return _with_bin(frame.join(query, how="cross"), "__benefit", "__baseline")

    @cached_property
    def _binned(self) -> tuple[Grid, Frame, Ints]:
        count = min(cells_for(self.everyone.sum(), self.blocks), MOST_ROWS // (2 * self.blocks))
        across, down = axes(self.sample.benefit, self.sample.baseline, count)
        cell = (
            down.position(nw.col("baseline")).floor() * across.bins
            + across.position(nw.col("benefit")).floor()
        )
        frame = self.frame.with_columns(cell=cell.cast(nw.Int64), gain=nw.col("size") * nw.col("benefit"))
        ends = {
            f"{name}_{end}": getattr(nw.col(name), end)() for name in _UTILITIES for end in ("min", "max")
        }
        table = self._fetch(frame.group_by("cell", "block").agg(_total("size"), _total("gain"), **ends))
        cells = table.group_by("cell").agg(pl.col("^.*_min$").min(), pl.col("^.*_max$").max(), pl.sum("gain"))
        cells = cells.sort("cell")
        people = np.zeros((len(cells), self.blocks))
        people[np.searchsorted(cells["cell"], table["cell"]), table["block"]] = table["size"]
        benefit, baseline = (cells.select(f"{name}_min", f"{name}_max").to_numpy().T for name in _UTILITIES)
        return Grid(benefit, baseline, people, cells["gain"].to_numpy()), frame, cells["cell"].to_numpy()

    def _axis(self, function: Any, ends: tuple[float, float] = (-math.inf, math.inf)) -> Axis:
        """Bins between the scores `ends`, or else over the sample's. None is as narrow as the score's error."""
        if math.isfinite(sum(ends)) and self.side:
            axis = Axis(self.side * sum(ends) / 2, abs(ends[1] - ends[0]) / 2, _BINS)
        else:
            scores = function.log_differential(self.sample.benefit, self.sample.baseline)
            axis = Axis.fit(np.r_[scores[np.isfinite(scores)], 0.0], _BINS)
        return axis._replace(spread=max(axis.spread, 1e-6 + 1e-11 * abs(axis.centre)))

    def _queries(self, functions: Sequence[AlphaFair], scales: Sequence[Axis]) -> Frame:
        columns = {
            "query": range(len(functions)),
            "__alpha": [min(function.parameter, 1e300) for function in functions],
            "__centre": [axis.centre for axis in scales],
            "__spread": [axis.spread for axis in scales],
        }
        return self._send(pl.DataFrame(columns))

    def _scored(self, functions: Sequence[AlphaFair]) -> Frame:
        frame = self.frame.join(self._queries(functions, list(map(self._axis, functions))), how="cross")
        return _with_bin(frame).rename({"__bin": "bin"})

    def _around(self, frame: Frame, last: pl.DataFrame) -> Frame:
        """Count `bin` from each query's last, and merge the bins that are not next to it."""
        offset = (nw.col("bin") - nw.col("last")).clip(-2, 2)
        return frame.join(self._send(last), on="query").with_columns(bin=offset)

    def _last_bins(self, frame: Frame, places: Sequence[float]) -> pl.DataFrame:
        """For each query, the bin in which the places run out, and whether too many rows lie around it."""
        table = self._fetch(frame.group_by("query", "bin").agg(_total("size"), nw.len()))
        found = []
        for query, left in enumerate(places):
            part = table.filter(pl.col("query") == query)
            last = int(last_score(part["bin"].to_numpy(), part["size"].to_numpy(), left)) if len(part) else 0
            rows = part.filter((pl.col("bin") - last).abs() < 2)["len"].sum()
            found.append((query, last, int(rows > MOST_ROWS / 2)))
        return pl.DataFrame(found, ["query", "last", "crowded"], orient="row")

    @cached_property
    def _unit(self) -> float:
        """Utilities are raised to powers in this unit, which keeps them within range."""
        return abs(float(np.median(self.sample.baseline))) or 1.0

    def _sums(self) -> dict[str, nw.Expr]:
        """U of the baseline and of the outcome, up to a constant factor."""
        power = 1 - nw.col("__alpha")

        def utility(u: nw.Expr) -> nw.Expr:
            log = nw.when(u > 0).then(u / self._unit).log()
            curved = nw.when(power.abs() < _FLAT).then(log).otherwise((power * log).clip(-700, 700).exp())
            return nw.when(power == 1).then(u).otherwise(curved)

        return {
            "rejected": utility(nw.col("baseline")),
            "chosen": utility(nw.col("baseline") + nw.col("benefit")),
        }

    def _standing_for(self, function: AlphaFair, table: pl.DataFrame) -> People | None:
        """A closed bin becomes one kind of person, with the bin's equivalent utilities."""
        power = 1 - function.parameter
        means = table.select("rejected", "chosen").to_numpy().T / table["size"].to_numpy()
        if power == -math.inf:
            means = table.select("rejected_least", "chosen_least").to_numpy().T
        elif abs(power) < _FLAT:
            means = np.exp(means) * self._unit
        elif power != 1:
            if not (np.abs(np.log(means)) < 660).all():
                return None
            means = means ** (1 / power) * self._unit
        exact, is_open = _people(table), table["benefit"].is_not_null().to_numpy()
        benefit = (table["gain"] / table["size"]).to_numpy() if power == 1 else means[1] - means[0]
        # A benefit that is lost in the rounding of these means still has its sign.
        faint = (np.abs(benefit) < 1e-13 * np.abs(means[0])) & (power != 1)
        benefit = np.where(faint, 1e-13 * np.abs(means[0]) * np.sign(table["gain"].to_numpy()), benefit)
        return replace(
            exact,
            benefit=np.where(is_open, exact.benefit, benefit),
            baseline=np.where(is_open, exact.baseline, means[0]),
        )

    def _send(self, table: pl.DataFrame) -> Frame:
        return engines.small_table(self.frame, table)

    def _fetch(self, query: Frame) -> pl.DataFrame:
        table = self.dataset.columns.collect(engines.limit(query, MOST_ROWS + 1))
        if len(table) > MOST_ROWS:
            raise self._refusal(f"over {MOST_ROWS:,} rows would have to leave it")
        return table.sort(pl.all())

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"This cannot run in {self.dataset.source.origin.name}: {cause}. Use fewer groups or alphas, or a "
            "smaller alpha; round the utilities; or bring the table into memory yourself."
        )


def _total(name: str) -> nw.Expr:
    return nw.col(name).sum()


def _sign(benefit: str = "benefit") -> nw.Expr:
    return (nw.col(benefit) > 0).cast(nw.Int32) - (nw.col(benefit) < 0).cast(nw.Int32)


def _with_bin(frame: Frame, benefit: str = "benefit", baseline: str = "baseline") -> Frame:
    """Add `__bin`, which rises with the differential, from the columns `__alpha`, `__centre` and `__spread`.

    This is `AlphaFair.magnitude` to nine digits, without log1p and expm1. Each step is a column: as one
    expression, Spark takes minutes to plan it and generates a method too long for Java to compile.
    """

    def step(name: str, value: nw.Expr) -> nw.Expr:
        nonlocal frame
        frame = frame.with_columns(value.alias(f"__step_{name}"))
        return nw.col(f"__step_{name}")

    a, alpha = nw.col(benefit), nw.col("__alpha")
    size = step("size", nw.when(a != 0).then(a.abs()))
    low = step("low", nw.col(baseline) + a.clip(upper_bound=0))
    positive = step("positive", nw.when(low > 0).then(low))
    ratio = step("ratio", size / positive)
    span = step("span", nw.when(ratio < 1e-5).then(ratio * (1 - 0.5 * ratio)).otherwise((1 + ratio).log()))
    decay = step("decay", (alpha - 1).abs().clip(upper_bound=1e15) * span)
    lost = step("lost", 1 - (0 - decay).exp())
    share = step("share", nw.when(decay < 1e-5).then(1 - 0.5 * decay).otherwise(lost / decay))
    gain = step("gain", nw.when(alpha == 0).then(size).otherwise(span * share))
    start = (
        nw.when(alpha == 0).then(0.0).otherwise(positive.log() + nw.when(alpha < 1).then(span).otherwise(0))
    )
    score = nw.when(alpha > 1e299).then(0 - low).otherwise((1 - alpha) * start + gain.log())
    offset = step("offset", score - nw.col("__centre"))
    position = step("position", Axis(0.0, nw.col("__spread"), _BINS).position(offset))  # type: ignore[arg-type]
    return frame.with_columns(__bin=(_sign(benefit) * (position.floor() + 2)).fill_null(0).cast(nw.Int64))


def _opened(frame: Frame, is_open: nw.Expr, *keys: str, sums: dict[str, nw.Expr] | None = None) -> Frame:
    """Totals by the keys. Where `is_open`, by kind of person too; elsewhere the utilities are missing."""
    size, benefit, baseline = nw.col("size"), nw.col("benefit"), nw.col("baseline")
    totals = {"gain": size * benefit} | {name: size * value for name, value in (sums or {}).items()}
    least = {"rejected_least": baseline, "chosen_least": baseline + benefit} if sums else {}
    # People with no benefit all tie, so their baselines need not come back.
    is_open = is_open & (benefit != 0) if sums else is_open
    own = nw.when(is_open).then(nw.when(benefit != 0).then(baseline).otherwise(1.0))
    frame = frame.with_columns(**totals, **least, benefit=nw.when(is_open).then(benefit), baseline=own)
    aggregates = [*map(_total, ["size", *totals]), *(nw.col(name).min() for name in least)]
    return frame.group_by(*keys, *_UTILITIES).agg(aggregates)


def _people(table: pl.DataFrame) -> People:
    block = table["block"].to_numpy() if "block" in table else None
    return People(table["benefit"].to_numpy(), table["baseline"].to_numpy(), table["size"].to_numpy(), block)
