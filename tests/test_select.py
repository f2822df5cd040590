"""Theorem 3.1 against brute force and exact arithmetic."""

import math
from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import welfair as wf
from welfair._welfare.functions import additive
from welfair._welfare.solvers.cutoff import last_score

mpmath.mp.dps = 700
ALPHAS = [0, 0.5, 1, 1 + 1e-9, 3, 50, 400]


def select(a, b, capacity, **more):
    return wf.select({"a": a, "b": b}, benefit="a", baseline="b", capacity=capacity, **more)


def utility(u, alpha):
    return mpmath.log(u) if alpha == 1 else mpmath.mpf(u) ** (1 - mpmath.mpf(alpha)) / (1 - mpmath.mpf(alpha))


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(-3, 6), st.integers(4, 8)), min_size=1, max_size=7),
    st.sampled_from([0, 1, 2, 3, 30, math.inf]),
    st.booleans(),
    st.data(),
)
def test_selection_is_the_best_subset(people, alpha, fill, data):
    places = data.draw(st.integers(1, len(people)))

    def welfare(subset):
        after = [b + a * (at in subset) for at, (a, b) in enumerate(people)]
        if alpha in (1, math.inf):
            return math.prod(after) if alpha == 1 else sorted(after)
        return sum(Fraction(u) ** (1 - alpha) / (1 - alpha) for u in after)

    sizes = [places] if fill else range(places + 1)
    best = max(welfare(subset) for size in sizes for subset in combinations(range(len(people)), size))
    chosen = select(*map(list, zip(*people)), places, alpha=alpha, fill=fill)
    assert welfare(set(np.flatnonzero(chosen.selected))) == best
    assert chosen.selected.sum() == approx(chosen.chance.sum())
    assert chosen.selected.sum() in sizes


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("scale", [1, 50_000])
def test_selection_and_welfare_equal_exact_arithmetic(alpha, scale):
    generator = np.random.default_rng(1)
    b = generator.uniform(0.5, 2, 120) * scale
    a = generator.uniform(-0.3, 1, 120) * scale
    b[:30] = b[0]  # at large alphas these differ only in digits that a float does not have
    before = [utility(x, alpha) for x in b]
    gain = [utility(mpmath.mpf(x) + y, alpha) - u for x, y, u in zip(b, a, before)]
    order = sorted(range(120), key=lambda at: -gain[at])
    for places in (5, 40, 70, 110):
        chosen = select(a, b, places, alpha=alpha, fill=True)
        assert set(np.flatnonzero(chosen.selected)) == set(order[:places])
        mean = (sum(before) + sum(gain[at] for at in order[:places])) / 120
        power = 1 - mpmath.mpf(alpha)
        equivalent = mpmath.exp(mean) if alpha == 1 else (mean * power) ** (1 / power)
        assert chosen.summary.welfare.optimal == approx(float(equivalent), rel=1e-12)
        assert chosen.summary.price_of_fairness == approx(
            np.sort(a)[-places:].sum() - a[order[:places]].sum(), abs=1e-6
        )
    assert np.argsort(chosen.rank).tolist() == order


