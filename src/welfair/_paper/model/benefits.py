"""How the benefit of selection is spread over a group, from the forms in which users give it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import brentq

from welfair._base.errors import InputError
from welfair._base.words import listing, suggestion

_FORMS = (
    "Give [lowest, highest] for uniform benefits, or a SciPy distribution with its parameters, "
    'such as {distribution = "beta", a = 2, b = 5}.'
)


@dataclass(frozen=True)
class Uniform:
    """The paper's benefits. SciPy's uniform gives the same numbers, a hundred times more slowly."""

    low: float
    high: float

    def ppf(self, share: Any) -> Any:
        return (1 - share) * self.low + share * self.high

    def cdf(self, benefit: float) -> float:
        return (benefit - self.low) / (self.high - self.low)


class Benefits:
    """A continuous distribution, checked. Messages are worded to follow the group's name."""

    def __init__(self, given: Any) -> None:
        source = _distribution(given)
        self.quantile: Callable[[Any], Any] = getattr(source, "ppf", None) or source.icdf
        self._below: Callable[[float], Any] = getattr(source, "cdf", self._invert)
        shares = np.linspace(0, 1, 21)
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.quantile(shares), dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"benefit has no quantiles ({error}). {_FORMS}") from error
        if values.shape != shares.shape or not np.isfinite(values[1:-1]).all() or np.isnan(values).any():
            raise InputError(
                "benefit has parameters that its distribution does not allow. Check their ranges."
            )
        self.lowest = float(values[0])
        # Searches need a finite end, and a float cannot hold a share of people beyond this one.
        self.highest = float(values[-1] if values[-1] < math.inf else self.quantile(1 - 1e-15))
        misses = (abs(self._below(value) - share) for value, share in zip(values[1:-1], shares[1:-1]))
        if (np.diff(values) <= 0).any() or max(misses) > 1e-6:
            raise InputError(
                "benefit is not continuous: a share of the group has one and the same value. "
                "Give a continuous distribution, or list the people in a file for select or sweep."
            )

    def above(self, benefit: float) -> float:
        """The share of the group whose benefit is larger."""
        if benefit <= self.lowest:
            return 1.0
        return 0.0 if benefit >= self.highest else 1 - float(self._below(benefit))

    def last(self, rate: float) -> float:
        """The benefit of the last person selected at this selection rate: the paper's A(S)."""
        return float(self.quantile(1 - rate)) if rate else self.highest

    def _invert(self, benefit: float) -> float:
        return brentq(lambda share: min(self.quantile(share), self.highest) - benefit, 0, 1, xtol=1e-16)


def is_number(value: Any) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:  # an integer too large for a float
        return False


def _distribution(given: Any) -> Any:
    if isinstance(given, Mapping):
        return _by_name(dict(given))
    if hasattr(given, "ppf") or hasattr(given, "icdf"):
        return given
    bounds = given.tolist() if isinstance(given, np.ndarray) else given
    if not (isinstance(bounds, list | tuple) and len(bounds) == 2 and all(map(is_number, bounds))):
        raise InputError(f"benefit is {given!r}. {_FORMS}")
    low, high = map(float, bounds)
    if low >= high:
        raise InputError(f"benefit runs from {low:g} to {high:g}. Give the lowest first, then a higher one.")
    return Uniform(low, high)


def _by_name(parameters: dict[str, Any]) -> Any:
    from scipy import stats  # slow to import, and uniform benefits do without it

    if "distribution" not in parameters:
        raise InputError(f'benefit has no key "distribution". {_FORMS}')
    name = str(parameters.pop("distribution"))
    families = {key: item for key, item in vars(stats).items() if isinstance(item, stats.rv_continuous)}
    if name not in families:
        raise InputError(
            f'benefit has the unknown distribution "{name}".{suggestion(name, families)} '
            'Name a continuous one in scipy.stats, such as "beta", "lognorm" or "truncnorm".'
        )
    shapes = (families[name].shapes or "").replace(",", " ").split()
    keys = [*shapes, "loc", "scale"]
    for key, value in parameters.items():
        if key not in keys:
            raise InputError(f'benefit has the unknown key "{key}". "{name}" takes {listing(keys)}.')
        if not (is_number(value) or value in (math.inf, -math.inf)):
            raise InputError(f'benefit has "{key}" = {value!r}. Give a number.')
    if missing := [key for key in shapes if key not in parameters]:
        raise InputError(f'benefit lacks {listing(missing)}. "{name}" takes {listing(keys)}.')
    return families[name](**parameters)
