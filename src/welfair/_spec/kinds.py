"""Checks that the verbs make on their arguments, before any data is read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from welfair._base.errors import InputError
from welfair._table.prepare import as_list

LEAST_RESAMPLES, MOST_RESAMPLES = 40, 10_000
Number = int | float | np.integer | np.floating


def whole_number(name: str, value: Any, most: int = 10**15) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value <= most:
        raise InputError(f'{name} is "{value}". Give a whole number from 0 to {most:,}.')
    return int(value)


def share(name: str, value: Any) -> float:
    if not isinstance(value, Number) or not 0 <= value < 1:
        raise InputError(f'{name} is "{value}". Give a difference of rates from 0 to under 1, such as 0.01.')
    return float(value)


def check_comparing(given: Mapping[str, Any]) -> None:
    """The arguments that `audit` and `sweep` share."""
    whole_number("--min-group", given["min_group"])
    whole_number("--seed", given["seed"])
    if 0 < whole_number("--resamples", given["resamples"], MOST_RESAMPLES) < LEAST_RESAMPLES:
        raise InputError(f"A 95% interval needs at least {LEAST_RESAMPLES} resamples. Try --resamples 200.")
    share("--tolerance", given["tolerance"])
    refuse({"Name at least one --group, such as --group sex.": not as_list(given["group"])})


def refuse(faults: Mapping[str, object]) -> None:
    """Raise the first message whose condition holds."""
    for message, found in faults.items():
        if found:
            raise InputError(message)
