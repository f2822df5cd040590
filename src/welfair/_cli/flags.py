"""Flags that several commands share. Each has the name of the Python argument."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from welfair._spec.defaults import MIN_GROUP, TOLERANCE

Many = list[str] | None
_FLAT = Parameter(name="*")


def arguments(*bundles: Any) -> dict[str, Any]:
    return {name: value for bundle in bundles if bundle for name, value in vars(bundle).items()}


@dataclass(kw_only=True)
class _Reading:
    """
    Parameters
    ----------
    unknown
        A group value that means "not known", such as Declined. Repeat for more.
    sheet
        The workbook's sheet, where several have the columns.
    encoding
        The text's encoding, if not UTF-8: cp1252, utf-16...
    decimal
        The decimal mark, "." or ",", where a number such as 1,234 is ambiguous.
    date_format
        Such as "%d/%m/%Y", where a date is ambiguous.
    """

    unknown: Many = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None


@dataclass(kw_only=True)
class _Utilities:
    """
    Parameters
    ----------
    benefit
        What selection adds to a person's utility. It may be negative.
    baseline
        A person's utility if rejected, such as income.
    score
        In place of --benefit: the probability p of being qualified. Then benefit = p gain - (1 - p) loss.
    gain
        What a qualified person gains from selection.
    loss
        What an unqualified person loses by it.
    calibrate
        Turn a decile or credit score into p, by isotonic regression on --qualified.
    welfare
        In place of alpha fairness: leximin, kolm-pollak:K, utility-threshold:T, equity-threshold:T,
        leximax-threshold:T or kalai-smorodinsky.
    """

    benefit: str | None = None
    baseline: str | None = None
    score: str | None = None
    gain: str | None = None
    loss: str | None = None
    calibrate: bool = False
    welfare: str | None = None


@dataclass(kw_only=True)
class _Comparing:
    """
    Parameters
    ----------
    where
        Use only the rows that meet this rule.
    count
        The number of people that a row stands for.
    weight
        A survey weight. Intervals use the effective sample size.
    reference
        COL=VALUE: the group to compare with, in place of the one with the highest rate.
    min_group
        Smaller groups are shown and marked, but do not lead the findings.
    tolerance
        The difference in rates that counts as near a parity.
    resamples
        Add bootstrap intervals to the alphas, from so many resamples.
    seed
        For every random draw.
    """

    where: str | None = None
    count: str | None = None
    weight: str | None = None
    reference: Many = None
    min_group: int = MIN_GROUP
    tolerance: float = TOLERANCE
    resamples: int = 0
    seed: int = 0


WELFARE = Group("Utilities and welfare", sort_key=2, help="Utilities have no default.")
Reading = Annotated[_Reading | None, _FLAT, Parameter(group=Group("Reading the file", sort_key=4))]
Utilities = Annotated[_Utilities | None, _FLAT, Parameter(group=WELFARE)]
Comparing = Annotated[_Comparing | None, _FLAT, Parameter(group=Group("Rows and groups", sort_key=3))]
Alpha = Annotated[
    str | None,
    Parameter(group=WELFARE, help="The priority for the worse off, from 0 (none) to inf. The default is 1."),
]
File = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="CSV, TSV, gzipped CSV, xlsx, Parquet (a file or a folder), JSON Lines, or - for standard input.",
    ),
]
Json = Annotated[bool, Parameter(help="Print one JSON object.")]
