"""From the values that a list, an array or a sheet holds to one column."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.words import as_text
from welfair._table.cells import LIKE_THOUSANDS


def series(name: str, values: Any) -> pl.Series:
    is_flat = hasattr(values, "__len__") and getattr(values, "ndim", 1) == 1
    if isinstance(values, str | bytes | Mapping | set) or not is_flat:
        raise InputError(f'Column "{name}" is not a flat list or array. Give one value for each person.')
    kind = getattr(values, "dtype", None)
    if str(getattr(kind, "categories", kind)).lower().startswith(("period", "interval")):
        return _as_cells(values)  # as pandas shows them, not as it stores them
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    if isinstance(values, list | tuple):
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {date, datetime}:
            values = [datetime.combine(day, time()) if type(day) is date else day for day in values]
        elif kinds == {int, float}:
            return pl.Series(values, dtype=pl.Float64, strict=False)
        elif len(kinds) > 1:
            return _as_cells(values)
    try:
        # Polars would share these arrays' memory, and a result must not change when the caller's data does.
        converted = pl.Series(values.copy() if str(kind) == "float64" else values)
    except (TypeError, ValueError, OverflowError, ImportError, pl.exceptions.PolarsError):
        return _as_cells(values)
    return _as_cells(values) if converted.dtype == pl.Object else converted


def _as_cells(values: Any) -> pl.Series:
    """Values of mixed types are read as a file's cells would be."""
    return pl.Series(list(map(_as_cell, values)), dtype=pl.String)


def _as_cell(value: Any) -> str | None:
    if type(value).__name__ in ("NoneType", "NAType", "NaTType") or (
        isinstance(value, Real) and math.isnan(value)
    ):
        return None
    text = value.decode(errors="replace") if isinstance(value, bytes) else as_text(value)
    return f"{text}0" if not isinstance(value, str) and re.match(LIKE_THOUSANDS, text) else text
