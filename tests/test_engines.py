"""DuckDB and Spark give the embedded engine's answers, and send back only tallies and a band of rows."""

import math

import narwhals as nw
import numpy as np
import polars as pl
import pytest
from pytest import approx

import welfair as wf
from welfair._engines.remote import dialect, score
from welfair._engines.remote import engine as remote_engine
from welfair._engines.remote import people as remote
from welfair._verbs.audit import welfare
from welfair._welfare.alpha.search import Alphas
from welfair._welfare.functions.additive import AlphaFair

UTILITIES = {"benefit": "a", "baseline": "b"}


def population(n=30_000, tied=False):
    generator = np.random.default_rng(0)
    g = generator.integers(0, 2, n)
    a, b = generator.uniform(-0.2, 1, n) + 0.15 * g, generator.lognormal(0.4 * g, 0.3) + 0.3
    return pl.DataFrame(
        {
            "id": range(n),
            "g": np.array(["Low", "High"])[g],
            "a": a.round(1) if tied else a,
            "b": b.round() + 1 if tied else b,
            "y": generator.random(n) < a,
            "d": a + generator.normal(0, 0.2, n) > 0.5,
        }
    )


def assert_close(ours, expected, path=""):
    if isinstance(expected, dict):
        assert ours.keys() == expected.keys(), path
        for key in expected:
            assert_close(ours[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(ours) == len(expected), path
        for pair in zip(ours, expected):
            assert_close(*pair, path)
    else:
        assert ours == (approx(expected, rel=1e-7, abs=1e-9) if isinstance(expected, float) else expected), (
            path
        )


@pytest.fixture
def fetched(monkeypatch):
    """The number of rows that each pass sends back."""
    sizes, collect = [], dialect.collect

    def counting(query):
        table = collect(query)
        sizes.append(len(table))
        return table

    monkeypatch.setattr(dialect, "collect", counting)
    return sizes


def test_few_kinds_of_people_are_a_tally_and_everything_runs(engine):
    people = population(3000, tied=True)
    arguments = {"group": "g", "decision": "d", "qualified": "y", "alpha": 2, **UTILITIES}
    assert_close(wf.audit(engine(people), **arguments).to_dict(), wf.audit(people, **arguments).to_dict())


@pytest.mark.parametrize(("group", "most_rows"), [("g", 600_000), (["g", "id % 3"], 4000)])
def test_a_welfare_audit_runs_in_the_engine(engine, fetched, monkeypatch, group, most_rows):
    monkeypatch.setattr(remote, "MOST_ROWS", most_rows)
    people = population()
    arguments = {"group": group, "decision": "d", "alpha": 2, **UTILITIES}
    if most_rows < len(people):  # the searches need more room, and the rest must divide its bins to fit
        monkeypatch.setattr(welfare, "find_alphas", lambda _, tables, *__, **___: [Alphas({})] * len(tables))
    ours, expected = wf.audit(engine(people), **arguments).to_dict(), wf.audit(people, **arguments).to_dict()
    assert "cannot run in an engine" in ours["notes"].pop()
    for table in expected["tables"]:
        del table["parity_cost"], table["sensitivity"]
    assert_close(ours, expected)
    assert sorted(fetched)[-2] <= most_rows  # all but the sample


@pytest.mark.parametrize("alpha", [0, 0.3, 1, 1 + 1e-9, 2.5, 1e4, math.inf])
def test_the_engines_score_is_within_its_stated_error(engine, alpha):
    generator = np.random.default_rng(0)
    baseline = 10 ** generator.uniform(-9, 9, 500)
    benefit = baseline * np.r_[10 ** generator.uniform(-12, 6, 400), -(10 ** generator.uniform(-12, 0, 100))]
    frame = nw.from_native(engine({"benefit": benefit, "baseline": baseline}))
    function = AlphaFair(alpha)
    scored = score.with_score(frame.with_columns(alpha=nw.lit(score.finite(function), nw.Float64())))
    found = dialect.collect(scored)
    exact = function.log_differential(found["benefit"].to_numpy(), found["baseline"].to_numpy())
    assert (np.abs(found["score"].to_numpy() - exact) < score.error(exact) / 10).all()


def test_select_divides_its_bins_until_the_rows_at_the_cut_off_fit(engine, fetched, monkeypatch):
    monkeypatch.setattr(remote, "MOST_ROWS", 200)
    people = population()
    table = nw.from_native(wf.select(engine(people), capacity="35%", alpha=2, **UTILITIES).table)
    chosen = table.collect(backend="polars").to_native().sort("id")["selected"]
    assert chosen.to_list() == wf.select(people, capacity="35%", alpha=2, **UTILITIES).selected.tolist()
    assert sorted(fetched)[-2] <= 200  # all but the sample


@pytest.mark.parametrize(("capacity", "tied"), [("35%", False), ("95%", False), ("35%", True), ("86%", True)])
def test_the_sweep_takes_the_same_passes_for_any_number_of_alphas(
    engine, fetched, monkeypatch, capacity, tied
):
    monkeypatch.setattr(remote_engine, "MOST_UNIQUE_ROWS", 0)
    people, passes = population(tied=tied), []
    for alphas in ([1], [0, 0.4, 1, 1 + 1e-9, 2.5, 40, math.inf]):
        fetched.clear()
        arguments = {"group": "g", "qualified": "y", "capacity": capacity, "alphas": alphas, **UTILITIES}
        ours, expected = wf.sweep(engine(people), **arguments), wf.sweep(people, **arguments)
        assert ours.rates.drop("by", "group").to_numpy() == approx(
            expected.rates.drop("by", "group").to_numpy()
        )
        assert ours.price_of_fairness == approx(expected.price_of_fairness)
        assert ours.welfare == approx(expected.welfare, rel=1e-12)
        passes.append(len(fetched))
    assert passes[0] == passes[1]


@pytest.mark.parametrize(
    ("alpha", "tied", "fill"), [(2.3, False, False), (1, True, True), (math.inf, False, True)]
)
@pytest.mark.parametrize("capacity", ["35%", "95%"])
def test_select_returns_the_engines_own_table(engine, alpha, tied, fill, capacity):
    people = population(tied=tied)
    arguments = {"group": "g", "capacity": capacity, "alpha": alpha, "fill": fill, **UTILITIES}
    held = engine(people)
    ours, expected = wf.select(held, **arguments), wf.select(people, **arguments)
    assert type(ours.table) is type(held)
    table = nw.from_native(ours.table).collect(backend="polars").to_native().sort("id")
    assert table.drop("selected", "chance").equals(people)
    assert table["chance"].to_numpy() == approx(expected.chance)
    assert table["selected"].sum() == expected.selected.sum() == ours.summary.selected
    assert (
        table.filter(pl.col("chance").is_in([0.0, 1.0]))
        .select((pl.col("chance") == pl.col("selected")).all())
        .item()
    )
    for figure in ("total_benefit", "price_of_fairness", "lottery", "harmed"):
        assert getattr(ours.summary, figure) == approx(getattr(expected.summary, figure))
    assert ours.summary.welfare.optimal == approx(expected.summary.welfare.optimal)


def test_what_cannot_run_in_an_engine_is_refused_by_name(engine, tmp_path):
    people = engine(population())
    for name, arguments in {
        'welfare="kolm-pollak"': {"capacity": 9, "welfare": "kolm-pollak:1"},
        "`budget`": {"cost": "b", "budget": 9},
        "`parity`": {"capacity": 9, "parity": "demographic_parity", "group": "g"},
    }.items():
        with pytest.raises(wf.InputError, match=f"{name} cannot run"):
            wf.select(people, **arguments, **UTILITIES)
    with pytest.raises(wf.InputError, match="`resamples` cannot run"):
        wf.audit(people, group="g", decision="d", resamples=40, **UTILITIES)
    with pytest.raises(wf.InputError, match=r"Use \.table"):
        _ = wf.select(people, capacity=9, **UTILITIES).selected


def test_nan_never_wins_in_an_engine(engine):
    people = engine({"g": ["A", "B", "B"], "a": [1.0, math.nan, 0.1], "b": [1.0] * 3})
    with pytest.raises(wf.InputError, match="finite number for 1 person"):
        wf.select(people, capacity=1, **UTILITIES)
    assert wf.audit(people, group="g", decision="a > 0.5").groups["selection_rate"].to_list() == [1, 0]


def test_benefits_lost_in_rounding_are_right_or_refused(engine):
    people = population(1500).with_columns(pl.col("a").abs() * 1e-6, pl.col("b") * 1e9)
    table = nw.from_native(wf.select(engine(people), capacity=450, alpha=0, **UTILITIES).table)
    chosen = table.collect(backend="polars").to_native().sort("id")["selected"]
    assert chosen.to_list() == wf.select(people, capacity=450, alpha=0, **UTILITIES).selected.tolist()
    with pytest.raises(wf.InputError, match="lost in the rounding"):
        wf.select(engine(people), capacity=450, alpha=2, **UTILITIES)


@pytest.mark.parametrize(
    ("benefit", "alpha", "capacity"),
    [("1000", 0, "35%"), ("0.1 * b", 1, "35%"), ("-0.1 * b", 1, "60%"), ("round(a)", 0, "20%")],
)
def test_more_tied_people_than_may_come_back_are_ordered_in_the_engine(
    engine, monkeypatch, benefit, alpha, capacity
):
    monkeypatch.setattr(remote, "MOST_ROWS", 9000)
    people = population()
    arguments = {"group": "g", "benefit": benefit, "baseline": "b", "capacity": capacity}
    ours, expected = (
        wf.select(data, alpha=alpha, fill=True, **arguments) for data in (engine(people), people)
    )
    table = nw.from_native(ours.table).collect(backend="polars").to_native().sort("id")
    assert table["selected"].to_list() == expected.selected.tolist()
    alphas = [0, 1e-7, 1 - 1e-7, 1, 2]
    ours, expected = (wf.sweep(data, alphas=alphas, **arguments) for data in (engine(people), people))
    assert_close(ours.rates.to_dicts(), expected.rates.to_dicts())
    assert (*ours.welfare, *ours.total_benefit) == approx((*expected.welfare, *expected.total_benefit))
