"""Welfare as a sum over people of a rising, concave function U of utility.

Selecting a person with baseline b and benefit a adds the differential D = U(b + a) - U(b), so the best
selection takes the largest differentials (Theorem 3.1). D overflows and cancels in floating point, so
people are ranked by the sign of a and then by log |D|.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._welfare.functions.base import Welfare
from welfair._welfare.people import People
from welfair._welfare.solvers.bracket import FROM_ROWS, bracket
from welfair._welfare.solvers.cutoff import Cut, cut, last_score, leximin_keys, reached, rounding

# Dense where rates usually move, and on to where only leximin is left.
SCAN: Floats = np.concatenate(
    [
        np.arange(61) / 20,
        np.arange(13, 21) / 4,
        [6, 7, 8, 9, 10, 12, 15, 20, 30, 50, 100, 300, 1e3, 1e5, np.inf],
    ]
)

_CURVE_ROUNDING = 1e-12  # of the values of a user's function, as a share of the largest
_NEAR_TOTAL_LOSS = -0.999  # below this, 1 + x has lost digits that log1p(x) cannot bring back


class Additive(Welfare):
    @abstractmethod
    def magnitude(self, size: Floats, low: Floats) -> Floats:
        """log(U(low + size) - U(low)). It rises with `size` and never with `low`."""

    @property
    def has_differentials(self) -> bool:
        """False for leximin, which ranks people but has no amounts to trade against each other."""
        return getattr(self, "parameter", 0) != math.inf

    def log_differential(self, benefit: Floats, baseline: Floats) -> Floats:
        """log |D|, which is minus infinity for no benefit. D has the sign of the benefit."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self.magnitude(np.abs(benefit), baseline + np.minimum(benefit, 0))

    def score(self, benefit: Floats, baseline: Floats, side: int) -> Floats:
        """Ranks people exactly among benefits of the sign `side`; the rest are infinitely above or below."""
        if (
            side > 0 and benefit.size and benefit.min() > 0
        ):  # the usual case, in which there are no signs to sort out
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                return self.magnitude(benefit, baseline)
        inner = side * self.log_differential(benefit, baseline) if side else 0.0
        sign = np.sign(benefit)
        return np.where(sign == side, inner, np.where(sign > side, np.inf, -np.inf))

    def cut(self, people: People, places: float, *, fill: bool = True) -> Cut:
        """The best selection of exactly `places` people, or of as many as benefit if fewer do and not `fill`."""
        helped = people.total if people.benefits.least > 0 else people.count(people.benefit > 0)
        places = places if fill else min(places, helped)
        side = 1 if places <= helped else side_of_cut(helped, people.count(people.benefit == 0), places)
        score = partial(self.score, side=side)
        if len(people) >= FROM_ROWS and people.weight is None and people.baselines.least > 0 and side:
            above, rows, rest, low, high = bracket(people, places, score, side)
            inner = self.cut_between(rest, places - people.count(above), side, low, high)
            if inner:
                above[rows[inner.above]] = True
                return Cut(above, rows[inner.level], inner.share)
        return cut(people, score(people.benefit, people.baseline), places)

    def cut_between(self, people: People, places: float, side: int, low: float, high: float) -> Cut | None:
        """The best selection among those left open by a guess at the cut-off's score, if the guess was right."""
        if not 0 < places <= people.total:
            return None
        scores = self.score(people.benefit, people.baseline, side)
        last = last_score(scores, people.weight, places)
        return cut(people, scores, places, last) if low <= last <= high else None

    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        return self.cut(people, places, fill=fill).chance

    def order(self, people: People) -> Ints:
        """Rows from the first to be selected to the last: by the benefit's sign, the differential, then leximin."""
        sign = np.sign(people.benefit).astype(np.int8)
        score = np.where(sign == 0, 0.0, self.log_differential(people.benefit, people.baseline))
        score *= sign
        order = np.argsort(-score)
        order = order[np.argsort(-sign[order], kind="stable")]

        ranked = score[order]
        with np.errstate(invalid="ignore"):  # between infinite scores
            apart = (np.abs(np.diff(ranked)) > rounding(ranked[1:])) | (np.diff(sign[order]) != 0)
        starts_run, ends_run = np.r_[True, apart], np.r_[apart, True]
        positions = np.flatnonzero(
            ~(starts_run & ends_run)
        )  # in runs of scores that only rounding tells apart
        tied, run = order[positions], np.cumsum(starts_run[positions])
        keys = [run, *(-key for key in leximin_keys(people[tied]))]
        order[positions] = tied[np.lexsort(keys[::-1])]
        return order


def side_of_cut(helped: float, indifferent: float, places: float) -> int:
    """The sign of the benefit of the person who takes the last place."""
    return 1 - reached(np.cumsum([helped, indifferent]), places)


