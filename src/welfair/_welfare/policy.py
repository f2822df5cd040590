"""A selection rule that decides on one applicant at a time, learned from people who are like them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._welfare.functions.additive import Additive
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import leximin_keys

_JITTER = 1e-6  # a model's last digits can change with the size of the batch, and must not break a tie


@dataclass(frozen=True)
class Cutoff:
    """The last person to get a place."""

    benefit: float
    baseline: float

    @classmethod
    def of(cls, people: People, row: int) -> "Cutoff":
        return cls(float(people.benefit[row]), float(people.baseline[row]))


class _Key(NamedTuple):
    score: Floats
    tolerance: Floats | float  # how far apart two scores that tie can be


@dataclass(frozen=True)
class Policy:
    """Select whoever ranks above the cut-off, and those who tie with it at `tie_chance`."""

    function: Additive
    cutoff: Cutoff
    tie_chance: float
    fill: bool  # whether to select people who would not benefit

    @classmethod
    def fit(cls, function: Additive, people: People, places: float, *, fill: bool) -> "Policy":
        """The policy that gives these people, one to a row, so many places."""
        last = function.order(people)[math.ceil(places) - 1]
        policy = cls(function, Cutoff.of(people, last), 0.0, fill)
        above, tied = policy._compare(people)
        return replace(policy, tie_chance=float(np.clip((places - above.sum()) / tied.sum(), 0, 1)))

    def chance(self, people: People) -> Floats:
        above, tied = self._compare(people)
        return np.where(self.fill | (people.benefit > 0), above + tied * self.tie_chance, 0.0)

    def _compare(self, people: People) -> tuple[Bools, Bools]:
        """Who ranks above the cut-off, and who ties with it."""
        last = People(np.array([self.cutoff.benefit]), np.array([self.cutoff.baseline]))
        above, tied = np.zeros(len(people), bool), np.ones(len(people), bool)
        for own, cutoff in zip(self._keys(people), self._keys(last)):
            above |= tied & (own.score > cutoff.score + cutoff.tolerance)
            tied &= np.isclose(own.score, cutoff.score, rtol=0, atol=cutoff.tolerance)
        return above, tied

    def _keys(self, people: People) -> Iterator[_Key]:
        """In order of importance: the benefit's sign, the differential, and then leximin, as in `cutoff.cut`."""
        sign, *later = leximin_keys(people)
        yield _Key(sign, 0)
        if self.function.has_differentials:
            size = self.function.log_differential(people.benefit, people.baseline)
            yield _Key(sign * np.where(sign == 0, 0, size), _JITTER)
        for key in later:
            yield _Key(key, _JITTER * np.abs(people.benefit))
