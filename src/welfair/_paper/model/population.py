"""A population described by its groups, with no individual data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from welfair._base.errors import InputError
from welfair._base.files import FilePath
from welfair._paper.model.group import Checked, Group, check
from welfair._paper.model.parity import AcrossAlpha
from welfair._paper.model.reading import read_groups
from welfair._paper.model.solution import Solution, solve
from welfair._spec.capacity import Capacity
from welfair._spec.kinds import parameter

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Population:
    """Named groups whose shares sum to 1.

    >>> town = Population({
    ...     "owners": Group(share=0.7, baseline=2, benefit=(0.5, 1.5)),
    ...     "renters": Group(share=0.3, baseline=1, benefit=(0.2, 1.0)),
    ... })
    >>> [round(group.selection_rate, 2) for group in town.solve("50%").groups]
    [0.46, 0.6]
    """

    groups: Mapping[str, Group]
    _checked: tuple[Checked, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.groups, Mapping) and self.groups):
            raise InputError('A population needs named groups. Give Population({"name": Group(...), ...}).')
        groups = [check(str(name), group) for name, group in self.groups.items()]
        total = math.fsum(group.share for group in groups)
        if abs(total - 1) > 1e-6:
            shares = ", ".join(f'"{group.name}" has share {group.share:.9g}' for group in groups)
            raise InputError(f"The shares sum to {total:.9g}: {shares}. Make them sum to 1.")
        unlabelled = [group.name for group in groups if group.qualified is None]
        if 0 < len(unlabelled) < len(groups):
            raise InputError(
                f'Group "{unlabelled[0]}": qualified is missing. Give it for every group or none.'
            )
        object.__setattr__(self, "groups", dict(self.groups))
        object.__setattr__(self, "_checked", tuple(g._replace(share=g.share / total) for g in groups))

    @classmethod
    def read(cls, path: FilePath) -> Population:
        """From a TOML file with a `[groups.NAME]` table for each group.

        >>> from tempfile import TemporaryDirectory
        >>> from pathlib import Path
        >>> with TemporaryDirectory() as folder:
        ...     file = Path(folder, "population.toml")
        ...     _ = file.write_text("groups.all = {share = 1, baseline = 2, benefit = [0, 1]}")
        ...     Population.read(file).groups["all"].baseline
        2
        """
        return cls(read_groups(path))

    def solve(self, capacity: float | str, alpha: float | str = 1) -> Solution:
        """The alpha-fair selection of exactly the share `capacity`, such as `"60%"` or `0.6`, of everyone.

        >>> from welfair import scenario
        >>> [round(group.selection_rate, 3) for group in scenario(3).solve(0.8, alpha="inf").groups]
        [0.867, 0.667]
        """
        return solve(self._across(capacity), parameter("alpha", alpha))

    def sample(self, n: int, seed: int = 0) -> pl.DataFrame:
        """`n` people drawn independently, ready for `audit`, `select` and `sweep`.

        >>> from welfair import scenario
        >>> scenario(1).sample(1000, seed=0).columns
        ['group', 'benefit', 'baseline', 'qualified']
        """
        import polars as pl

        for name, value, least in ("n", n, 1), ("seed", seed, 0):
            if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} is {value!r}. Give an integer of at least {least}.")
        groups, random = self._checked, np.random.default_rng(seed)
        codes = random.choice(len(groups), n, p=[group.share for group in groups])
        standing, benefit = random.random(n), np.empty(n)
        for code, group in enumerate(groups):
            benefit[codes == code] = group.benefits.quantile(standing[codes == code])
        columns = {
            "group": pl.Series([group.name for group in groups]).gather(codes),
            "benefit": benefit,
            "baseline": np.array([group.baseline for group in groups])[codes],
        }
        if groups[0].qualified is not None:
            columns["qualified"] = standing >= 1 - np.array([group.qualified for group in groups])[codes]
        return pl.DataFrame(columns)

    def _across(self, capacity: float | str) -> AcrossAlpha:
        places = Capacity.parse(capacity)
        if not places.is_share:
            raise InputError(
                f'Capacity "{capacity}" is a number of places, and a modelled population has no size. '
                "Give a share, such as 60% or 0.6."
            )
        if 0 < min(places.amount, 1 - places.amount) < 1e-9:
            raise InputError(
                f'Capacity "{capacity}" is within a billionth of nobody or everyone, where rounding '
                "swamps the rates. Give a less extreme share."
            )
        return AcrossAlpha(self._checked, float(places.amount))