@dataclass(frozen=True)
class AlphaFair(Additive):
    """U(u) = u^(1 - alpha) / (1 - alpha), or log u at alpha 1 (equation 1). Infinite alpha is leximin.

    It is Kolm-Pollak welfare of log utility with k = alpha - 1, and is computed that way.
    """

    parameter: float
    name = "alpha"
    parameter_name = "alpha"

    @property
    def needs_positive(self) -> bool:
        return self.parameter > 0

    def magnitude(self, size: Floats, low: Floats) -> Floats:
        if self.parameter == 0:
            return np.log(size) + 0 * low
        if self.parameter == math.inf:
            return 0 * size - low
        span = np.log1p(size / low)
        return np.log(span) if self.parameter == 1 else _log_gain(self.parameter - 1, np.log(low), span)

    def value(self, people: People, chance: Floats) -> float:
        if self.parameter == 0:
            return _equivalent(0, people, people.baseline, people.outcome, chance)
        if self.parameter == math.inf:
            return _equivalent(math.inf, people, people.baseline, people.outcome, chance)
        return math.exp(_equivalent(self.parameter - 1, people, *people.logs, chance))

    def scan(self, people: People) -> Floats:
        return SCAN

    def __str__(self) -> str:
        return f"alpha {self.parameter:.12g}"


@dataclass(frozen=True)
class KolmPollak(Additive):
    """U(u) = -exp(-k u) / k. Utilities may have any sign, and shifting them all changes no choice."""

    parameter: float
    name = "kolm-pollak"
    parameter_name: ClassVar[str | None] = "k"

    def magnitude(self, size: Floats, low: Floats) -> Floats:
        if self.parameter in (0, math.inf):
            return AlphaFair(self.parameter).magnitude(size, low)
        return _log_gain(self.parameter, low, size)

    def value(self, people: People, chance: Floats) -> float:
        return _equivalent(self.parameter, people, people.baseline, people.outcome, chance)

    def scan(self, people: People) -> Floats:
        if not self.parameter_name:
            return super().scan(people)
        spread = float(np.ptp(np.r_[people.baseline, people.outcome])) or 1.0
        return SCAN * math.pow(10, round(math.log10(4 / spread)))


@dataclass(frozen=True)
class Leximin(KolmPollak):
    """The worst off first, then the next. It is the limit of both families, for utilities of any sign."""

    parameter: float = math.inf
    name = "leximin"
    parameter_name = None
    measure = "the utility of the worst-off person"


@dataclass(frozen=True)
class Custom(Additive):
    """The user's own U, which takes an array of utilities and returns an array."""

    function: Callable[[Floats], Floats]
    name = "custom"

    def check(self, people: People) -> None:
        """Theorem 3.1 and the equivalent utility rest on U being finite, rising and concave here."""
        utility = np.r_[people.baseline, people.outcome]
        even = np.linspace(utility.min(), utility.max(), 257)
        try:
            with np.errstate(all="ignore"):
                values, curve = (np.asarray(self.function(x), dtype=float) for x in (utility, even))
        except (TypeError, ValueError) as error:
            raise InputError(f"{arg('welfare')} must take a NumPy array, as np.sqrt does: {error}") from error
        if values.shape != utility.shape or not np.isfinite(np.r_[values, curve]).all():
            raise InputError(
                f"{arg('welfare')} must give a finite number for each utility from {even[0]:g} to {even[-1]:g}."
            )
        noise = _CURVE_ROUNDING * np.abs(curve).max()
        if (np.diff(curve) < -noise).any() or (np.diff(curve, 2) > noise).any():
            raise InputError(
                f"{arg('welfare')} must be rising and concave from {even[0]:g} to {even[-1]:g}, as np.sqrt is."
            )

    def magnitude(self, size: Floats, low: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(self.function(low + size) - self.function(low), 0)))

    def value(self, people: People, chance: Floats) -> float:
        each = chance * self.function(people.outcome) + (1 - chance) * self.function(people.baseline)
        mean = people.sum(each) / people.total
        utility = np.r_[people.baseline, people.outcome]
        low, high = float(utility.min()), float(utility.max())
        middle = (low + high) / 2
        while low < middle < high:  # bisect for the utility with that mean, to the last digit
            low, high = (middle, high) if self.function(np.array([middle]))[0] < mean else (low, middle)
            middle = (low + high) / 2
        return middle


def _log_gain(k: float, start: Floats, span: Floats) -> Floats:
    """The log of the integral of exp(-k x) from `start` over `span`, with nothing that can overflow."""
    return -k * (start if k > 0 else start + span) + np.log(np.expm1(-abs(k) * span) / -abs(k))


def _equivalent(k: float, people: People, rejected: Floats, selected: Floats, chance: Floats) -> float:
    """-log(mean exp(-k x)) / k, where a share `chance` of each row has x = `selected`.

    This is log-sum-exp about the x that weighs most, so nothing overflows, with expm1 to keep the digits at small k.
    """
    shared = np.flatnonzero((chance > 0) & (chance < 1))
    x = np.where(chance > 0, selected, rejected)
    others = rejected[shared]

    def mean(f: Callable[[Floats], Floats]) -> float:
        each = f(x)
        each[shared] = chance[shared] * each[shared] + (1 - chance[shared]) * f(others)
        return people.sum(each) / people.total

    if k == 0:
        return mean(np.copy)
    extreme = np.min if k > 0 else np.max
    anchor = float(extreme(others, initial=extreme(x)))
    if k == math.inf:
        return anchor
    change = mean(lambda x: np.expm1(-k * (x - anchor)))
    if change > _NEAR_TOTAL_LOSS:
        return anchor - math.log1p(change) / k
    return anchor - math.log(mean(lambda x: np.exp(-k * (x - anchor)))) / k
