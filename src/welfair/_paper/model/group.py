"""A group as users describe it, and as the mathematics needs it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from welfair._base.errors import InputError
from welfair._paper.model.benefits import Benefits, is_number


@dataclass(frozen=True, kw_only=True)
class Group:
    """People who share a baseline and differ in how much selection adds to it.

    `share` is the group's part of the population. `benefit` is `(lowest, highest)` for uniform benefits, a
    continuous SciPy distribution, or anything else with a quantile function `ppf`. `qualified` is the part
    of the group that is qualified; they are taken to be those with the largest benefits.

    >>> Group(share=0.3, baseline=0.6, benefit=(0.2, 1.0), qualified=0.5).baseline
    0.6
    """

    share: float
    baseline: float
    benefit: Any
    qualified: float | None = None


class Checked(NamedTuple):
    name: str
    share: float
    baseline: float
    benefits: Benefits
    qualified: float | None


def check(name: str, group: Group) -> Checked:
    try:
        if not isinstance(group, Group):
            raise InputError(f"{group!r} is not a group. Give Group(share=..., baseline=..., benefit=...).")
        share, baseline, qualified = group.share, group.baseline, group.qualified
        if not (is_number(share) and 0 < share <= 1):
            raise InputError(f"share is {share!r}. Give a number above 0 and at most 1, such as 0.3.")
        if not (is_number(baseline) and baseline > 0):
            raise InputError(f"baseline is {baseline!r}. Alpha fairness needs a positive number.")
        if not (qualified is None or (is_number(qualified) and 0 <= qualified <= 1)):
            raise InputError(f"qualified is {qualified!r}. Give a share of the group from 0 to 1.")
        benefits = Benefits(group.benefit)
        if baseline + benefits.lowest <= 0:
            raise InputError(
                f"benefit goes down to {benefits.lowest:g} from a baseline of {baseline:g}, and alpha "
                "fairness needs positive utilities. Raise the baseline or the lowest benefit, or choose a "
                'distribution with a lower bound, such as "truncnorm".'
            )
    except InputError as error:
        raise InputError(f'Group "{name}": {error}') from None
    return Checked(name, float(share), float(baseline), benefits, qualified)
