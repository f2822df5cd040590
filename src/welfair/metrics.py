"""Fairlearn's six parity functions, with its call signature, over welfair's audit.

Where a figure is undefined they give NaN and a warning with the reason, never 0 or 1.

>>> from welfair.metrics import demographic_parity_ratio
>>> demographic_parity_ratio([1, 0, 1, 0], [1, 0, 1, 1], sensitive_features=["A", "A", "B", "B"])
0.5
"""

import math
import warnings
from collections.abc import Mapping
from itertools import combinations
from typing import Any, Literal

import narwhals as nw
import numpy as np

from welfair._base.errors import InputError
from welfair._engines.open import open_engine
from welfair._parity.counts import difference, ratio
from welfair._parity.metrics import PARITIES
from welfair._parity.samples import Sample
from welfair._parity.tally import Groups
from welfair._spec.verbs import AuditSpec
from welfair._table.prepare import prepare
from welfair._table.tally import tally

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
    groups, notes = _groups(y_true, y_pred, features, weight)
    gaps = []
    for metric in PARITIES[parity].metrics:
        sample = Sample.of(metric, groups)
        has = ~np.isnan(sample.rates.value)
        notes += [
            f"{' / '.join(groups.names[at])} has no {metric.title}: {sample.reason(at)}."
            for at in np.flatnonzero(~has)[:5]
        ]
        if has.sum() < 2:
            notes.append(f"Fewer than two groups have a {metric.title}, so there is nothing to compare.")
            gaps = [math.nan]
            break
        x, n = sample.rates.numerator[has], sample.rates.denominator[has]
        best = np.argmax(x / n)
        other = (x[best], n[best]) if method == "between_groups" else (x.sum(), n.sum())
        if kind == "difference":
            gaps.append(float(np.abs(difference(x, n, *other)).max()))
        elif other[0]:
            gaps.append(float(np.fmin(ratio(x, n, *other), ratio(*other, x, n)).min()))
        else:
            notes.append(f"The {metric.title} is 0 in every group, so it has no ratio.")
    for note in notes:
        warnings.warn(str(note), stacklevel=3)
    if agg == "mean":
        return sum(gaps) / len(gaps) if len(gaps) == len(PARITIES[parity].metrics) else math.nan
    return (max if kind == "difference" else min)(gaps, default=math.nan)


def _groups(y_true: Any, y_pred: Any, features: Any, weight: Any) -> tuple[Groups, list[str]]:
    """The counts of the features' intersection, and what to warn of."""
    data = {f"sensitive_feature_{at}": column for at, column in enumerate(_columns(features))}
    roles: dict[str, Any] = {"group": list(data)}
    for role, name, values in [
        ("decision", "y_pred", y_pred),
        ("qualified", "y_true", y_true),
        ("weight", "sample_weight", weight),
    ]:
        if values is not None:
            roles[role], data[name] = name, _flat(values)
    spec = AuditSpec.of(roles)
    table = prepare(open_engine(_by_position(data), spec), spec)
    tallied = tally(table)
    counts, groups = tallied.tally, tallied.tables[-1]
    missing = {
        "decision": counts.undecided,
        "group": groups.unknown,
        "label": counts.unlabelled if counts.labelled else 0,
    }
    left_out = [
        f"{count:,.0f} rows have no {what} and are left out." for what, count in missing.items() if count
    ]
    return groups, [*table.notes, *tallied.notes, *left_out]


def _by_position(data: Mapping[str, Any]) -> dict[str, Any]:
    """Like Fairlearn, pair the rows by position, unless pandas shows that they are the same rows in another order."""
    indexes = {
        name: values.index for name, values in data.items() if nw.dependencies.is_pandas_series(values)
    }
    for (name, one), (other, two) in combinations(indexes.items(), 2):
        if not one.equals(two) and len(one) == len(two) and one.isin(two).all() and two.isin(one).all():
            raise InputError(
                f"{name} and {other} have the same index labels in another order, so their rows may not be the same "
                "people. Align them, or pass .to_numpy() to pair them by position."
            )
    return {
        name: values.reset_index(drop=True) if name in indexes else values for name, values in data.items()
    }


def _columns(features: Any) -> list[Any]:
    if getattr(features, "nlevels", 1) > 1:
        return [features.get_level_values(level) for level in range(features.nlevels)]
    frame = nw.from_native(features, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return [features[name] for name in frame.columns]
    if isinstance(features, Mapping):
        return list(features.values())
    return list(np.asarray(features, dtype=object).T) if np.ndim(features[:1]) == 2 else [features]


def _flat(values: Any) -> Any:
    """One column. Like Fairlearn, take -1 and 1 for no and yes."""
    if np.ndim(values[:1]) == 2 and np.shape(values)[1] == 1:
        values = values.iloc[:, 0] if hasattr(values, "iloc") else np.asarray(values)[:, 0]
    array = np.asarray(values)
    if array.dtype.kind in "if" and array.size and array.min() == -1 and (abs(array) == 1).all():
        return values == 1 if hasattr(values, "iloc") else array == 1
    return values