SHAPES = {
    "plain": lambda g, n: (g.uniform(-0.2, 1, n), g.uniform(0.5, 3, n)),
    "ties": lambda g, n: (g.integers(-2, 8, n) / 10, g.integers(1, 4, n) * 1.0),
    "tails": lambda g, n: (g.lognormal(0, 3, n), g.lognormal(0, 3, n)),
    "one baseline": lambda g, n: (g.normal(0.3, 0.3, n), np.full(n, 5.0)),
    "sorted": lambda g, n: (np.sort(g.uniform(0, 1, n)), np.sort(g.uniform(1e4, 1e4 + 1, n))),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_bracketing_a_large_crowd_changes_nothing(monkeypatch, shape):
    a, b = SHAPES[shape](np.random.default_rng(2), 20_000)
    for alpha in (0, 0.4, 1, 2.3, 80, math.inf):
        for places in (1, 7_000, 19_000, 20_000):
            monkeypatch.setattr(additive, "FROM_ROWS", 10**9)
            plain = select(a, b, places, alpha=alpha, fill=True).chance
            monkeypatch.setattr(additive, "FROM_ROWS", 1)
            assert (select(a, b, places, alpha=alpha, fill=True).chance == plain).all()


def test_equal_ratios_go_to_the_worse_off_whatever_the_rounding():
    a, b = [0.3, 0.7, 0.1, 0.9], [1.2, 2.8, 0.4, 3.6]
    assert select(a, b, 2).selected.tolist() == [True, False, True, False]
    assert select(a, b, 2).rank.tolist() == [2, 3, 1, 4]


def test_the_lottery_gives_each_tied_person_their_chance():
    wins = sum(
        select([1] * 5 + [2], [1] * 6, 3, seed=seed).selected.astype(int) for seed in range(1000, 2000)
    )
    assert wins[5] == 1000
    assert wins[:5] / 1000 == approx([0.4] * 5, abs=0.05)


@pytest.mark.parametrize(
    ("capacity", "places"), [(0.29, 29), ("29%", 29), ("0.29", 29), (1, 1), ("100%", 100), (57.0, 57)]
)
def test_capacity(capacity, places):
    assert select(np.arange(1, 101), np.ones(100), capacity).selected.sum() == places


@pytest.mark.parametrize("capacity", [1.0, "1.0", 0, -3, 101, "120%", 2.5, "half", "0.1%", math.nan, True])
def test_an_impossible_capacity_is_refused(capacity):
    with pytest.raises(wf.InputError, match="Capacity"):
        select(np.arange(1, 101), np.ones(100), capacity)


def test_the_result_and_the_callers_data_are_independent():
    a = np.array([1.0, 3, 2])
    frame = pd.DataFrame({"a": a})
    results = [wf.select(data, benefit="a", baseline=1, capacity=1) for data in ({"a": a}, frame)]
    assert list(frame.columns) == ["a"]
    a[1] = frame.loc[1, "a"] = 100
    assert [result.summary.total_benefit for result in results] == [3, 3]
    with pytest.raises(ValueError, match="read-only"):
        results[0].selected[0] = True


def test_gains_by_group_and_the_caution_on_group_baselines():
    people = {"g": ["A", "A", "B", "B", None], "a": [4, 3, 2, 1, 9], "b": [9, 9, 1, 1, 3]}
    chosen = wf.select(people, group="g", benefit="a", baseline="b", capacity=3)
    assert chosen.groups.select("group", "selected", "benefit").rows() == [
        ("A", 0, 0),
        ("B", 2, 3),
        (None, 1, 9),
    ]
    assert (chosen.summary.cutoff.benefit, chosen.summary.price_of_fairness) == (1, 4)
    assert "own cut-off" in " ".join(chosen.summary.notes)
    assert "own cut-off" not in " ".join(
        wf.select(people, group="g", benefit="a", baseline="a", capacity=3).summary.notes
    )


def test_a_budget_and_other_functions_through_the_command_line(cli, saved):
    path = saved("g,a,c\nA,7,6\nA,5,5\nB,5,5\n")
    common = ["select", path, "--benefit", "a", "--baseline", "1", "--json"]
    found = cli(*common, "--cost", "c", "--budget", "10", "--alpha", "0").json
    assert (found["total_benefit"], found["budget"]) == (
        10,
        {"budget": 10, "spent": 10, "gap": 0, "optimal": True},
    )
    found = cli(*common, "--capacity", "2", "--welfare", "kalai-smorodinsky", "--group", "g").json
    assert [group["benefit"] for group in found["tables"][0]["groups"]] == [7, 5]
    refused = cli(*common, "--cost", "c", "--budget", "10", "--welfare", "utility-threshold:1")
    assert refused.status == 2
    assert "kolm-pollak" in refused.err


def test_a_score_gives_the_expected_benefit():
    people = pl.DataFrame({"p": [0.9, 0.5, 0.2], "size": [10, 40, 10]})
    chosen = wf.select(
        people, score="p", gain="size", loss="2 * size", baseline=100, capacity=3, fill=True, alpha=0
    )
    assert chosen.summary.total_benefit == approx(7 - 20 - 14)
    with pytest.raises(wf.InputError, match="calibrate=True"):
        wf.select(people, score="size", gain=1, loss=1, baseline=100, capacity=1)


@pytest.mark.parametrize("direction", [1, -1])
def test_calibration_is_isotonic_regression_in_either_direction(direction):
    from sklearn.isotonic import IsotonicRegression

    generator = np.random.default_rng(3)
    score = generator.integers(1, 30, 600)
    label = generator.random(600) < score / 35
    p = IsotonicRegression().fit(score, label).predict(score)
    people = {"s": direction * score, "y": label}
    chosen = wf.select(
        people, score="s", gain=1, loss=0.5, baseline=1, calibrate=True, qualified="y", capacity=200
    )
    assert chosen.summary.total_benefit == approx(np.sort(1.5 * p - 0.5)[-200:].sum())
    assert ("rises" if direction > 0 else "falls") in chosen.utilities.probability


def test_someone_who_breaks_even_is_neither_helped_nor_harmed():
    people = {"p": [0.3, 0.95], "b": [10, 20]}
    chosen = wf.select(people, score="p", gain=7, loss=3, baseline="b", capacity=1, alpha="inf")
    assert chosen.selected.tolist() == [False, True]


def test_a_lazy_frame_whose_order_changes_between_reads_keeps_each_row_together():
    generator = np.random.default_rng(0)
    people = pl.DataFrame({"id": range(400), "a": generator.random(400), "b": 1.0})
    people = people.with_columns(g=(pl.col("a") > 0.5).cast(pl.String), text=pl.col("a").cast(pl.String))
    shuffled = people.lazy().map_batches(lambda rows: rows[generator.permutation(len(rows))])
    utilities = {"benefit": "a", "baseline": "b", "capacity": 100}
    chosen = wf.select(shuffled, **utilities).table.filter("selected")
    assert sorted(chosen["id"]) == sorted(people.top_k(100, by="a")["id"])
    assert wf.sweep(shuffled, group="g", **utilities).groups[0].selection_rate[0] == 0
    assert wf.audit(shuffled, group="g", decision="text > 0.5").groups["selection_rate"].to_list() == [0, 1]


@pytest.mark.parametrize("seed", range(20))
def test_the_last_place_among_many_weighted_rows_is_that_of_the_people_repeated(seed):
    generator = np.random.default_rng(seed)
    score = generator.normal(size=20_000).round(seed % 4 * 2)
    counts = np.ceil(generator.pareto(1 + seed % 3, 20_000)).clip(max=5000).astype(int)
    ranked = np.sort(np.repeat(score, counts))[::-1]
    for places in (1, *generator.integers(1, len(ranked), 5), len(ranked)):
        assert last_score(score, counts.astype(float), places) == ranked[places - 1]
