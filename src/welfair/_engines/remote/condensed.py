"""Everyone at one alpha, as few enough rows to fetch: totals by bin, and finer ones near each cut-off.

This is a radix selection. Each pass totals the people by bin of their score, and finds the bins that hold a cut-off.
Those are divided further until their rows are few enough, and a last pass opens them. A bin that stays closed becomes
one row with the same welfare. Where scores can be told no further apart, the baseline supplies the remaining digits.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.arrays import Floats
from welfair._engines.remote import dialect, score
from welfair._engines.remote.people import RemotePeople
from welfair._table.source import Frame
from welfair._welfare.alpha.grid import Axis
from welfair._welfare.assessment.loss import Split
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.people import People
from welfair._welfare.ranking import Ranking
from welfair._welfare.solvers.cutoff import Cut

Splits = Iterable[Split]
_BINS = 1024  # at first, for each sign of the benefit
_FINEST = 1 << 30  # bins, once they are divided as far as scores allow
_TIES = 1 << 14  # parts of the narrowest bin of scores, which order tied people by their baseline
_PARTS = 256  # into which a bin is divided at a time
# Here, a benefit that is flat or in proportion to the baseline ties people of every baseline.
TIE_ALPHAS = (0, 1)
_TIED = 4e-14  # a difference of scores that is surely within `cutoff.rounding`
_ONE_SCORE = pl.col("score_most") - pl.col("score_least") <= _TIED


class Condensed:
    """`people` have everyone's welfare under any selection that parts them only where `splits` says.

    They are the rows of `table`, which also has the `keys`. A bin there is named by its first position.
    """

    def __init__(
        self,
        remote: RemotePeople,
        function: AlphaFair,
        keys: Sequence[str],
        splits: Callable[[People, pl.DataFrame], Splits],
    ) -> None:
        self._remote, self._function, self._keys = remote, function, keys
        axis = score.axis(function.log_differential(remote.benefit, remote.baseline))
        spread = max(axis.spread, _FINEST * score.error(axis.centre) / 2)
        # Off centre, since the commonest score must not fall on the edge of a bin.
        self._axis = Axis(axis.centre + spread / 7, spread, _FINEST)
        first_bins = _power_of_two(min(max(remote.most_rows / 8 / remote.blocks, 4), _BINS))
        width = _TIES * _FINEST // first_bins
        self._widths = [str(width)]  # of a person's bin after each pass, in SQL

        while True:
            self._fetch(None)
            near = self._near(splits(self.people, self.table))
            room = (remote.most_rows - len(self.table)) / 2
            if width > _TIES:
                crowded, divisible = near, width // _TIES
            else:  # scores can be told no further apart, but those who tie go by their baselines
                crowded, divisible = near.filter(pl.col("bin").is_in(self._tied(near))), width
            parts = _power_of_two(min(divisible, _PARTS, room / len(crowded))) if len(crowded) else 1
            if near["len"].sum() <= room or parts == 1:
                break
            width //= parts
            self._widths.append(f"case when {self._among(crowded)} then {width} else width end")
        self._fetch(self._among(near))

    @classmethod
    def at_cutoff(
        cls, remote: RemotePeople, function: AlphaFair, places: float, *, fill: bool = True
    ) -> tuple["Condensed", Cut]:
        """For the best selection alone, which is returned too."""

        def splits(people: People, _: pl.DataFrame) -> Splits:
            ranking = Ranking.of(function, people)
            taken = people.sum(function.choose(people, places, fill=fill))
            return [Split(ranking.rows[ranking.last(taken)], np.ones(remote.blocks, bool))]

        few = cls(remote, function, ["block"], splits)
        return few, function.cut(few.people, places, fill=fill)

    @property
    def mean_benefit(self) -> Floats:
        return (self.table["gain"] / self.table["size"]).to_numpy()

    def binned(self, frame: Frame) -> Frame:
        """Add `bin` and `width` to rows that have `benefit`, `baseline` and `block`."""
        given = {
            "alpha": score.finite(self._function),
            "centre": self._axis.centre,
            "spread": self._axis.spread,
        }
        frame = frame.with_columns(**{name: nw.lit(value, nw.Float64()) for name, value in given.items()})
        frame = score.with_position(frame.with_columns(power=1 - nw.col("alpha")), self._axis.bins)
        frame = frame.with_columns(place=Axis.fit(self._remote.baseline, _TIES).position(nw.col("low")))
        turn = f"case when benefit > 0 then {_TIES - 1} - floor(place) when benefit < 0 then floor(place) else 0 end"
        frame = dialect.with_sql(frame, position=f"position * {_TIES} + cast({turn} as bigint)")
        for width in self._widths:
            frame = dialect.with_sql(frame, width=f"cast({width} as bigint)", bin="position & (0 - width)")
        return frame

    def _fetch(self, opened: str | None) -> None:
        remote, function = self._remote, self._function
        self.table = remote.totals(
            self.binned(remote.frame), opened, "bin", "width", *self._keys, welfare=True
        )
        people = remote.standing_for(function, self.table)
        if people is None:
            raise remote.refusal(f"the welfare at {function} overflows")
        if function.parameter in TIE_ALPHAS:  # the rounding of a closed bin's sums must not break its tie
            signed = np.copysign(np.exp(self.table["score_least"].to_numpy()), people.benefit)
            exact = people.baseline * np.expm1(signed) if function.parameter else signed
            one_score = self.table.select(_ONE_SCORE & pl.col("benefit").is_null() & (pl.col("bin") != 0))
            people = replace(people, benefit=np.where(one_score.to_series(), exact, people.benefit))
        bins, widths = self.table.select("bin", "width").to_numpy()[function.order(people)].T
        if (np.diff(bins) >= 2 * np.maximum(widths[1:], widths[:-1])).any():
            raise remote.refusal("the benefits are lost in the rounding of the baselines")
        self.people = people

    def _near(self, splits: Splits) -> pl.DataFrame:
        """The rows in a cut-off's bin, and in the two beside it, since the engine's score is approximate."""
        bins, widths, blocks = (self.table[name].to_numpy() for name in ("bin", "width", "block"))
        near = np.zeros(len(bins), bool)
        for row, among in splits:
            near |= among[blocks] & (bins + widths >= bins[row]) & (bins <= bins[row] + widths[row])
        return self.table.filter(near & (bins != 0))

    def _tied(self, near: pl.DataFrame) -> list[int]:
        """Those of these bins whose people have one score, which nobody in another bin of scores is close to."""
        if self._function.parameter not in TIE_ALPHAS:
            return []
        scores = (
            near.group_by(of=pl.col("bin") // _TIES)
            .agg("bin", pl.min("score_least"), pl.max("score_most"))
            .sort("of")
        )
        apart = pl.all_horizontal(
            pl.col("score_least").diff(n).abs().fill_null(1) > 10 * _TIED for n in (1, -1)
        )
        return [name for names in scores.filter(_ONE_SCORE & apart)["bin"].to_list() for name in names]

    def _among(self, rows: pl.DataFrame) -> str:
        names = (rows["bin"] * self._remote.blocks + rows["block"]).unique().sort()
        return f"bin * {self._remote.blocks} + block in ({', '.join(map(str, names)) or 'null'})"


def _power_of_two(most: float) -> int:
    return 1 << int(math.log2(max(most, 1)))
