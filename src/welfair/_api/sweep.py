"""`welfair.sweep` and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from welfair._api.docs import documented
from welfair._api.result import Result
from welfair._present.elements import Section
from welfair._present.sections.sweep import outline
from welfair._results.plain import plain
from welfair._results.sweep import ByAlpha, RateTable, SweepRates
from welfair._spec import kinds
from welfair._spec.parts import MIN_GROUP, TOLERANCE, WelfareName
from welfair._spec.verbs import SweepSpec
from welfair._verbs import sweep as verb
from welfair._welfare.alpha.ranges import ParityAlpha

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True)
class SweepTable(RateTable):
    _sweeper: verb.Sweeper = field(compare=False, repr=False)
    _position: int = field(repr=False)

    @property
    def parity_alpha(self) -> Mapping[str, ParityAlpha]:
        """Found by a search of its own over all alphas, when it is first asked for."""
        return self._sweeper.parity_alphas()[self._position]


@dataclass(frozen=True, repr=False, kw_only=True)
class Sweep(Result, SweepRates):
    """What `sweep` finds. Its attributes are the keys of its JSON, and `rates` is a table of them.

    A pickle holds figures by group and nobody's row. It still prints and plots.
    """

    tables: tuple[SweepTable, ...]
    _sweeper: verb.Sweeper = field(compare=False)

    @classmethod
    def of(cls, sweeper: verb.Sweeper, alphas: Sequence[float]) -> "Sweep":
        rates = sweeper.rates(alphas)
        tables = tuple(
            SweepTable(**vars(table), _sweeper=sweeper, _position=at) for at, table in enumerate(rates.tables)
        )
        return cls(**vars(replace(rates, tables=tables)), _sweeper=sweeper)

    @property
    def parity_alpha(self) -> Mapping[str, ParityAlpha]:
        """Of the last table: the intersection, if there is one."""
        return self.tables[-1].parity_alpha

    @property
    def welfare(self) -> ByAlpha:
        """Of each alpha's selection, by that alpha. It reads every row, so it waits until it is asked for."""
        return self._sweeper.welfare(self.alphas)

    def at(self, alphas: Sequence[float]) -> "Sweep":
        """The same sweep at other alphas, without reading the data again."""
        return Sweep.of(self._sweeper, kinds.parameters("alphas", alphas))

    def plot(self, metric: str = "selection_rate", table: int = -1) -> "alt.TopLevelMixin":
        """Each group's fair rate across alpha, with the alphas of parity marked."""
        from welfair._present.charts import titled

        return titled.sweep_chart(
            self._sweeper.curves(self.alphas), self._sweeper.parity_alphas(), metric, table
        )

    def to_dict(self) -> dict[str, Any]:
        result = super().to_dict()
        for keys, table in zip(result["tables"], self.tables):
            keys["parity_alpha"] = plain(table.parity_alpha)
        result |= result["tables"][-1] | {"welfare": plain(self.welfare)}
        if None in self.welfare:
            result["reason"] = "the engine cannot sum the welfare at so large an alpha"
        return result

    def __getstate__(self) -> dict[str, Any]:
        """The sweeper leaves the people behind, so first have it find what this sweep shows."""
        self._sweeper.welfare(self.alphas)
        self._sweeper.curves(self.alphas)
        return vars(self)

    def _outline(self) -> list[Section]:
        return outline(self, self._sweeper.parity_alphas(), self.welfare)


@documented(SweepSpec)
def sweep(
    data: Any,
    *,
    group: str | Sequence[str],
    capacity: int | float | str,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    qualified: str | None = None,
    alphas: Sequence[float | str] | str | None = None,
    welfare: WelfareName | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    where: str | None = None,
    reference: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    count: str | None = None,
    weight: str | None = None,
    tolerance: float = TOLERANCE,
    resamples: int = 0,
    seed: int = 0,
    missing: str | float | Sequence[str | float] | None = None,
    keep_totals: bool = False,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    earliest_year: int | None = None,
) -> Sweep:
    """Fill the places for the most welfare at each alpha, and find the alphas at which each parity holds.

    With a bare name for `welfare`, such as "kolm-pollak", the sweep is across that function's own parameter.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Sweep

    Raises
    ------
    InputError
        If the data or an argument cannot be used.

    Examples
    --------
    >>> import welfair as wf
    >>> people = {"group": ["A", "B", "A"], "gain": [10, 3, 0.3], "income": [4, 2, 1]}
    >>> result = wf.sweep(people, group="group", benefit="gain", baseline="income", capacity=1, alphas=[0, 2, 6])
    >>> result.groups[1].selection_rate
    (0.0, 1.0, 0.0)
    """
    return Sweep.of(*verb.sweep(data, SweepSpec.of(locals())))
