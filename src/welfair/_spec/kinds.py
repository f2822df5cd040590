"""The kinds of value that an option can hold. Each check takes what Python, a flag or a config file may give."""

import math
import os
import re
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import as_text
from welfair._spec.capacity import Capacity
from welfair._spec.options import Kind

LARGEST_PARAMETER = 1e12  # of a welfare function. Past it only leximin is left, and scores could overflow
MOST_PARAMETERS = 1_001  # in one sweep
LEAST_RESAMPLES, MOST_RESAMPLES = 40, 10_000
_LARGEST_WHOLE = 10**15  # that a float holds exactly


def _wrong(name: str, value: Any, remedy: str) -> InputError:
    given = f'the text "{value}"' if isinstance(value, str) else value
    return InputError(f"{arg(name)} is {given}. {remedy}")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | Real):
        raise InputError(f"{arg(name)} takes one text or number, not a {type(value).__name__}.")
    return as_text(value)


def _expression(name: str, value: Any) -> str:
    if not isinstance(value, str | Real):
        raise InputError(
            f"{arg(name)} must be a column's name or an expression, not a {type(value).__name__}."
        )
    return as_text(value)


def _texts(name: str, value: Any) -> tuple[str, ...] | None:
    is_column = len(getattr(value, "shape", ())) == 1 and hasattr(value, "value_counts")
    if is_column and not hasattr(value, "nlevels"):  # a pandas Index, such as df.columns, holds names
        raise InputError(f"Give {arg(name)} names, such as those of columns, rather than a column's values.")
    if isinstance(value, Mapping):
        raise InputError(f"{arg(name)} takes a text or a list of them, not a table of keys and values.")
    return tuple(map(as_text, value if _is_several(value) else [value])) or None


def _pairs(name: str, value: Any) -> tuple[str, ...] | None:
    if isinstance(value, Mapping):
        value = [f"{key}={as_text(item)}" for key, item in value.items()]
    return _texts(name, value)


def _switch(name: str, value: Any) -> bool:
    if _is_several(value) or value not in (True, False):
        raise _wrong(name, value, "Give true or false without quotes, or in Python True or False.")
    return bool(value)


def whole_number(name: str, value: Any, most: int = _LARGEST_WHOLE) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= most:
        raise _wrong(name, value, f"Give a whole number from 0 to {most:,}.")
    return int(value)


def _resamples(name: str, value: Any) -> int:
    if 0 < whole_number(name, value, MOST_RESAMPLES) < LEAST_RESAMPLES:
        raise InputError(f"A 95% interval needs at least {LEAST_RESAMPLES} resamples. Try {arg(name, 200)}.")
    return int(value)


def _difference(name: str, value: Any) -> float:
    if not _is_number(value) or not 0 <= value < 1:
        raise _wrong(name, value, "Give a difference of rates from 0 to under 1, such as 0.01.")
    return float(value)


def _amount(name: str, value: Any) -> float:
    if not _is_number(value) or not 0 <= value <= sys.float_info.max:
        raise _wrong(name, value, "Give an amount of 0 or more.")
    return float(value)


def _two_numbers(name: str, value: Any) -> tuple[float, float]:
    if not (isinstance(value, list | tuple) and len(value) == 2 and all(map(_is_number, value))):
        raise _wrong(name, value, "Give two numbers.")
    return value[0], value[1]


def parameter(name: str, value: Any) -> float:
    """Alpha, or what takes its place in another welfare function."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (0 <= number <= LARGEST_PARAMETER or number == math.inf):
        raise InputError(f'{name} is "{value}". Give a number from 0 to 1e12, such as 0.5, or inf.')
    return number


def parameters(name: str, values: Any) -> tuple[float, ...]:
    """From a list, or from text such as `0,0.5,inf`."""
    if isinstance(values, str):
        values = values.split(",")
    given = list(values) if _is_several(values) else [values]
    if not 0 < len(given) <= MOST_PARAMETERS:
        raise InputError(
            f"{arg(name)} has {len(given):,} values. Give 1 to {MOST_PARAMETERS:,}, such as 0,1,inf."
        )
    return tuple(parameter(f"A value of {arg(name)}", value) for value in given)


def _welfare(name: str, value: Any) -> Any:
    return value if callable(value) else _text(name, value)


def _decimal_mark(name: str, value: Any) -> str:
    if value not in (".", ","):
        raise _wrong(name, value, 'Give the decimal mark: "." or ",".')
    return str(value)


def _separator(name: str, value: Any) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(value).lower(), value)
    if not (isinstance(mark, str) and re.fullmatch(r"[\t !#-/:-@\[-`{-~]", mark)):
        raise _wrong(name, value, 'Give one mark, such as ";" or " ", or the word tab.')
    return mark


def _names(name: str, value: Any) -> tuple[str, ...] | None:
    names = _texts(name, value.split(",") if isinstance(value, str) else value)
    return tuple(each.strip() for each in names) if names else None


def _year(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1000 <= int(value) <= 9000:
        raise _wrong(name, value, "Give a year in four digits, such as 1930.")
    return int(value)


def _path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise _wrong(name, value, "Give a file's name.")
    if re.search("[\0-\x1f]", str(value)):
        raise InputError(
            f"{arg(name)} holds a control character, as a backslash before n, r or t becomes in double quotes. "
            "Write the path with forward slashes."
        )
    return str(os.fspath(value))


TEXT = Kind("str", str, _text)
TEXTS = Kind("str or list of str", list[str], _texts)
PAIRS = Kind("str, list of str or dict", list[str], _pairs)
EXPRESSION = Kind("str or number", str, _expression)  # of the table's columns, which `prepare` resolves
SWITCH = Kind("bool", bool, _switch)
WHOLE_NUMBER = Kind("int", int, whole_number)
RESAMPLES = Kind("int", int, _resamples)
DIFFERENCE = Kind("float", float, _difference)
AMOUNT = Kind("float", float, _amount)
TWO_NUMBERS = Kind("two floats", tuple[float, float], _two_numbers)
PARAMETER = Kind("float or str", str, lambda name, value: parameter(arg(name), value))
PARAMETERS = Kind("list of float, or str", str, parameters)
CAPACITY = Kind("int, float or str", str, lambda _, value: Capacity.parse(value))
WELFARE = Kind("str or function", str, _welfare)
DECIMAL_MARK = Kind("str", str, _decimal_mark)
SEPARATOR = Kind("str", str, _separator)
NAMES = Kind("list of str, or str", str, _names)
YEAR = Kind("int", int, _year)
PATH = Kind("str or path", str, _path)  # in a config file, it is relative to that file
