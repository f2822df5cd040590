"""From `--alpha` and `--welfare NAME[:PARAMETER]` to a welfare function."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.errors import InputError, listing, suggestion
from welfair._welfare.functions.additive import AlphaFair, Custom, KolmPollak, Leximin
from welfair._welfare.functions.bargaining import KalaiSmorodinsky
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.threshold import EquityThreshold, LeximaxThreshold, UtilityThreshold

WelfareName = str | Callable[[Floats], Floats]

FAMILIES: dict[str, Any] = {
    family.name: family
    for family in (
        AlphaFair,
        Leximin,
        KolmPollak,
        UtilityThreshold,
        EquityThreshold,
        LeximaxThreshold,
        KalaiSmorodinsky,
    )
}
MOST_PARAMETERS = 1_001  # in one sweep
LARGEST_PARAMETER = 1e12  # past this only leximin is left, and scores could overflow


def parameter(value: float | str, name: str = "alpha") -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not (0 <= number <= LARGEST_PARAMETER or number == math.inf):
        raise InputError(f'{name} is "{value}". Give a number from 0 to 1e12, such as 0.5, or inf.')
    return number


def parameters(values: Any, name: str = "alpha") -> list[float]:
    """From a list, or from text such as `0,0.5,inf`."""
    given = values.split(",") if isinstance(values, str) else np.ravel(values).tolist()
    if not 0 < len(given) <= MOST_PARAMETERS:
        raise InputError(
            f"--alphas has {len(given):,} values. Give 1 to {MOST_PARAMETERS:,}, such as 0,1,inf."
        )
    return [parameter(value, name) for value in given]


def family(welfare: WelfareName | None) -> Any:
    """The class of a function that is named without the parameter it takes, and otherwise None."""
    found = FAMILIES.get(_folded(welfare or "alpha")) if not callable(welfare) else None
    return found if found and found.parameter_name else None


def resolve(alpha: float | str | None = None, welfare: WelfareName | None = None) -> Welfare:
    if welfare is None:
        return AlphaFair(1.0 if alpha is None else parameter(alpha))
    if alpha is not None:
        raise InputError("--alpha and --welfare both name the welfare function. Give one of them.")
    if callable(welfare):
        return Custom(welfare)
    name, colon, value = (part.strip() for part in _folded(welfare).partition(":"))
    names = list(FAMILIES)
    if name not in names:
        raise InputError(f'Unknown welfare "{name}".{suggestion(name, names)} Choose from {listing(names)}.')
    letter = FAMILIES[name].parameter_name
    if bool(letter) != bool(colon):
        form = f"{name}:{letter.upper()}, with a number for {letter.upper()}" if letter else f"{name} alone"
        raise InputError(f'Cannot use welfare "{welfare}". Write {form}.')
    function: Welfare = FAMILIES[name](parameter(value, letter)) if letter else FAMILIES[name]()
    return function


def _folded(name: object) -> str:
    return str(name).strip().lower().replace("_", "-")
