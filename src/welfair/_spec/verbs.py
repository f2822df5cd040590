"""The spec of each verb. Names of welfare functions and parities are looked up by the verb, before it reads data."""

from dataclasses import dataclass

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec import kinds
from welfair._spec.capacity import Capacity
from welfair._spec.options import REQUIRED, option
from welfair._spec.parts import Comparing, OneAlpha, TableSpec

_CAPACITY = 'The number of places: 500, "25%" or 0.25. A share rounds down.'


@dataclass(frozen=True, kw_only=True)
class AuditSpec(Comparing, OneAlpha):
    decision: str | None = option(
        kinds.EXPRESSION, "The rule for who got the outcome that people want: approved, hired, released."
    )
    selected: str | None = option(
        kinds.EXPRESSION,
        f"In place of {arg('decision')}, for a table of totals: how many of {arg('count')} were selected.",
    )
    within: str | None = option(
        kinds.EXPRESSION, "Also compare inside each value of this column, such as the department."
    )
    ll144: bool = option(
        kinds.SWITCH,
        f"Add New York City's Local Law 144 tables; with {arg('score')}, the scoring tables.",
        False,
    )
    exclude_small: bool = option(
        kinds.SWITCH, "Leave categories under 2% out of the Local Law 144 ratios.", False
    )
    require: tuple[str, ...] | None = option(
        kinds.TEXTS,
        'A condition that must hold in every table for the audit to pass: "demographic_parity.ratio >= 0.8". '
        "There can be several.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        scores_alone = self.ll144 and self.score is not None and not self.has_utilities
        if not (self.has_decisions or scores_alone):
            raise InputError(
                f"Say who was selected: {arg('decision', 'RULE')}, or {arg('count')} with {arg('selected')}."
            )
        if self.decision is not None and self.selected is not None:
            raise InputError(f"{arg('decision')} and {arg('selected')} both say who was selected. Give one.")
        if self.selected is not None and self.count is None:
            raise InputError(
                f"{arg('selected')} is a number out of {arg('count')}, so give that too.", "count"
            )
        if self.score is not None and not (self.has_utilities or self.ll144):
            raise InputError(
                f"{arg('score')} needs {arg('gain')}, {arg('loss')} and {arg('baseline')}, or else "
                f"{arg('ll144', True)}."
            )
        if self.exclude_small and not self.ll144:
            raise InputError(
                f"{arg('exclude_small')} is for the Local Law 144 tables. Add {arg('ll144', True)}."
            )

    @property
    def has_decisions(self) -> bool:
        return self.decision is not None or self.selected is not None

    @property
    def has_utilities(self) -> bool:
        """A score alone is none, since Local Law 144 uses one too."""
        of_welfare = (self.benefit, self.baseline, self.gain, self.loss, self.alpha, self.welfare)
        return any(given is not None for given in of_welfare) or self.calibrate or self.resamples > 0


@dataclass(frozen=True, kw_only=True)
class SweepSpec(Comparing):
    capacity: Capacity = option(kinds.CAPACITY, _CAPACITY, REQUIRED)
    alphas: tuple[float, ...] | None = option(
        kinds.PARAMETERS,
        f"The alphas to show, such as 0,0.5,inf. Where {arg('welfare')} names a function without its parameter, "
        "values of that.",
    )


@dataclass(frozen=True, kw_only=True)
class SelectSpec(TableSpec, OneAlpha):
    group: tuple[str, ...] | None = option(
        kinds.TEXTS, "Show who gains, by this column or expression. The ranking does not use it."
    )
    capacity: Capacity | None = option(kinds.CAPACITY, _CAPACITY)
    fill: bool = option(kinds.SWITCH, "Fill every place, even with people who would not benefit.", False)
    output: str | None = option(
        kinds.PATH, "Write every row with selected, chance and rank added: .csv, .tsv, .parquet or .xlsx."
    )
    cost: str | None = option(kinds.EXPRESSION, "What selecting a person costs.")
    budget: float | None = option(kinds.AMOUNT, "The most that the selected may cost in all.")
    parity: str | None = option(
        kinds.TEXT,
        "Hold the groups to demographic_parity, equal_opportunity, equalized_odds or predictive_parity.",
    )
    tolerance: float = option(kinds.DIFFERENCE, f"The difference in rates that {arg('parity')} allows.", 0.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        capacity, cost, budget, parity = arg("capacity"), arg("cost"), arg("budget"), arg("parity")
        if self.capacity is None and self.budget is None:
            raise InputError(
                f"Say how many to select: {arg('capacity', 500)} or {arg('capacity', '25%')}, or {cost} with "
                f"{budget}."
            )
        if self.fill and self.capacity is None:
            raise InputError(f"{arg('fill')} fills every place, so it needs {capacity} as well as {budget}.")
        if (self.cost is None) != (self.budget is None):
            raise InputError(f"{cost} and {budget} go together. Give both.")
        if self.parity is not None and self.budget is not None:
            raise InputError(
                f"There is no exact method for a parity within a budget. Give {parity} with {capacity} alone."
            )
        if self.parity is not None and not self.group:
            raise InputError(f"{parity} works on groups. Name their column with {arg('group')}.", "group")
        if self.tolerance and self.parity is None:
            raise InputError(f"{arg('tolerance')} says how nearly a parity must hold. Add {parity}.")
