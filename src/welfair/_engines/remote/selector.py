"""Selections at many alphas. Two passes serve a whole batch, and score only the people near each cut-off.

1. Once, the engine totals its people by box of a `Grid`. At each alpha that gives a band of boxes, as in memory.
2. One pass counts each band's people by a fine bin of their score, which shows the bin of the last place.
3. A second pass sends back the rows of that bin and of its two neighbours, and only totals for the rest.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypeVar

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.arrays import Floats, Ints
from welfair._base.tolerances import TINY
from welfair._engines.remote import dialect, score
from welfair._engines.remote.condensed import TIE_ALPHAS, Condensed
from welfair._engines.remote.people import RemotePeople, opened_people
from welfair._table.source import Frame
from welfair._welfare.alpha.grid import Band, Grid, axes, boxes_for
from welfair._welfare.alpha.moments import TERMS, Moments, pooled
from welfair._welfare.alpha.selector import Pool, Selector, Totals
from welfair._welfare.functions.additive import SCAN, AlphaFair
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import BySign
from welfair._welfare.solvers.cutoff import Cut, last_score

Found = TypeVar("Found")
_UTILITIES = ("benefit", "baseline")
_IN_A_BIN = 300  # people, where the room for the bins allows
_FEWEST_BINS = 256
# A bin is counted from that of the last place. Further ones in the band are merged at plus or minus _BEYOND, and
# boxes outside the band are at plus or minus _OUTSIDE.
_BEYOND, _OUTSIDE = 2, 3
_OPENED = f"abs(bin) < {_BEYOND}"


class _Boxed(NamedTuple):
    grid: Grid
    frame: Frame  # the people, with their `box`
    names: Ints  # that each of the grid's boxes has there


class RemoteSelector(Selector):
    batch = 64

    def __init__(self, remote: RemotePeople, places: float) -> None:
        self._remote, self._places = remote, places
        self._alone = cache(partial(Condensed.at_cutoff, remote, places=places))  # serves totals and welfare

    @cached_property
    def pool(self) -> Pool:
        frame = dialect.with_sql(self._remote.frame, side="cast(sign(benefit) as int)")
        table = self._remote.fetch(frame.group_by("side", "block").agg(nw.col("size").sum()))

        def with_sign(side: int) -> Floats:
            rows = table.filter(side=side)
            return np.bincount(rows["block"], rows["size"], self._remote.blocks).astype(float)

        return Pool(self._places, BySign(harmed=with_sign(-1), indifferent=with_sign(0), helped=with_sign(1)))

    def scan(self, family: Welfare) -> Floats:
        return SCAN

    def totals(self, functions: Sequence[Any]) -> list[Totals]:
        def alone(function: AlphaFair, few: Condensed, cut: Cut) -> Totals:
            totals = Totals.of(few.people, cut, self._remote.blocks)
            return totals._replace(benefit=few.people.sum(cut.chance * few.mean_benefit))

        return self._each(functions, self._totals_together, alone)

    def welfare(self, functions: Sequence[Any]) -> list[float]:
        """NaN at an alpha too large for the engine's sums."""

        def alone(function: AlphaFair, few: Condensed, cut: Cut) -> float:
            return function.value(few.people, cut.chance)

        return self._each(functions, self._welfare_together, alone)

    def _each(
        self,
        functions: Sequence[AlphaFair],
        together: Callable[[Sequence[AlphaFair]], list[Found]],
        alone: Callable[[AlphaFair, Condensed, Cut], Found],
    ) -> list[Found]:
        """An alpha at which too many people tie for their rows to come back takes passes of its own."""
        found = {
            function: alone(function, *self._alone(function))
            for function in functions
            if self._is_tied(function)
        }
        rest = [function for function in functions if function not in found]
        if rest:
            found.update(zip(rest, together(rest)))
        return [found[function] for function in functions]

    def _is_tied(self, function: AlphaFair) -> bool:
        """Whether the sample suggests that a quarter of the rows that may come back have one score."""
        if function.parameter not in TIE_ALPHAS:
            return False
        scores = function.log_differential(self._remote.benefit, self._remote.baseline)
        _, counts = np.unique(scores[np.isfinite(scores)].round(10), return_counts=True)
        share = float(counts.max(initial=1) - 1) / len(scores)
        return share * self._remote.rows > self._remote.most_rows / 4

    def _bands(self, functions: Sequence[AlphaFair]) -> list[Band]:
        return [self._boxed.grid.band(function, self._places, self.pool.side) for function in functions]

    def _totals_together(self, functions: Sequence[AlphaFair]) -> list[Totals]:
        bands, blocks = self._bands(functions), self._remote.blocks
        frame = self._binned(bands, [band.boxes for band in bands])
        table = self._remote.totals(frame, _OPENED, "query", "bin", "block", welfare=False)

        def totals(query: int, band: Band) -> Totals:
            part = table.filter(query=query)
            near, above = opened_people(part.filter(pl.col("bin").abs() < _BEYOND)), part.filter(bin=_BEYOND)
            in_boxes, benefit = self._boxed.grid.totals(band)
            in_bins = np.bincount(above["block"], above["size"], blocks)
            cut = band.ranking.cut(near, band.places - in_bins.sum())
            return Totals.of(near, cut, blocks).plus(in_boxes + in_bins, benefit + float(above["gain"].sum()))

        return [totals(query, band) for query, band in enumerate(bands)]

    def _welfare_together(self, functions: Sequence[AlphaFair]) -> list[float]:
        bands = self._bands(functions)
        standing, wide = zip(*map(self._moments.condensed, functions, bands))
        boxes = [np.r_[band.boxes, more] for band, more in zip(bands, wide)]
        frame = self._binned(bands, boxes, power=[1 - score.finite(function) for function in functions])
        table = self._remote.totals(frame, _OPENED, "query", "bin", welfare=True)

        def welfare(query: int) -> float:
            function, band, part = functions[query], bands[query], table.filter(query=query)
            people = self._remote.standing_for(function, part)
            if people is None:
                return math.nan
            bins = part["bin"].to_numpy()
            chance, near = (bins >= _BEYOND).astype(float), np.abs(bins) < _BEYOND
            chance[near] = band.ranking.cut(people[near], band.places - people.count(bins == _BEYOND)).chance
            return pooled(function, (standing[query], 0.0), (people, chance))

        return list(map(welfare, range(len(functions))))

    def _binned(self, bands: Sequence[Band], boxes: Sequence[Ints], **more: Sequence[float]) -> Frame:
        """The people of each band's `boxes`, with the band's number as `query`, their `bin`, and `more` by band."""
        remote, (grid, frame, names) = self._remote, self._boxed
        rows = max(grid.sizes[band.boxes].sum() for band in bands) / grid.sizes.sum() * remote.rows
        bins = int(min(max(rows / _IN_A_BIN, _FEWEST_BINS), remote.most_rows / 2 / len(bands) - 1))
        centre, spread = zip(*(self._scale(band, bins) for band in bands))
        alphas = [score.finite(band.ranking) for band in bands]  # type: ignore[arg-type]
        queries = pl.DataFrame({"alpha": alphas, "centre": centre, "spread": spread, **more})

        def boxes_of(query: int) -> pl.DataFrame:
            band, own = bands[query], boxes[query]
            outside = np.where(band.selected[own], _OUTSIDE, -_OUTSIDE) * ~np.isin(own, band.boxes)
            return pl.DataFrame({"box": names[own], "query": np.full(len(own), query), "outside": outside})

        def scored(asked: pl.DataFrame, queries: pl.DataFrame) -> Frame:
            return score.with_position(remote.joined(frame, asked.hstack(queries[asked["query"]])), bins)

        asked = pl.concat(map(boxes_of, range(len(bands))))
        counted = (
            scored(asked.filter(outside=0), queries).group_by("query", "position").agg(nw.col("size").sum())
        )
        last = [
            int(last_score(part["position"].to_numpy(), part["size"].to_numpy(), band.places))
            for part, band in zip(remote.fetch(counted).partition_by("query"), bands, strict=True)
        ]
        offset = f"greatest(least(position - last_position, {_BEYOND}), -{_BEYOND})"
        return dialect.with_sql(
            scored(asked, queries.with_columns(last_position=pl.Series(last))),
            bin=f"case when outside = 0 then {offset} else outside end",
        )

    def _scale(self, band: Band, bins: int) -> tuple[float, float]:
        """The centre and spread of bins over the band's scores, or the sample's where those are far closer."""
        remote, side = self._remote, self.pool.side
        scores = band.ranking.score(remote.benefit, remote.baseline, side or 1)
        around = 1 - self._places / self.pool.everyone.sum() + np.array([-0.02, 0.02])
        low, high = np.quantile(scores, around.clip(0, 1), method="nearest").tolist()
        if not 0 < high - low < (band.high - band.low) / 8:
            low, high = band.low, band.high
        if math.isfinite(low + high) and side:
            centre, spread = side * (low + high) / 2, (high - low) / 2
        else:
            axis = score.axis(band.ranking.log_differential(remote.benefit, remote.baseline))
            centre, spread = axis.centre, axis.spread
        return centre, max(spread, bins * score.error(centre) / 2)

    @cached_property
    def _boxed(self) -> _Boxed:
        remote = self._remote
        room = remote.most_rows // (2 * int(np.count_nonzero(self.pool.everyone)))
        across, down = axes(
            remote.benefit, remote.baseline, min(2 * boxes_for(remote.rows, remote.blocks), room)
        )
        frame = remote.frame.with_columns(
            down=down.position(nw.col("baseline")), across=across.position(nw.col("benefit"))
        )
        frame = dialect.with_sql(frame, box=f"cast(floor(down) * {across.bins} + floor(across) as bigint)")
        ends = {
            f"{name}_{end}": getattr(nw.col(name), end)() for name in _UTILITIES for end in ("min", "max")
        }
        by_block = dialect.with_sql(frame, gain="size * benefit").group_by("box", "block")
        table = remote.fetch(by_block.agg(nw.col("size", "gain").sum(), **ends))
        boxes = table.group_by("box").agg(pl.col("^.*_min$").min(), pl.col("^.*_max$").max(), pl.sum("gain"))
        boxes = boxes.sort("box")
        people = np.zeros((len(boxes), remote.blocks))
        people[np.searchsorted(boxes["box"], table["box"]), table["block"]] = table["size"]
        benefit, baseline = (boxes.select(f"{name}_min", f"{name}_max").to_numpy().T for name in _UTILITIES)
        return _Boxed(
            Grid(benefit, baseline, people, boxes["gain"].to_numpy()), frame, boxes["box"].to_numpy()
        )

    @cached_property
    def _moments(self) -> Moments:
        grid, frame, names = self._boxed

        def power_sums(centres: Floats) -> Floats:
            people = self._remote.joined(
                frame, pl.DataFrame({"box": names, "x": centres[0], "y": centres[1]})
            )
            distances = {
                "x": f"ln(greatest(baseline, {TINY})) - x",
                "y": f"ln(greatest(baseline + benefit, {TINY})) - y",
            }
            powers = {
                f"{x}{n}": " * ".join(["size", *[x] * n]) for x in distances for n in range(1, TERMS + 1)
            }
            by_box = dialect.with_sql(people, **distances, **powers).group_by("box")
            table = self._remote.fetch(by_box.agg(nw.col(*powers).sum()))
            return table.select(*powers).to_numpy().T.reshape(len(distances), TERMS, -1)

        return Moments(grid, power_sums)
