import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

pytest.importorskip("sklearn")

from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import welfair as wf
from welfair._welfare.functions.registry import resolve
from welfair._welfare.people import People
from welfair.sklearn import WelfareScorer, WelfareSelector

UTILITIES = {"gain": 3, "loss": 1, "baseline": "income"}


def applicants(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"id": np.arange(n) + seed * n, "decile": rng.integers(1, 11, n)})
    X["income"] = rng.uniform(2, 9, n)
    return X, (rng.random(n) < X["decile"] / 11).to_numpy().astype(int)


def on(*columns, classifier=None):
    scale = make_column_transformer((StandardScaler(), list(columns)))
    return make_pipeline(scale, classifier or LogisticRegression())


def selector(estimator=None, **changes):
    return WelfareSelector(estimator or on("decile"), **{"capacity": 0.25, **UTILITIES, **changes})


def assert_rate(selected, rate, held_out):
    """Within three standard errors, of the held-out sample and the new one together."""
    assert abs(selected.mean() - rate) < 3 * np.sqrt(rate * (1 - rate) * (1 / held_out + 1 / len(selected)))


def first_column(X):
    return X[:, 0]


@parametrize_with_checks([WelfareSelector(LogisticRegression(), capacity=0.5, gain=1, loss=1, baseline=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"alpha": 0},
        {"alpha": 200},
        {"welfare": "leximin"},
        {"welfare": "kolm-pollak:2"},
        {"welfare": np.sqrt},
        {"baseline": 5},  # whole deciles tie
        {"baseline": 5, "capacity": 0.95, "fill": True},
    ],
    ids=str,
)
def test_new_applicants_are_selected_at_the_target_rate_whatever_the_batch(changes):
    fitted = selector(**changes).fit(*applicants(20_000, 0))
    X, _ = applicants(20_000, 1)
    selected = fitted.predict(X)
    assert_rate(selected, fitted.capacity, 5_000)
    assert fitted.rate_ == pytest.approx(fitted.capacity)
    assert [fitted.predict(X[i : i + 1])[0] for i in range(25)] == selected[:25].tolist()
    assert (pickle.loads(pickle.dumps(fitted)).predict(X[::-1])[::-1] == selected).all()


@pytest.mark.parametrize("changes", [{"alpha": 2}, {"alpha": 0}, {"welfare": "leximin"}], ids=str)
def test_on_the_held_out_rows_it_makes_the_best_selection(changes):
    X, y = applicants(2_000, 0)
    X["income"] = X["income"].round()
    classifier = on("decile").fit(X, y)
    fitted = selector(FrozenEstimator(classifier), **changes).fit(X, y)
    p = classifier.predict_proba(X)[:, 1]
    people = People(3 * p - (1 - p), X["income"].to_numpy())
    assert fitted.chance(X) == pytest.approx(resolve(**changes).choose(people, 500, fill=False))


def test_identical_rows_get_a_fresh_lottery_and_a_warning():
    X, y = applicants(8_000, 0)
    with pytest.warns(UserWarning, match="identical rows"):
        fitted = selector(baseline=5).fit(X[["decile"]], y)
    assert not fitted.repeatable_
    assert fitted.predict(applicants(50_000, 1)[0][["decile"]]).mean() == pytest.approx(0.25, abs=0.04)


def test_nobody_is_selected_to_their_expected_harm():
    X, y = applicants(4_000, 0)
    fitted = selector(capacity="95%").fit(X, y)
    assert (fitted.predict(X) == (fitted.estimator_.predict_proba(X)[:, 1] > 1 / 4)).all()
    assert fitted.rate_ < 0.85


def test_labels_frames_and_functions_agree():
    X, y = applicants(2_000, 0)
    X = X[["income", "decile"]]
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    expected = selector(frozen).fit(X, y).predict(X)
    assert (selector(frozen).fit(pl.DataFrame(X.to_dict("list")), y).predict(X) == expected).all()
    words = np.where(y, "good", "late")
    frozen = FrozenEstimator(LogisticRegression().fit(X.to_numpy(), words))
    fitted = selector(frozen, baseline=first_column, qualified="good").fit(X.to_numpy(), words)
    assert ((fitted.predict(X.to_numpy()) == "good") == expected).all()


def test_a_grid_search_over_a_pipeline_prefers_the_model_with_more_welfare():
    X, y = applicants(4_000, 0)
    keep = make_column_transformer(("passthrough", ["decile", "income"]), verbose_feature_names_out=False)
    pipeline = make_pipeline(keep.set_output(transform="pandas"), selector())
    models = [on("income"), on("decile", classifier=DecisionTreeClassifier(max_depth=3))]
    grid = {"welfareselector__estimator": models}
    search = GridSearchCV(pipeline, grid, scoring=WelfareScorer(**UTILITIES), cv=3).fit(X, y)
    assert search.best_index_ == 1
    selected = pickle.loads(pickle.dumps(search)).predict(X)
    utility = X["income"] + selected * np.where(y, 3, -1)
    assert search.score(X, y) == pytest.approx(np.exp(np.log(utility).mean()))
    assert search.best_estimator_.score(X, y) == search.score(X, y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"capacity": 500}, "share of applicants"),
        ({"welfare": "utility-threshold:1"}, "who else applies"),
        ({"baseline": "incme"}, 'Did you mean "income"'),
        ({"baseline": 0}, "needs positive utilities"),
        ({"baseline": None}, "a number, the name of a column"),
        ({"gain": np.nan}, "gain is missing"),
        ({"gain": lambda X: [1, 2]}, "one number for each"),
        ({"qualified": "yes"}, 'the labels are "0", "1"'),
        ({"holdout": 1}, "between 0 and 1"),
        ({"welfare": np.square}, "concave"),
        ({"estimator": LinearSVC()}, "no predict_proba"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(wf.InputError, match=message):
        selector(**changes).fit(*applicants(200, 0))
