"""The sweep, the implied alpha and each parity's alpha."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import welfair as wf
from welfair._welfare.alpha import boxes, grid, selector

UTILITIES = {"benefit": "benefit", "baseline": "baseline"}


def population(n, seed=0, tied=False, groups=3):
    generator = np.random.default_rng(seed)
    group = generator.integers(0, groups, n)
    benefit = generator.uniform(-0.1, 1, n) + 0.1 * group
    baseline = generator.lognormal(0.3 * group, 0.3) + 0.2
    if tied:
        benefit, baseline = benefit.round(1), (2 * baseline).round() / 2 + 0.5
    return pl.DataFrame(
        {"group": group, "benefit": benefit, "baseline": baseline, "y": generator.random(n) < benefit}
    )


def assert_sweep_is_select(people, capacity, alphas):
    swept = wf.sweep(people, group="group", capacity=capacity, alphas=alphas, **UTILITIES)
    for at, alpha in enumerate(alphas):
        chosen = wf.select(people, group="group", capacity=capacity, alpha=alpha, fill=True, **UTILITIES)
        assert [row.selection_rate[at] for row in swept.groups] == approx(
            chosen.groups["fair_rate"].to_list(), abs=1e-12
        )
        assert swept.welfare[at] == approx(chosen.summary.welfare.optimal, rel=1e-12)
        assert swept.price_of_fairness[at] == approx(chosen.summary.price_of_fairness, abs=1e-7)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from("ABC"), st.integers(-2, 5), st.integers(3, 6)), min_size=1, max_size=30
    ),
    st.data(),
)
def test_the_sweep_is_a_selection_at_each_alpha(rows, data):
    people = pl.DataFrame(rows, ["group", "benefit", "baseline"], orient="row")
    capacity = data.draw(st.integers(1, len(rows)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selector, "_GRID_FROM", data.draw(st.sampled_from([1, 1000])))
        assert_sweep_is_select(people, capacity, [0, 0.5, 1, 4, 300, math.inf])


@pytest.mark.parametrize("capacity", ["30%", "99%"])
@pytest.mark.parametrize(
    "baseline", [pl.col("baseline"), pl.col("group") + 0.5, pl.col("baseline") ** 8 + 0.2]
)
def test_the_grid_is_exact_on_large_crowds(capacity, baseline):
    assert_sweep_is_select(
        population(60_000).with_columns(baseline=baseline), capacity, [0, 0.3, 1, 2.3, 60, 1e5, math.inf]
    )


@pytest.mark.parametrize("margin", [0, 0.06])
def test_shards_weights_and_wrong_guesses_at_the_cut_off_change_nothing(monkeypatch, margin):
    people = population(40_000).with_columns(w=pl.int_range(40_000) % 7 / 3 + 0.1)
    arguments = {"group": "group", "capacity": "45%", "weight": "w", "alphas": np.arange(40) / 4, **UTILITIES}
    monkeypatch.setattr(boxes, "_SHARD", 1)
    monkeypatch.setattr(grid, "_MARGIN", margin)
    ours = wf.sweep(people, **arguments)
    welfare = ours.welfare
    monkeypatch.setattr(selector, "_GRID_FROM", math.inf)
    direct = wf.sweep(people, **arguments)
    assert ours.rates["selection_rate"].to_list() == approx(
        direct.rates["selection_rate"].to_list(), abs=1e-11
    )
    assert (*welfare, *ours.total_benefit) == approx((*direct.welfare, *direct.total_benefit), rel=1e-11)


def test_label_rates_follow_the_fair_selection():
    people = population(400, tied=True)
    (row, *_) = wf.sweep(people, group="group", qualified="y", capacity=150, alphas=[2], **UTILITIES).groups
    chance = wf.select(people, capacity=150, alpha=2, fill=True, **UTILITIES).chance[people["group"] == 0]
    y = people.filter(pl.col("group") == 0)["y"].to_numpy()
    expected = chance[y].mean(), chance[~y].mean(), chance[y].sum() / chance.sum()
    assert (*row.true_positive_rate, *row.false_positive_rate, *row.precision) == approx(expected)


@pytest.mark.parametrize("alpha", [0.3, 1, 2.5, 0.7312])
@pytest.mark.parametrize(("n", "tied"), [(300, False), (300, True), (30_000, False), (30_000, True)])
def test_decisions_made_at_an_alpha_are_audited_back_to_it(alpha, n, tied):
    decided = wf.select(population(n, 1, tied), capacity="40%", alpha=alpha, **UTILITIES).table
    result = wf.audit(decided, group="group", decision="selected", alpha=alpha, **UTILITIES)
    implied = result.tables[0].implied_alpha
    assert implied.stretch[0] <= alpha <= implied.stretch[1]
    assert (implied.places_off, implied.explained) == (0, True)
    assert (result.welfare.achieved, result.tables[0].loss.within_groups) == approx((1, 0))


def test_leaning_against_the_worse_off_is_explained_by_no_alpha():
    people = population(4000, groups=2)
    result = wf.audit(people, group="group", decision='benefit + 0.3 * "group" > 0.7', **UTILITIES)
    implied = result.tables[0].implied_alpha
    assert (implied.explained, implied.value, implied.favoured, implied.disfavoured) == (
        False,
        0,
        ("1",),
        ("0",),
    )
    assert "No alpha explains" in str(result)


def test_a_rate_that_is_not_monotone_shows_both_changes():
    people = {"group": list("ABA"), "benefit": [10, 3, 0.3], "baseline": [4, 2, 1]}
    swept = wf.sweep(people, group="group", capacity=1, alphas=[0, 2, 6], **UTILITIES)
    assert swept.groups[0].selection_rate == (0.5, 0, 0.5)
    crossings = swept.parity_alpha["demographic_parity"].ranges
    assert len(crossings) == 2
    for (alpha, same), pair in zip(crossings, [(0, 1), (1, 2)]):
        gains = [
            (b + a) ** (1 - alpha) - b ** (1 - alpha) for a, b in zip(people["benefit"], people["baseline"])
        ]
        assert alpha == same
        assert gains[pair[0]] == approx(gains[pair[1]], rel=1e-3)


@pytest.mark.parametrize("scenario", [1, 2, 3])
def test_a_million_sampled_people_have_the_models_parity_alphas(scenario):
    model = wf.scenario(scenario)
    people = model.sample(1_000_000, seed=scenario)
    for capacity in (0.25, 0.6, 0.8):
        found = wf.sweep(
            people, group="group", qualified="qualified", capacity=capacity, **UTILITIES
        ).parity_alpha
        expected = model.solve(capacity).parity_alpha
        for name in ("demographic_parity", "equal_opportunity", "predictive_parity"):
            ours, theirs = found[name].ranges, expected[name].ranges
            if (capacity, name) == (0.25, "predictive_parity"):
                # On real people a group has no precision until some of it are selected.
                rates = [
                    model.solve(capacity, ours[0][0] + step).groups[1].selection_rate
                    for step in (-0.02, 0.02)
                    if ours[0][0]
                ]
                assert not rates or rates[0] == 0 < rates[1]
                assert ours[0][1] == approx(theirs[0][1], abs=0.02)
            elif theirs == ((math.inf, math.inf),):  # a sample's gap levels off, within sampling error of 0
                assert found[name].gap < 0.003
            else:
                assert np.ravel(ours) == approx(np.ravel(theirs), abs=0.02, rel=0.01), (capacity, name)


def test_three_groups_give_each_crossing_with_the_reference():
    people = population(5000)
    found = wf.sweep(people, group="group", capacity="40%", **UTILITIES).parity_alpha["demographic_parity"]
    assert [crossing.reference for crossing in found.crossings] == [("2",)] * 2
    for at, crossing in enumerate(found.crossings):
        rates = wf.select(
            people, group="group", capacity="40%", alpha=crossing.ranges[0][0], **UTILITIES
        ).groups["fair_rate"]
        assert rates[at] == approx(rates[2], abs=0.003)
    rates = wf.select(people, group="group", capacity="40%", alpha=found.closest, **UTILITIES).groups[
        "fair_rate"
    ]
    assert rates.max() - rates.min() == approx(found.gap)


def test_the_bootstrap_is_seeded_and_covers_the_models_alpha():
    people = wf.scenario(1).sample(1500, seed=4).with_columns(pl.col("benefit").round(2))
    runs = [
        wf.audit(people, group="group", decision="benefit > 0.78", resamples=40, seed=seed, **UTILITIES)
        for seed in (1, 1, 2)
    ]
    low, high = runs[0].tables[0].parity_alpha["demographic_parity"].interval
    assert 0.7 < low < 0.833 < high < 1
    assert runs[0].tables[0].implied_alpha.interval[0] == 0
    assert runs[0].to_dict() == runs[1].to_dict()
    assert runs[2].tables[0].parity_alpha["demographic_parity"].interval != (low, high)


def test_weights_carry_through_the_welfare_analysis():
    people = population(200, tied=True).with_columns(n=pl.int_range(200) % 4 + 1)
    arguments = {"group": "group", "decision": "benefit > 0.5", "alpha": 2, **UTILITIES}
    counted, weighted = (
        wf.audit(people, count="n", **arguments),
        wf.audit(people, weight="n / 7", **arguments),
    )
    assert weighted.groups["fair_rate"].to_list() == approx(counted.groups["fair_rate"].to_list())
    assert (weighted.welfare.actual, weighted.welfare.optimal) == approx(
        (counted.welfare.actual, counted.welfare.optimal)
    )
    assert weighted.tables[0].implied_alpha.stretch == approx(
        counted.tables[0].implied_alpha.stretch, abs=1e-3
    )


def test_a_table_of_totals_is_its_people():
    totals = {
        "group": list("AABB"),
        "benefit": [1, 2, 1, 2],
        "baseline": [3, 3, 1, 1],
        "n": [9, 5, 8, 4],
        "x": [2, 5, 0, 1],
    }
    rows = pl.DataFrame(totals)[np.repeat(range(4), totals["n"])].with_columns(
        d=pl.int_range(pl.len()).over("n") < pl.col("x")
    )
    assert (
        wf.audit(totals, group="group", count="n", selected="x", **UTILITIES).welfare
        == wf.audit(rows, group="group", decision="d", **UTILITIES).welfare
    )


def test_people_with_no_group_compete_and_people_with_no_decision_do_not():
    people = {
        "group": ["A", "B", None, "B"],
        "benefit": [1, 2, 3, 9],
        "baseline": [1] * 4,
        "d": [1, 0, 0, None],
    }
    result = wf.audit(people, group="group", decision="d", alpha=0, **UTILITIES)
    assert result.groups["fair_rate"].to_list() == [0, 0]
    assert (result.welfare.actual, result.welfare.optimal) == approx((4 / 3, 2))


@pytest.mark.parametrize(
    "welfare",
    [
        "leximin",
        "kolm-pollak:2",
        "utility-threshold:0.5",
        "equity-threshold:0.5",
        "leximax-threshold:0.5",
        "kalai-smorodinsky",
        np.sqrt,
    ],
)
def test_every_welfare_function_runs_through_every_verb(welfare):
    people = population(150, tied=True)
    arguments = {"group": "group", "welfare": welfare, **UTILITIES}
    chosen = wf.select(people, capacity=60, fill=True, **arguments)
    audited, swept = (
        wf.audit(chosen.table, decision="selected", **arguments),
        wf.sweep(people, capacity=60, **arguments),
    )
    fair = chosen.groups["fair_rate"].to_list()
    assert audited.groups["fair_rate"].to_list() == approx(fair)
    assert [row.selection_rate[0] for row in swept.groups] == approx(fair)
    assert audited.welfare.actual == approx(audited.welfare.optimal) == swept.welfare[0]
    assert all(
        result.to_dict()["schema"] == 1 and len(str(result)) > 200 for result in (chosen, audited, swept)
    )


def test_a_sweep_runs_across_another_functions_parameter():
    people = population(200)
    swept = wf.sweep(
        people, group="group", capacity=80, welfare="utility-threshold", alphas=[0, 0.7], **UTILITIES
    )
    chosen = wf.select(
        people, group="group", capacity=80, welfare="utility-threshold:0.7", fill=True, **UTILITIES
    )
    assert (swept.parameter, swept.price_of_fairness[0]) == ("T", 0)
    assert [row.selection_rate[1] for row in swept.groups] == approx(chosen.groups["fair_rate"].to_list())


@pytest.mark.parametrize("seed", range(25))
def test_parity_holds_throughout_each_range_whatever_the_unit_of_the_weights(seed):
    people = population(76, seed, groups=2)
    sweeps = [wf.sweep(people, group="group", capacity="50%", weight=w, **UTILITIES) for w in (None, 1 / 64)]
    ranges = [swept.parity_alpha["demographic_parity"].ranges for swept in sweeps]
    assert ranges[0] == ranges[1]
    for low, high in [(low, min(high, 50)) for low, high in ranges[0] if low < high]:
        first, second = sweeps[0].at(np.linspace(low, high, 5)[1:-1]).groups
        assert first.selection_rate == approx(second.selection_rate)


def test_a_group_that_lacks_a_rate_hides_no_crossing():
    people = wf.scenario(1).sample(4000, seed=0)
    idle = people.head(40).with_columns(group=pl.lit("idle"), benefit=-0.1, qualified=False)
    found = [
        wf.sweep(data, group="group", qualified="qualified", capacity=1000, **UTILITIES).parity_alpha
        for data in (people, pl.concat([people, idle], how="vertical_relaxed"))
    ]
    assert found[0]["equal_opportunity"].ranges[0] == approx(
        found[1]["equal_opportunity"].ranges[0], abs=1e-3
    )


def test_an_optimum_between_two_steps_of_the_scan_is_explained():
    people = {
        "group": list("ABA"),
        "benefit": [1.15392, 1, 0.86071],
        "baseline": [2.1, 2, 1.9],
        "d": [0, 1, 0],
    }
    result = wf.audit(people, group="group", decision="d", count="1000", alpha=2.225, **UTILITIES)
    assert (result.welfare.achieved, result.tables[0].implied_alpha.places_off) == (1, 0)


def test_a_sweep_does_not_show_errors_that_the_audit_cannot_see():
    people = {
        "group": list("AABB"),
        "benefit": [2, 1, 2, 1],
        "baseline": [1] * 4,
        "d": [1, 0, 1, 0],
        "y": [1, 0, 1, None],
    }
    seen, unseen = wf.audit(people, group="group", decision="d", qualified="y", **UTILITIES).sweep([1]).groups
    assert (seen.true_positive_rate, unseen.true_positive_rate) == ((1,), (None,))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"welfare": "alpha:0", "baseline": "baseline - 1"}, "needs positive"),
        ({"resamples": 39}, "at least 40"),
    ],
)
def test_a_sweep_refuses_what_its_search_cannot_answer(change, message):
    with pytest.raises(wf.InputError, match=message):
        wf.sweep(population(200), group="group", capacity=50, **UTILITIES | change)


def test_totals_that_match_only_through_ties_say_so():
    people = {"group": list("AB") * 50, "benefit": [1] * 100, "baseline": [1] * 100}
    for decision, uneven in [([1, 0] * 50, True), ([1, 1, 0, 0] * 25, False)]:
        result = wf.audit(people | {"d": decision}, group="group", decision="d", **UTILITIES)
        assert result.tables[0].implied_alpha.through_ties == ("evenly" in str(result)) == uneven


@pytest.mark.parametrize("grid_from", [1, math.inf])
@pytest.mark.parametrize("seed", range(6))
def test_rounding_in_the_weights_leaves_nobody_out_of_a_full_selection(monkeypatch, seed, grid_from):
    monkeypatch.setattr(selector, "_GRID_FROM", grid_from)
    generator = np.random.default_rng(seed)
    people = {"group": [0] * 60_000, "baseline": generator.lognormal(6, 0.3, 60_000)}
    people |= {"benefit": 1000 + generator.random(60_000), "w": generator.lognormal(0, 4, 60_000)}
    swept = wf.sweep(people, group="group", capacity="100%", weight="w", alphas=[math.inf], **UTILITIES)
    assert swept.welfare[0] == approx((people["baseline"] + people["benefit"]).min())
