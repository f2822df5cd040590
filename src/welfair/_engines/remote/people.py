"""The people where the engine holds them, and the bounded tables that go there and come back."""

import math
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.tolerances import SUM_ROUNDING
from welfair._engines.remote import dialect, score
from welfair._table.backend import Backend
from welfair._table.source import Frame, first_rows
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.people import People

MOST_ROWS = 600_000  # that one pass may send back
_SAMPLE = 20_000
_LARGEST_LOG = 660  # of a mean of powers, short of the 700 at which the engine caps each one


class RemotePeople:
    """`frame` has about `rows` of `benefit`, `baseline` and `block`, and perhaps `count`, `weight`, `selected`."""

    def __init__(self, backend: Backend, frame: Frame, rows: int, blocks: int) -> None:
        self.backend, self.rows, self.blocks, self.most_rows = backend, rows, blocks, MOST_ROWS
        drawn = (
            dialect.with_random_key(frame, 0).filter(nw.col("random_key") < _SAMPLE / rows).drop("random_key")
        )
        self.sample = backend.collect(first_rows(drawn, 3 * _SAMPLE))
        self.benefit, self.baseline = self.sample["benefit"].to_numpy(), self.sample["baseline"].to_numpy()
        self._unit = abs(float(np.median(self.baseline))) or 1.0  # which keeps the powers within range
        sizes = [nw.col(name) for name in ("count", "weight") if name in self.sample]
        self.frame = frame.with_columns(size=math.prod(sizes, start=nw.lit(1.0, nw.Float64())))

    def joined(self, frame: Frame, table: pl.DataFrame) -> Frame:
        """With a small table, by its first column."""
        return frame.join(dialect.small_table(frame, table), on=table.columns[0])

    def fetch(self, query: Frame) -> pl.DataFrame:
        table = self.backend.collect_at_most(query, self.most_rows)
        if table is None:
            raise self.refusal(f"over {self.most_rows:,} rows would have to leave it")
        return table.sort(pl.all())

    def totals(self, frame: Frame, opened: str | None, *keys: str, welfare: bool) -> pl.DataFrame:
        """By the keys. Where the SQL `opened` holds, by benefit and baseline too; elsewhere the utilities are missing.

        With `welfare`, the frame has `power` and the table has what `standing_for` needs.
        """
        sums, least, scores = {"gain": "size * benefit"}, {}, {}
        if welfare:
            frame = score.with_utilities(frame, self._unit)
            sums |= {f"{name}_sum": f"size * {name}" for name in ("rejected", "chosen")}
            least = {"rejected_least": "baseline", "chosen_least": "baseline + benefit"}
            scores = {"score_least": nw.col("score").min(), "score_most": nw.col("score").max()}
        # People with no benefit all tie, so their baselines need not come back.
        own = {f"own_{name}": f"case when opened then {name} end" for name in ("benefit", "baseline")}
        frame = dialect.with_sql(
            frame, opened=f"({opened or 'false'}) and benefit != 0", **own, **sums, **least
        )
        aggregates = [nw.col("size", *sums).sum(), *(nw.col(name).min() for name in least), nw.len()]
        table = self.fetch(frame.group_by(*keys, *own).agg(aggregates, **scores))
        return table.rename({name: name.removeprefix("own_") for name in own})

    def standing_for(self, function: AlphaFair, table: pl.DataFrame) -> People | None:
        """A closed bin becomes one row, with the bin's equivalent utilities. None if they overflow."""
        power = 1 - function.parameter
        means = table.select("rejected_sum", "chosen_sum").to_numpy().T / table["size"].to_numpy()
        if power == -math.inf:
            means = table.select("rejected_least", "chosen_least").to_numpy().T
        elif abs(power) < score.FLAT:
            means = np.exp(np.log1p(power * means) / power if power else means) * self._unit
        elif power != 1:
            if not (np.abs(np.log(means)) < _LARGEST_LOG).all():
                return None
            means = means ** (1 / power) * self._unit
        exact, is_open = opened_people(table), table["benefit"].is_not_null().to_numpy()
        benefit = (table["gain"] / table["size"]).to_numpy() if power == 1 else means[1] - means[0]
        # A benefit that is lost in the rounding of these means still has its sign.
        faint = (np.abs(benefit) < SUM_ROUNDING * np.abs(means[0])) & (power != 1)
        benefit = np.where(
            faint, SUM_ROUNDING * np.abs(means[0]) * np.sign(table["gain"].to_numpy()), benefit
        )
        return replace(
            exact,
            benefit=np.where(is_open, exact.benefit, benefit),
            baseline=np.where(is_open, exact.baseline, means[0]),
        )

    def refusal(self, cause: str) -> InputError:
        return InputError(
            f"This cannot run in {self.backend.source.origin.name}: {cause}. Use fewer groups or alphas, or a "
            "smaller alpha; round the utilities; or bring the table into memory yourself."
        )


def opened_people(table: pl.DataFrame) -> People:
    """The rows of `totals`, where any that stayed closed are people with no benefit."""
    benefit, baseline = table["benefit"].fill_null(0), table["baseline"].fill_null(1)
    block = table["block"].to_numpy() if "block" in table else None
    return People(benefit.to_numpy(), baseline.to_numpy(), table["size"].to_numpy(), block)
