"""From `alpha`, or `welfare` as NAME[:PARAMETER], to a welfare function. A new one is added to `FAMILIES`."""

from typing import Any

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import listing, suggestion
from welfair._spec.kinds import parameter
from welfair._spec.parts import WelfareName
from welfair._welfare.functions.additive import AlphaFair, Custom, KolmPollak, Leximin
from welfair._welfare.functions.bargaining import KalaiSmorodinsky
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.threshold import EquityThreshold, LeximaxThreshold, UtilityThreshold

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


def resolve(alpha: float | str | None = None, welfare: WelfareName | None = None) -> Welfare:
    if welfare is None:
        return AlphaFair(1.0 if alpha is None else parameter(arg("alpha"), alpha))
    if alpha is not None:
        raise InputError(
            f"{arg('alpha')} and {arg('welfare')} both name the welfare function. Give one of them."
        )
    if callable(welfare):
        return Custom(welfare)
    name, colon, value = (part.strip() for part in _folded(welfare).partition(":"))
    if name not in FAMILIES:
        hint = f"{suggestion(name, FAMILIES)} Choose from {listing(FAMILIES)}."
        raise InputError(f'Unknown welfare "{name}".{hint}', "welfare")
    letter = FAMILIES[name].parameter_name
    if bool(letter) != bool(colon):
        form = f"{name}:{letter.upper()}, with a number for {letter.upper()}" if letter else f"{name} alone"
        raise InputError(f"Cannot use {arg('welfare', welfare)}. Write {form}.")
    function: Welfare = FAMILIES[name](parameter(letter, value)) if letter else FAMILIES[name]()
    return function


def family(welfare: WelfareName | None) -> Welfare | None:
    """Where a function is named without the parameter that it takes, its member at 1."""
    found = None if callable(welfare) else FAMILIES.get(_folded(welfare or "alpha"))
    return found(1.0) if found and found.parameter_name else None


def _folded(name: object) -> str:
    return str(name).strip().lower().replace("_", "-")
