"""Selections at many alphas. Two passes serve a whole batch, and score only people near each cut-off."""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.arrays import Floats, Ints
from welfair._engines.remote import dialect as engines
from welfair._engines.remote import score
from welfair._engines.remote.condensed import TIE_ALPHAS, Condensed
from welfair._engines.remote.people import RemotePeople, kinds
from welfair._table.source import Frame
from welfair._welfare.alpha.grid import LEAST, Band, Grid, axes, cells_for
from welfair._welfare.alpha.moments import TERMS, Moments, pooled
from welfair._welfare.alpha.selector import Crowd, Shares
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.solvers.cutoff import Cut, last_score

Found = TypeVar("Found")
_UTILITIES = ("benefit", "baseline")
_IN_A_BIN = 300  # people, where the room for the bins allows


class RemoteCrowd(Crowd):
    batch = 64

    def __init__(self, remote: RemotePeople, places: float) -> None:
        self.remote, self.places = remote, places
        self._alone = cache(partial(Condensed.at_cutoff, remote, places=places))  # serves rates and welfare

    @cached_property
    def signs(self) -> Floats:  # type: ignore[override]
        frame = engines.with_sql(self.remote.frame, side="cast(sign(benefit) as int)")
        table = self.remote.fetch(frame.group_by("side", "block").agg(nw.col("size").sum()))
        signs = np.zeros((3, self.remote.blocks))
        signs[table["side"] + 1, table["block"]] = table["size"]
        return signs

    def shares(self, functions: Sequence[Any]) -> list[Shares]:
        def alone(function: AlphaFair, few: Condensed, cut: Cut) -> Shares:
            shares = Shares.of(few.people, cut, self.remote.blocks)
            return shares._replace(benefit=few.people.sum(cut.chance * few.gain))

        return self._each(functions, self._shares, alone)

    def values(self, functions: Sequence[Any]) -> list[float]:
        """NaN at an alpha too large for the engine's sums."""
        return self._each(
            functions, self._values, lambda function, few, cut: function.value(few.people, cut.chance)
        )

    def _each(
        self,
        functions: Sequence[AlphaFair],
        together: Callable[[Sequence[AlphaFair]], list[Found]],
        alone: Callable[[AlphaFair, Condensed, Cut], Found],
    ) -> list[Found]:
        """An alpha at which too many people tie for their rows to come back takes passes of its own."""
        found = {
            function: alone(function, *self._alone(function))
            for function in set(functions)
            if function.parameter in TIE_ALPHAS and self._tied(function) > self.remote.most_rows / 4
        }
        if rest := [function for function in functions if function not in found]:
            found |= zip(rest, together(rest))
        return [found[function] for function in functions]

    def _tied(self, function: AlphaFair) -> float:
        """About how many rows have the commonest score, by the sample."""
        scores = function.log_differential(self.remote.benefit, self.remote.baseline)
        counts = np.unique(scores[np.isfinite(scores)].round(10), return_counts=True)[1]
        return float(counts.max(initial=1) - 1) / len(scores) * self.remote.rows

    def _shares(self, functions: Sequence[AlphaFair]) -> list[Shares]:
        grid, blocks = self._cells[0], self.remote.blocks
        bands = [grid.band(function, self.places, self.side) for function in functions]
        frame = self._around_cutoffs(bands, [band.cells for band in bands])
        table = self.remote.totals(frame, "abs(bin) < 2", "query", "bin", "block", welfare=False)
        shares = []
        for query, band in enumerate(bands):
            part, (sure, benefit) = table.filter(pl.col("query") == query), grid.totals(band)
            near, above = kinds(part.filter(pl.col("bin").abs() < 2)), part.filter(pl.col("bin") == 2)
            more = np.bincount(above["block"], above["size"], blocks)
            among = Shares.of(near, band.ranking.cut(near, band.places - more.sum()), blocks)
            shares.append(among.plus(sure + more, benefit + float(above["gain"].sum())))
        return shares

    def _values(self, functions: Sequence[AlphaFair]) -> list[float]:
        bands = [self._cells[0].band(function, self.places, self.side) for function in functions]
        standing, wide = zip(*map(self._moments.condensed, functions, bands))
        frame = self._around_cutoffs(
            bands,
            [np.r_[band.cells, cells] for band, cells in zip(bands, wide)],
            power=[1 - score.finite(function) for function in functions],
        )
        table = self.remote.totals(frame, "abs(bin) < 2", "query", "bin", welfare=True)

        def value(query: int) -> float:
            function, band, part = functions[query], bands[query], table.filter(pl.col("query") == query)
            if (people := self.remote.standing_for(function, part)) is None:
                return math.nan
            bins = part["bin"].to_numpy()
            chance, near = (bins > 1).astype(float), np.abs(bins) < 2
            chance[near] = band.ranking.cut(people[near], band.places - people.sum(bins == 2)).chance
            return pooled(function, (standing[query], 0.0), (people, chance))

        return list(map(value, range(len(functions))))

    def _around_cutoffs(self, bands: Sequence[Band], cells: Sequence[Ints], **more: Sequence[float]) -> Frame:
        """The people of each band's `cells`, with its number as `query`, and `bin` counted from its last place.

        The band's further bins are merged at 2 and -2. Cells outside it are at 3 if selected, or else at -3.
        """
        remote, (grid, frame, names) = self.remote, self._cells
        rows = max(grid.sizes[band.cells].sum() for band in bands) / grid.sizes.sum() * remote.rows
        bins = int(min(max(rows / _IN_A_BIN, 256), remote.most_rows / 2 / len(bands) - 1))
        centre, spread = zip(*(self._scale(band, bins) for band in bands))
        alphas = [score.finite(band.ranking) for band in bands]  # type: ignore[arg-type]
        queries = pl.DataFrame({"alpha": alphas, "centre": centre, "spread": spread, **more})

        def pairs(query: int) -> pl.DataFrame:
            band, own = bands[query], cells[query]
            outside = np.where(band.inside[own], 3, -3) * ~np.isin(own, band.cells)
            return pl.DataFrame({"cell": names[own], "query": np.full(len(own), query), "outside": outside})

        def scored(pairs: pl.DataFrame) -> Frame:
            asked = pairs.hstack(queries[pairs["query"]])
            return score.with_position(remote.joined(frame, asked), bins)

        every = pl.concat(map(pairs, range(len(bands))))
        counted = scored(every.filter(outside=0)).group_by("query", "position").agg(nw.col("size").sum())
        parts = remote.fetch(counted).partition_by("query")
        last = [
            int(last_score(part["position"].to_numpy(), part["size"].to_numpy(), band.places))
            for part, band in zip(parts, bands, strict=True)
        ]
        queries = queries.with_columns(last_position=pl.Series(last))
        offset = "greatest(least(position - last_position, 2), -2)"
        return engines.with_sql(scored(every), bin=f"case when outside = 0 then {offset} else outside end")

    def _scale(self, band: Band, bins: int) -> tuple[float, float]:
        """The centre and spread of bins over the band's scores, or the sample's where those are far closer."""
        remote, side = self.remote, self.side or 1
        scores = band.ranking.score(remote.benefit, remote.baseline, side)
        share = 1 - self.places / self.everyone.sum() + np.array([-0.02, 0.02])
        low, high = np.quantile(scores, share.clip(0, 1), method="nearest").tolist()
        if not 0 < high - low < (band.high - band.low) / 8:
            low, high = band.low, band.high
        if math.isfinite(low + high) and self.side:
            centre, spread = side * (low + high) / 2, (high - low) / 2
        else:
            centre, spread, *_ = score.axis(band.ranking.log_differential(remote.benefit, remote.baseline))
        return centre, max(spread, bins * score.error(centre) / 2)

    @cached_property
    def _cells(self) -> tuple[Grid, Frame, Ints]:
        """The grid, the people with their `cell`, and the name that each of the grid's cells has there."""
        remote = self.remote
        count = min(
            2 * cells_for(remote.rows, remote.blocks),
            remote.most_rows // (2 * int(np.count_nonzero(self.everyone))),
        )
        across, down = axes(remote.benefit, remote.baseline, count)
        frame = remote.frame.with_columns(
            down=down.position(nw.col("baseline")), across=across.position(nw.col("benefit"))
        )
        frame = engines.with_sql(frame, cell=f"cast(floor(down) * {across.bins} + floor(across) as bigint)")
        ends = {
            f"{name}_{end}": getattr(nw.col(name), end)() for name in _UTILITIES for end in ("min", "max")
        }
        grouped = engines.with_sql(frame, gain="size * benefit").group_by("cell", "block")
        table = remote.fetch(grouped.agg(nw.col("size", "gain").sum(), **ends))
        cells = table.group_by("cell").agg(pl.col("^.*_min$").min(), pl.col("^.*_max$").max(), pl.sum("gain"))
        cells = cells.sort("cell")
        people = np.zeros((len(cells), remote.blocks))
        people[np.searchsorted(cells["cell"], table["cell"]), table["block"]] = table["size"]
        benefit, baseline = (cells.select(f"{name}_min", f"{name}_max").to_numpy().T for name in _UTILITIES)
        return Grid(benefit, baseline, people, cells["gain"].to_numpy()), frame, cells["cell"].to_numpy()

    @cached_property
    def _moments(self) -> Moments:
        grid, frame, names = self._cells

        def power_sums(centres: Floats) -> Floats:
            people = self.remote.joined(
                frame, pl.DataFrame({"cell": names, "x": centres[0], "y": centres[1]})
            )
            steps = {
                "x": f"ln(greatest(baseline, {LEAST})) - x",
                "y": f"ln(greatest(baseline + benefit, {LEAST})) - y",
            }
            powers = {f"{x}{n}": "size" + f" * {x}" * n for x in steps for n in range(1, TERMS + 1)}
            grouped = engines.with_sql(people, **steps, **powers).group_by("cell")
            table = self.remote.fetch(grouped.agg(nw.col(*powers).sum()))
            return table.select(*powers).to_numpy().T.reshape(2, TERMS, -1)

        return Moments(grid, power_sums)
