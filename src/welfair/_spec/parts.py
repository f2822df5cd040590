"""The options that several verbs share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec import kinds
from welfair._spec.options import REQUIRED, Spec, Topic, option

MIN_GROUP = 30  # people
TOLERANCE = 0.01  # a difference of rates
MOST_GROUP_COLUMNS = 8

WelfareName = str | Callable[[Any], Any]  # or the user's own function of an array of utilities

_reading = partial(option, topic=Topic.READING)
_welfare = partial(option, topic=Topic.WELFARE)
_rows = partial(option, topic=Topic.ROWS)


@dataclass(frozen=True, kw_only=True)
class Reading(Spec):
    """What the user can say about a table that the table cannot say itself."""

    unknown: tuple[str, ...] | None = _reading(
        kinds.TEXTS, 'A group value that means "not known", such as Declined. There can be several.'
    )
    missing: tuple[str, ...] | None = _reading(
        kinds.TEXTS, "A cell's text that means missing, in any column, such as Exempt. There can be several."
    )
    keep_totals: bool = _reading(kinds.SWITCH, "Take rows that look like totals for people.", False)
    columns: tuple[str, ...] | None = _reading(kinds.NAMES, "The names for a file with no header: a,b,c.")
    separator: str | None = _reading(
        kinds.SEPARATOR, 'What parts the fields, such as " ", if not a comma, semicolon, tab or bar.'
    )
    sheet: str | None = _reading(kinds.TEXT, "The workbook's sheet, where several have the columns.")
    encoding: str | None = _reading(
        kinds.TEXT, "The text's encoding, if not UTF-8, such as cp1252 or utf-16."
    )
    decimal: str | None = _reading(
        kinds.DECIMAL_MARK, 'The decimal mark, "." or ",", where a number such as 1,234 is ambiguous.'
    )
    date_format: str | None = _reading(kinds.TEXT, 'Such as "%d/%m/%Y", where a date is ambiguous.')
    earliest_year: int | None = _reading(
        kinds.YEAR, "The first year that a date can be in, where years have two digits."
    )


@dataclass(frozen=True, kw_only=True)
class Valuing(Spec):
    """What selection means to each person, and how that adds up to social welfare."""

    benefit: str | None = _welfare(
        kinds.EXPRESSION, "What selection adds to a person's utility. It may be negative."
    )
    baseline: str | None = _welfare(kinds.EXPRESSION, "A person's utility if rejected, such as income.")
    score: str | None = _welfare(
        kinds.EXPRESSION,
        f"In place of {arg('benefit')}: the probability p of being qualified. The benefit is then "
        "p gain - (1 - p) loss.",
    )
    gain: str | None = _welfare(kinds.EXPRESSION, "What a qualified person gains from selection.")
    loss: str | None = _welfare(kinds.EXPRESSION, "What an unqualified person loses by it.")
    calibrate: bool = _welfare(
        kinds.SWITCH,
        f"Turn a decile or credit score into p, by isotonic regression on {arg('qualified')}.",
        False,
    )
    welfare: WelfareName | None = _welfare(
        kinds.WELFARE,
        "In place of alpha fairness: leximin, kolm-pollak:K, utility-threshold:T, equity-threshold:T, "
        "leximax-threshold:T or kalai-smorodinsky.",
    )


@dataclass(frozen=True, kw_only=True)
class TableSpec(Reading, Valuing):
    """What every verb that reads a table of people asks of it."""

    group: tuple[str, ...] | None = option(
        kinds.TEXTS,
        "The column or expression that gives the groups. Repeat it, or give a list, for a table of each and "
        "one of their intersection.",
        REQUIRED,
    )
    qualified: str | None = option(
        kinds.EXPRESSION, "The rule for the true label: repaid, succeeded, did not reoffend."
    )
    where: str | None = _rows(kinds.EXPRESSION, "Use only the rows that meet this rule.")
    min_group: int = _rows(
        kinds.WHOLE_NUMBER,
        "Groups of fewer people are still shown, but lead no finding and are not held to a parity, unless "
        "fewer than two groups would be left.",
        MIN_GROUP,
    )
    seed: int = _rows(kinds.WHOLE_NUMBER, "For every random draw, such as a lottery among people who tie.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.group or ()) > MOST_GROUP_COLUMNS:
            raise InputError(
                f"{arg('group')} names {len(self.group or ()):,} columns, and the limit is "
                f"{MOST_GROUP_COLUMNS}. Give the columns' names, not their values."
            )
        if self.has_utilities:
            self._check_utilities()

    @property
    def has_utilities(self) -> bool:
        """Whether the job needs them. Half a set is an error."""
        return True

    @property
    def expressions(self) -> dict[str, str]:
        """The rules and expressions that were given, by their role: the name of their option."""
        roles = (each.name for each in self.options() if each.kind is kinds.EXPRESSION)
        return {role: getattr(self, role) for role in roles if getattr(self, role) is not None}

    @property
    def rules(self) -> dict[str, str]:
        """The same, less those that state utilities."""
        utilities = {each.name for each in Valuing.options()}
        return {role: text for role, text in self.expressions.items() if role not in utilities}

    def _check_utilities(self) -> None:
        given = self.expressions.keys() - self.rules.keys()
        if "benefit" in given and given & {"score", "gain", "loss"}:
            raise InputError(
                f"{arg('benefit')} states the benefit, and so do {arg('score')}, {arg('gain')} and {arg('loss')}. "
                "Give it one way."
            )
        if given not in ({"benefit", "baseline"}, {"score", "gain", "loss", "baseline"}):
            raise InputError(
                f"Utilities have no default. Give {arg('baseline')} (a person's utility if rejected) and either "
                f"{arg('benefit')} (what selection adds) or all of {arg('score')}, {arg('gain')} and "
                f"{arg('loss')}."
            )
        if self.calibrate and (self.score is None or self.qualified is None):
            raise InputError(
                f"{arg('calibrate')} turns a score into a probability, so it needs {arg('score')} and "
                f"{arg('qualified')}."
            )


@dataclass(frozen=True, kw_only=True)
class OneAlpha(Spec):
    """For a verb that works with one welfare function."""

    alpha: float | None = _welfare(
        kinds.PARAMETER, "The priority for the worse off, from 0 (none) to inf. The default is 1."
    )


@dataclass(frozen=True, kw_only=True)
class Comparing(TableSpec):
    """For a verb that compares groups, and so can take rows that stand for several people."""

    count: str | None = _rows(kinds.EXPRESSION, "The number of people that a row stands for.")
    weight: str | None = _rows(kinds.EXPRESSION, "A survey weight. Intervals use the effective sample size.")
    reference: tuple[str, ...] | None = _rows(
        kinds.PAIRS,
        "COL=VALUE: the group to compare with, in place of the one with the highest rate. There can be one for "
        "each group column.",
    )
    tolerance: float = _rows(
        kinds.DIFFERENCE, "The difference in rates that counts as near a parity.", TOLERANCE
    )
    resamples: int = _rows(
        kinds.RESAMPLES, "Add bootstrap intervals to the alphas, from so many resamples.", 0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.group:
            raise InputError(f"Name at least one column of groups, such as {arg('group', 'sex')}.")
