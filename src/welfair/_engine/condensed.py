"""Everyone at one alpha, as few enough rows to fetch: totals by bin, and finer ones near each cut-off."""

import math
from collections.abc import Callable, Iterable, Sequence

import narwhals as nw
import numpy as np
import polars as pl

from welfair._arrays import Bools
from welfair._data import engines
from welfair._data.source import Frame
from welfair._engine import score
from welfair._engine.people import RemotePeople
from welfair._welfare.additive import AlphaFair
from welfair._welfare.people import People

Splits = Iterable[tuple[int, Bools]]  # the row at each cut-off, and the blocks that it is a cut-off among
_BINS = 1024  # at first, for each sign of the benefit
_PARTS = 256  # into which a bin is divided at a time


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
        least = score.error(axis.centre) / 2
        spread = max(axis.spread, _BINS * least)
        self._axis = axis._replace(spread=spread, bins=_power_of_two(min(spread / least, 2**30)))
        width = self._axis.bins // _power_of_two(min(max(remote.most_rows / 8 / remote.blocks, 4), _BINS))
        self._widths = [str(width)]  # of a person's bin after each pass, in SQL

        while True:
            self._fetch(None)
            near = self._near(splits(self.people, self.table))
            names = (near["bin"] * remote.blocks + near["block"]).unique().sort()
            among = f"bin * {remote.blocks} + block in ({', '.join(map(str, names)) or 'null'})"
            room = (remote.most_rows - len(self.table)) / 2
            parts = _power_of_two(min(width, _PARTS, room / max(len(near), 1)))
            if near["len"].sum() <= room or parts == 1:
                break
            width //= parts
            self._widths.append(f"case when {among} then {width} else width end")
        self._fetch(among)

    def binned(self, frame: Frame) -> Frame:
        """Add `bin` and `width` to rows that have `benefit`, `baseline` and `block`."""
        given = {
            "alpha": score.finite(self._function),
            "centre": self._axis.centre,
            "spread": self._axis.spread,
        }
        frame = frame.with_columns(**{name: nw.lit(value, nw.Float64()) for name, value in given.items()})
        frame = score.with_position(frame.with_columns(power=1 - nw.col("alpha")), self._axis.bins)
        for width in self._widths:
            frame = engines.with_sql(frame, width=f"cast({width} as bigint)", bin="position & (0 - width)")
        return frame

    def _fetch(self, opened: str | None) -> None:
        remote, function = self._remote, self._function
        self.table = remote.totals(
            self.binned(remote.frame), opened, "bin", "width", *self._keys, welfare=True
        )
        if (people := remote.standing_for(function, self.table)) is None:
            raise remote.refusal(f"the welfare at {function} overflows")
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


def _power_of_two(most: float) -> int:
    return 1 << int(math.log2(max(most, 1)))
