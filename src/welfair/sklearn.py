"""A welfare-maximising policy as a scikit-learn estimator, and welfare as a score for model selection."""

import hashlib
import math
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import train_test_split
    from sklearn.utils import _safe_indexing, check_random_state, column_or_1d, get_tags, indexable
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import assert_all_finite, check_is_fitted
except ImportError as error:
    raise ImportError('welfair.sklearn needs scikit-learn: pip install "welfair[sklearn]"') from error

from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.words import listing, persons, suggestion
from welfair._spec.capacity import Capacity
from welfair._spec.parts import WelfareName
from welfair._welfare.benefit import expected_benefit
from welfair._welfare.functions.additive import Additive
from welfair._welfare.functions.base import Welfare
from welfair._welfare.functions.registry import resolve
from welfair._welfare.people import People
from welfair._welfare.policy import Policy

__all__ = ["WelfareScorer", "WelfareSelector"]

Amount = float | str | Callable[[Any], Any]  # the same for everyone, a column of X, or a function of X


class WelfareSelector(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Select the share of applicants that maximises welfare, by a cut-off learned on held-out data.

    An applicant whom the classifier gives a probability p of being qualified has the benefit
    `p * gain - (1 - p) * loss`. Each decision uses that applicant's row alone, and needs no group.

    Parameters
    ----------
    estimator : a binary classifier with `predict_proba`
        Put any preprocessing inside it, so that `gain`, `loss` and `baseline` see the columns unscaled.
    capacity : the share to select, such as 0.25 or "25%"
    gain, loss, baseline : a number, the name of a column of X, or a function of X
        What selection adds if the applicant is qualified, what it takes if not, and utility if rejected.
    alpha, welfare : the welfare function, as in `welfair.select`. It must rank people one at a time.
    fill : whether to reach the capacity even by selecting people whom that is expected to harm
    qualified : the label of the qualified in y, by default the greater of the two
    holdout : the share of the rows that sets the cut-off. A `FrozenEstimator` leaves all of them for that.
    random_state : seeds the split and the lottery among applicants who tie at the cut-off

    Attributes
    ----------
    estimator_ : the fitted classifier
    cutoff_ : the benefit and baseline of the held-out applicant who took the last place
    tie_chance_ : the chance of an applicant who ties with that one
    rate_ : the share of the held-out applicants selected, under `capacity` if too few of them benefit
    repeatable_ : whether the same row always gets the same decision

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(8000, random_state=0)
    >>> selector = WelfareSelector(LogisticRegression(), capacity="30%", gain=2, loss=1, baseline=5)
    >>> print(selector.fit(X[:6000], y[:6000]).predict(X[6000:]).mean().round(1))
    0.3
    """

    def __init__(
        self,
        estimator: Any,
        *,
        capacity: float | str,
        gain: Amount,
        loss: Amount,
        baseline: Amount,
        alpha: float | None = None,
        welfare: WelfareName | None = None,
        fill: bool = False,
        qualified: object = None,
        holdout: float = 0.25,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.capacity = capacity
        self.gain = gain
        self.loss = loss
        self.baseline = baseline
        self.alpha = alpha
        self.welfare = welfare
        self.fill = fill
        self.qualified = qualified
        self.holdout = holdout
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the classifier on some of the rows, and learn the cut-off on the others."""
        capacity, function = Capacity.parse(self.capacity), resolve(self.alpha, self.welfare)
        if not capacity.is_share:
            raise InputError(
                f'capacity is {self.capacity}. Give a share of applicants, such as 0.25 or "25%".'
            )
        if not isinstance(function, Additive):
            raise InputError(
                f"{function} depends on who else applies, so it cannot decide on one applicant at a time. "
                "Use alpha, kolm-pollak:K, leximin or your own function, or welfair.select for a whole batch."
            )
        random = check_random_state(self.random_state)
        self._seed = random.bytes(16)
        held_out = self._fit_classifier(X, y, random)

        people = self._people(held_out, function)
        self._policy = Policy.fit(function, people, float(capacity.amount * len(people)), fill=self.fill)
        self.cutoff_, self.tie_chance_ = asdict(self._policy.cutoff), self._policy.tie_chance
        chance = self._policy.chance(people)
        self.rate_ = float(chance.mean())

        # Identical rows win or lose together, which must not move the rate by more than sampling does.
        _, copies = np.unique(self._random_keys(held_out, (chance > 0) & (chance < 1)), return_counts=True)
        variance = self.tie_chance_ * (1 - self.tie_chance_) * float(copies @ (copies - 1))
        self.repeatable_ = variance <= len(people) * self.rate_ * (1 - self.rate_)
        if not self.repeatable_:
            warnings.warn(
                f"At the cut-off, {persons(copies.max())} of those held out have identical rows. To meet the "
                "capacity, predict will draw a new lottery for such applicants on every call. For decisions "
                "that repeat, add a column to X that tells applicants apart, and drop it in the estimator.",
                stacklevel=2,
            )
        return self

    def chance(self, X: Any) -> Floats:
        """Each applicant's chance of selection: 1, 0, or `tie_chance_` at the cut-off."""
        check_is_fitted(self, "cutoff_")
        return self._policy.chance(self._people(X, self._policy.function))

    def predict(self, X: Any) -> Any:
        """The label of the qualified for those selected, and the other label for the rest."""
        chance = self.chance(X)
        selected, tied = chance == 1, (chance > 0) & (chance < 1)
        draw = self._random_keys(X, tied) if self.repeatable_ else np.random.default_rng().random(tied.sum())
        selected[tied] = draw < chance[tied]
        return self.classes_[np.where(selected, self._column, 1 - self._column)]

    def score(self, X: Any, y: Any) -> float:
        """The welfare that the decisions on X bring about, given who turned out to be qualified."""
        names = "gain", "loss", "baseline", "alpha", "welfare", "qualified"
        return WelfareScorer(**{name: getattr(self, name) for name in names})(self, X, y)

    def _fit_classifier(self, X: Any, y: Any, random: np.random.RandomState) -> Any:
        """Returns the rows that the classifier has not seen."""
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(f"{self.estimator} has no predict_proba. Wrap it in CalibratedClassifierCV.")
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_, held_out = self.estimator, X
        else:
            if not (isinstance(self.holdout, float) and 0 < self.holdout < 1):
                raise InputError(f"holdout is {self.holdout}. Give a share between 0 and 1, such as 0.25.")
            y = column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            if (kind := type_of_target(y, input_name="y", raise_unknown=True)) != "binary":
                raise InputError(f"Only binary classification is supported, and y is {kind}.")
            X, held_out, y, _ = train_test_split(
                X, y, test_size=self.holdout, stratify=y, random_state=random
            )
            self.estimator_ = clone(self.estimator).fit(X, y)
        self.classes_ = self.estimator_.classes_
        self._column = _position(self.qualified, self.classes_)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return held_out

    def _people(self, X: Any, function: Welfare) -> People:
        probability = np.asarray(self.estimator_.predict_proba(X), float)[:, self._column]
        return _applicants(self, function, X, probability)

    def _random_keys(self, X: Any, tied: Bools) -> Floats:
        """A number from 0 to 1 for each tied applicant, which only their row and the seed decide."""
        if not tied.any():
            return np.zeros(0)
        rows = _safe_indexing(indexable(X)[0], np.flatnonzero(tied))
        table = (row.toarray() for row in rows) if hasattr(rows, "toarray") else np.asarray(rows, object)
        texts = (repr(list(map(_steady, np.ravel(row)))) for row in table)
        digests = (hashlib.blake2b(text.encode(), digest_size=6, key=self._seed).digest() for text in texts)
        return np.array([int.from_bytes(digest) / 2**48 for digest in digests])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # it aims at welfare for a given rate, not at accuracy
        return tags


@dataclass(frozen=True, kw_only=True)
class WelfareScorer:
    """The welfare that a classifier's decisions bring about, for `scoring=` in scikit-learn.

    A selected applicant ends with `baseline + gain` if qualified and `baseline - loss` if not. The score is
    the utility that would be as good if everyone had it. The arguments are those of `WelfareSelector`.

    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [1], [2], [3]], [1, 1, 1, 0]
    >>> WelfareScorer(gain=2, loss=1, baseline=5, alpha=0)(DummyClassifier().fit(X, y), X, y)
    6.25
    """

    gain: Amount
    loss: Amount
    baseline: Amount
    alpha: float | None = None
    welfare: WelfareName | None = None
    qualified: object = None

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        function, y = resolve(self.alpha, self.welfare), column_or_1d(y)
        if function.uses_groups:
            raise InputError(f"{function} needs groups, which a scorer does not see. Use welfair.audit.")
        label = estimator.classes_[_position(self.qualified, estimator.classes_)]
        if not (known := np.isin(y, estimator.classes_)).all():
            raise InputError(f'y holds "{y[~known][0]}", and the labels are {listing(estimator.classes_)}.')
        selected = np.asarray(estimator.predict(X)) == label
        return function.value(_applicants(self, function, X, 1.0 * (y == label)), 1.0 * selected)


def _steady(value: object) -> float | str:
    """A batch can turn 1 into 1.0 and None into NaN, which must not change a random key."""
    if isinstance(value, Real):
        return float(value) + 0  # which also turns -0.0 into 0.0
    return math.nan if value is None else str(value)


def _position(qualified: object, classes: Any) -> int:
    labels = list(classes)
    if len(labels) != 2:
        raise InputError(f"Only binary classification is supported, and the classes are {listing(labels)}.")
    if qualified is not None and qualified not in labels:
        raise InputError(f'qualified is "{qualified}", and the labels are {listing(labels)}.')
    return 1 if qualified is None else labels.index(qualified)


def _applicants(
    given: WelfareSelector | WelfareScorer, function: Welfare, X: Any, probability: Floats
) -> People:
    gain, loss, baseline = (
        _amounts(name, getattr(given, name), X, len(probability)) for name in ("gain", "loss", "baseline")
    )
    people = People(expected_benefit(probability, gain, loss), baseline)
    if not np.isfinite(people.benefit).all():
        raise InputError("The classifier gave a probability that is not a finite number.")
    if function.needs_positive and (lowest := np.minimum(baseline, people.outcome)).min() <= 0:
        raise InputError(
            f"Utility is 0 or less for {persons(int(np.sum(lowest <= 0)))} (as low as {lowest.min():g}), "
            f"and {function} needs positive utilities. State a shift in baseline, or use "
            'welfare="kolm-pollak:K".'
        )
    function.check(people)
    return people


def _amounts(name: str, given: Amount, X: Any, rows: int) -> Floats:
    if isinstance(given, str):
        columns = [str(column) for column in getattr(X, "columns", [])]
        if given not in columns:
            held = (
                f"Its columns are {listing(columns)}."
                if columns
                else "Give a data frame, or a function of X."
            )
            raise InputError(
                f'{name} is "{given}", and X has no such column.{suggestion(given, columns)} {held}'
            )
    values = X[given] if isinstance(given, str) else given(X) if callable(given) else given
    try:
        amounts = np.broadcast_to(np.asarray(values, float), rows)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must give one number for each of the {rows:,} rows: {error}") from error
    if not (isinstance(given, str | Real) or callable(given)):
        raise InputError(f"{name} must be a number, the name of a column of X, or a function of X.")
    if not (finite := np.isfinite(amounts)).all():
        raise InputError(
            f"{name} is missing or infinite for {persons(int(np.sum(~finite)))}. Fill it in or drop them."
        )
    return amounts
