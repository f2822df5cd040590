"""Fairlearn's six parity functions, with its call signature, over welfair's audit.

Where a figure is undefined they give NaN and a warning with the reason, never 0 or 1.

>>> from welfair.metrics import demographic_parity_ratio
>>> demographic_parity_ratio([1, 0, 1, 0], [1, 0, 1, 1], sensitive_features=["A", "A", "B", "B"])
0.5
"""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import narwhals as nw
import numpy as np

from welfair._base.errors import InputError
from welfair._parity.metrics import PARITIES, RATES
from welfair._parity.samples import Samples, difference, ratio
from welfair._parity.tally import MISSING
from welfair._table.cells import Reading
from welfair._table.prepare import Dataset

__all__ = [
    "demographic_parity_difference",
    "demographic_parity_ratio",
    "equal_opportunity_difference",
    "equal_opportunity_ratio",
    "equalized_odds_difference",
    "equalized_odds_ratio",
]

Method = Literal["between_groups", "to_overall"]
Aggregate = Literal["worst_case", "mean"]


def demographic_parity_difference(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
) -> float:
    """The highest selection rate minus the lowest."""
    return _gap("demographic_parity", "difference", None, y_pred, sensitive_features, method, sample_weight)


def demographic_parity_ratio(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
) -> float:
    """The lowest selection rate over the highest."""
    return _gap("demographic_parity", "ratio", None, y_pred, sensitive_features, method, sample_weight)


def equal_opportunity_difference(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
) -> float:
    """The highest true positive rate minus the lowest."""
    return _gap("equal_opportunity", "difference", y_true, y_pred, sensitive_features, method, sample_weight)


def equal_opportunity_ratio(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
) -> float:
    """The lowest true positive rate over the highest."""
    return _gap("equal_opportunity", "ratio", y_true, y_pred, sensitive_features, method, sample_weight)


def equalized_odds_difference(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    agg: Aggregate = "worst_case",
) -> float:
    """The larger, or the mean, of the differences in true and false positive rates."""
    return _gap(
        "equalized_odds", "difference", y_true, y_pred, sensitive_features, method, sample_weight, agg
    )


def equalized_odds_ratio(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    agg: Aggregate = "worst_case",
) -> float:
    """The smaller, or the mean, of the ratios of true and false positive rates."""
    return _gap("equalized_odds", "ratio", y_true, y_pred, sensitive_features, method, sample_weight, agg)


def _gap(
    parity: str,
    kind: str,
    y_true: Any,
    y_pred: Any,
    features: Any,
    method: str,
    weight: Any,
    agg: str = "worst_case",
) -> float:
    if method not in ("between_groups", "to_overall") or agg not in ("worst_case", "mean"):
        raise InputError('method is "between_groups" or "to_overall", and agg is "worst_case" or "mean".')
    samples, notes = _samples(y_true, y_pred, features, weight)
    gaps = []
    for rate in PARITIES[parity].rates:
        row = samples.rates.index(rate)
        has = ~np.isnan(samples.value[row])
        notes += [
            f"{' / '.join(samples.groups.names[at])} has no {RATES[rate].title}: {samples.reason(rate, at)}."
            for at in np.flatnonzero(~has)[:5]
        ]
        if has.sum() < 2:
            notes.append(f"Fewer than two groups have a {RATES[rate].title}, so there is nothing to compare.")
            gaps = [math.nan]
            break
        x, n = samples.top[row, has], samples.bottom[row, has]
        best = np.argmax(x / n)
        other = (x[best], n[best]) if method == "between_groups" else (x.sum(), n.sum())
        if kind == "difference":
            gaps.append(float(np.abs(difference(x, n, *other)).max()))
        elif other[0]:
            gaps.append(float(np.fmin(ratio(x, n, *other), ratio(*other, x, n)).min()))
        else:
            notes.append(f"The {RATES[rate].title} is 0 in every group, so it has no ratio.")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if agg == "mean":
        return sum(gaps) / len(gaps) if len(gaps) == len(PARITIES[parity].rates) else math.nan
    return (max if kind == "difference" else min)(gaps, default=math.nan)


def _samples(y_true: Any, y_pred: Any, features: Any, weight: Any) -> tuple[Samples, list[str]]:
    table = nw.from_native(features, eager_only=True, pass_through=True)
    if isinstance(table, nw.DataFrame | Mapping):
        columns = [features[name] for name in (table.columns if isinstance(table, nw.DataFrame) else table)]
    else:
        columns = list(np.asarray(features, dtype=object).T) if np.ndim(features[:1]) == 2 else [features]
    groups = {f"sensitive_feature_{at}": column for at, column in enumerate(columns)}
    given = {
        "decision": ("y_pred", y_pred),
        "qualified": ("y_true", y_true),
        "weight": ("sample_weight", weight),
    }
    named = {role: name for role, (name, values) in given.items() if values is not None}
    data = {name: _flat(values) for name, values in given.values() if values is not None}
    dataset = Dataset(data | groups, Reading(), list(groups), **named)
    dataset.resolve()
    tally = dataset.tally()
    found = tally.by(range(len(groups)))
    missing = {"decision": tally.sums[:, 0, MISSING].sum(), "group": found.sums[-1, 0].sum()}
    missing["label"] = tally.sums[:, 0, :, MISSING].sum() * tally.labelled
    left_out = [
        f"{count:,.0f} rows have no {what} and are left out." for what, count in missing.items() if count
    ]
    return Samples.of(found), dataset.notes + left_out


def _flat(values: Any) -> Any:
    """One column. Like Fairlearn, take -1 and 1 for no and yes."""
    if np.ndim(values[:1]) == 2 and np.shape(values)[1] == 1:
        values = values.iloc[:, 0] if hasattr(values, "iloc") else np.asarray(values)[:, 0]
    if (
        (array := np.asarray(values)).dtype.kind in "if"
        and array.size
        and array.min() == -1
        and (abs(array) == 1).all()
    ):
        return values == 1 if hasattr(values, "iloc") else array == 1
    return values
