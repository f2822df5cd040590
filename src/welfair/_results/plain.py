"""A result as the plain values of its JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from welfair._parity.metrics import ByMetric

SCHEMA = 1
NOT_IN_JSON = {"json": False}  # the metadata of a field that is only for showing the result


def plain(value: Any) -> Any:
    """Strict JSON values: NaN becomes None and infinity "inf"."""
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else str(value)
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return plain(_keys(value))
    return [plain(item) for item in value]


def _keys(record: Any) -> dict[str, Any]:
    """A field that is None is undefined, and stays. But if None is its default, nobody asked for it, and it goes."""
    keys: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        is_hidden = field.name.startswith("_") or field.metadata == NOT_IN_JSON
        if isinstance(record, ByMetric) and value is record.by_metric:
            keys.update(value)
        elif not is_hidden and not (value is None and field.default is None):
            keys[field.name] = value
    return keys
