"""Rates, intervals and tests against other libraries, and their error rates in simulation."""

import numpy as np
import polars as pl
import pytest
from fairlearn import metrics as fairlearn
from pytest import approx
from scipy import optimize, stats
from sklearn.metrics import accuracy_score, precision_score
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

import welfair as wf
from welfair import metrics
from welfair._parity import intervals, significance

COMPAS_SIZES = [3696, 32, 2454, 637, 18, 377]


def people(seed, n=500):
    generator = np.random.default_rng(seed)
    g = generator.choice(list("ABCD"), n, p=[0.5, 0.3, 0.12, 0.08])
    y = generator.random(n) < 0.5
    d = generator.random(n) < 0.25 + 0.4 * y + 0.1 * (g == "B")
    return {
        "g": g,
        "h": generator.integers(0, 2, n),
        "y": y * 1,
        "d": d * 1,
        "w": generator.uniform(0.2, 3, n),
    }


def of_counts(selected, sizes, **more):
    counts = {"g": range(len(sizes)), "n": sizes, "x": selected}
    return wf.audit(counts, group="g", count="n", selected="x", **more).tables[0]


@pytest.mark.parametrize("seed", range(4))
def test_rates_and_gaps_equal_fairlearns(seed):
    data = people(seed)
    weight = {"sample_weight": data["w"]} if seed % 2 else {}
    result = wf.audit(data, group="g", decision="d", qualified="y", weight="w" if weight else None)
    rates = {
        name: getattr(fairlearn, name)
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate", "false_negative_rate")
    }
    rates |= {"precision": precision_score, "accuracy": accuracy_score}
    frame = fairlearn.MetricFrame(
        metrics=rates,
        y_true=data["y"],
        y_pred=data["d"],
        sensitive_features=data["g"],
        sample_params=dict.fromkeys(rates, weight),
    )
    for name in rates:
        assert result.groups[name].to_list() == approx(frame.by_group[name].tolist(), rel=1e-12)
    for name in metrics.__all__:
        parity, figure = name.rsplit("_", 1)
        expected = getattr(fairlearn, name)(data["y"], data["d"], sensitive_features=data["g"], **weight)
        assert getattr(result.tables[0].parity[parity], figure) == approx(expected, rel=1e-12)
    assert result.tables[0].parity["predictive_parity"].difference == approx(frame.difference()["precision"])


@pytest.mark.parametrize("name", metrics.__all__)
@pytest.mark.parametrize("method", ["between_groups", "to_overall"])
def test_metrics_are_a_change_of_import(name, method):
    data = pl.DataFrame(people(5)).to_pandas()
    shapes = [data["g"], data["g"].tolist(), data[["g", "h"]], data[["g", "h"]].to_numpy()]
    for features, options in zip(
        shapes, [{}, {"sample_weight": data["w"]}, {"agg": "mean"} if "odds" in name else {}, {}]
    ):
        arguments = {"sensitive_features": features, "method": method, **options}
        assert getattr(metrics, name)(data["y"], data["d"], **arguments) == approx(
            getattr(fairlearn, name)(data["y"], data["d"], **arguments), rel=1e-12
        )


def test_an_undefined_metric_is_nan_with_a_reason():
    with pytest.warns(UserWarning, match="true positive rate"):
        assert np.isnan(
            metrics.equal_opportunity_difference([1, 0, 0], [1, 0, 0], sensitive_features=list("AAB"))
        )
    assert metrics.equal_opportunity_difference([1, -1, 1], [1, -1, -1], sensitive_features=list("AAB")) == 1


@pytest.mark.parametrize(
    ("x", "n"), [([48, 12], [80, 40]), ([30, 3], [35, 9]), ([900, 700], [2000, 1800]), ([40, 1], [90, 50])]
)
def test_intervals_and_tests_equal_statsmodels_and_scipy(x, n):
    table = of_counts(x, n)
    row = table.groups[1]
    pair, cells = (x[1], n[1], x[0], n[0]), np.array([x, np.subtract(n, x)])
    test = row.against_reference["selection_rate"]
    assert (row.selection_rate.low, row.selection_rate.high) == approx(
        proportion_confint(x[1], n[1], method="wilson")
    )
    assert (test.difference.low, test.difference.high) == approx(
        confint_proportions_2indep(*pair, method="newcomb")
    )
    koopman = confint_proportions_2indep(*pair, method="score", compare="ratio", correction=False)
    assert (row.impact_ratio.low, row.impact_ratio.high) == approx(koopman, rel=1e-8)
    z, p = proportions_ztest(x[::-1], n[::-1])
    assert row.z == approx(z)
    assert test.p_value == approx(stats.fisher_exact(cells).pvalue if "Fisher" in test.test else p)
    if (gap := table.parity["demographic_parity"]).test == "chi-square":
        assert gap.p_value == approx(stats.chi2_contingency(cells, correction=False).pvalue)


def test_the_ratio_interval_inverts_the_score_test_at_the_edges_too():
    def statistic(ratio, x1, n1, x2, n2):
        def loss(p):
            return -stats.binom.logpmf([x1, x2], [n1, n2], [ratio * p, p]).sum()

        p = optimize.minimize_scalar(loss, bounds=(0, min(1, 1 / ratio)), options={"xatol": 1e-13}).x
        return sum((x - n * q) ** 2 / (n * q * (1 - q)) for x, n, q in [(x1, n1, ratio * p), (x2, n2, p)])

    for counts in [
        (5, 5, 3, 9),
        (1, 1, 25, 50),
        (0, 7, 4, 9),
        (6, 6, 8, 8),
        (2, 9, 7, 7),
        (3, 4, 0, 5),
        (99, 100, 1, 2),
    ]:
        for end in intervals.koopman(*np.array(counts, dtype=float)):
            assert end in (0, np.inf) or statistic(float(end), *counts) == approx(intervals.Z**2, rel=1e-4)


def test_fisher_and_chi_square_equal_scipy_far_into_the_tail():
    generator = np.random.default_rng(0)
    n = generator.integers(1, 190, (2, 150))
    x = generator.integers(0, n + 1)
    p, exact = significance.two_groups(*np.array([x[0], n[0], x[1], n[1]], dtype=float))
    assert exact.all()
    assert p == approx(
        [stats.fisher_exact([hits, size - hits]).pvalue for hits, size in zip(x.T, n.T)], rel=1e-8, abs=0
    )
    for freedom in (1, 2, 5, 100, 9999):
        for statistic in (0.01, freedom, 1.2 * freedom + 30):
            assert significance.chi_square_tail(statistic, freedom) == approx(
                stats.chi2.sf(statistic, freedom), rel=1e-8, abs=0
            )


def test_small_tables_are_judged_by_their_exact_distribution():
    sizes, selected = np.array([6, 9, 30]), np.array([5, 2, 9])
    tables = np.array([(i, j, 16 - i - j) for i in range(7) for j in range(10) if i + j <= 16])
    statistic = ((tables - sizes * 16 / 45) ** 2 / sizes).sum(axis=1)
    seen = ((selected - sizes * 16 / 45) ** 2 / sizes).sum()
    exact = stats.multivariate_hypergeom.pmf(tables, sizes, 16)[statistic >= seen - 1e-12].sum()
    assert of_counts(selected, sizes).parity["demographic_parity"].p_value == approx(exact, abs=0.01)


def test_the_verdict_does_not_depend_on_the_reference():
    tables = [of_counts([50, 30, 2], [100, 90, 9], reference=f"g={at}") for at in range(3)]
    assert [table.reference for table in tables] == [("0",), ("1",), ("2",)]
    assert tables[0].parity == tables[1].parity == tables[2].parity
    test = tables[0].groups[1].against_reference["selection_rate"]
    assert test.adjusted_p_value == approx(3 * test.p_value)


SIZES = {
    "compas": COMPAS_SIZES,
    "two": [40, 9],
    "hundred": np.geomspace(2, 400, 100).astype(int),
    "large": [500, 300, 90],
}


@pytest.mark.parametrize("name", SIZES)
@pytest.mark.parametrize("rate", [0.08, 0.54])
def test_false_alarms_stay_under_six_percent(name, rate):
    generator, sizes = np.random.default_rng(7), np.array(SIZES[name], dtype=float)
    draws = generator.binomial(
        sizes.astype(int), rate, (400 if name == "hundred" else 2000, len(sizes))
    ).astype(float)
    assert np.mean([significance.all_groups(x, sizes, 0)[0] <= 0.05 for x in draws if x.any()]) <= 0.06


@pytest.mark.parametrize("name", SIZES)
def test_intervals_cover(name):
    generator, sizes = np.random.default_rng(8), np.array(SIZES[name])
    covered = {"rate": [], "difference": [], "ratio": [], "gap": []}
    for _ in range(30 if name == "hundred" else 250):
        truth = np.full(len(sizes), generator.uniform(0.1, 0.9))
        table = of_counts(generator.binomial(sizes, truth), sizes, reference=f"g={np.argmax(sizes)}")
        covered["gap"].append(table.parity["demographic_parity"].difference_interval.low == 0)
        for row in table.groups:
            covered["rate"].append(row.selection_rate.low <= truth[0] <= row.selection_rate.high)
            if row.group != table.reference and row.impact_ratio.value is not None:
                gap = row.against_reference["selection_rate"].difference
                covered["difference"].append(gap.low <= 0 <= gap.high)
                covered["ratio"].append(row.impact_ratio.low <= 1 <= row.impact_ratio.high)
    assert all(np.mean(hits) >= (0.85 if kind == "gap" else 0.93) for kind, hits in covered.items()), {
        k: np.mean(v) for k, v in covered.items()
    }


def test_weights_give_intervals_by_the_effective_sample_size():
    data = pl.DataFrame(people(9))
    row = wf.audit(data, group="g", decision="d", weight="w").tables[0].groups[0]
    w, d = data.filter(pl.col("g") == "A").select("w", "d").to_numpy().T
    effective = w.sum() ** 2 / (w**2).sum()
    expected = proportion_confint(effective * (w @ d) / w.sum(), effective, method="wilson")
    assert (row.selection_rate.low, row.selection_rate.high, row.people) == approx((*expected, len(w)))
    scaled = wf.audit(data, group="g", decision="d", weight="1000 * w").tables[0].groups[0]
    assert scaled.selection_rate.low == approx(row.selection_rate.low)


def test_strata_equal_statsmodels():
    data = pl.DataFrame(people(10, 900)).filter(pl.col("g") < "C").with_columns(s=(pl.col("w") * 2).floor())
    within = wf.audit(data, group="g", decision="d", within="s", reference="g=B").tables[0].within
    tables = [
        [[len(part.filter((pl.col("g") == g) & (pl.col("d") == d))) for d in (1, 0)] for g in "AB"]
        for part in data.partition_by("s")
    ]
    expected = StratifiedTable(tables)
    test, odds = expected.test_null_odds(correction=True), within.pairs[0].odds_ratio
    assert (within.statistic, within.p_value) == approx((test.statistic, test.pvalue))
    assert (odds.value, odds.low, odds.high) == approx(
        (expected.oddsratio_pooled, *expected.oddsratio_pooled_confint())
    )


def test_one_stratum_of_many_groups_is_the_chi_square_test():
    counts = {"g": list("ABC"), "s": [1] * 3, "n": [100, 80, 60], "x": [50, 30, 35]}
    within = wf.audit(counts, group="g", count="n", selected="x", within="s").tables[0].within
    pearson = stats.chi2_contingency([[50, 30, 35], [50, 50, 25]]).statistic
    assert (within.statistic, within.degrees_of_freedom) == (approx(pearson * 239 / 240), 2)


def test_pooling_can_create_a_gap():
    counts = {"g": list("ABAB"), "s": [1, 1, 2, 2], "n": [400, 100, 100, 400], "x": [320, 80, 20, 80]}
    result = wf.audit(counts, group="g", count="n", selected="x", within="s")
    assert result.tables[0].within.pairs[0].pooling == "creates"
    assert "Warning: pooling" in str(result)


def test_unknown_groups_bound_the_impact_ratio():
    counts = {"g": ["A", "B", None], "n": [50, 40, 7], "x": [30, 10, 3]}
    row = wf.audit(counts, group="g", count="n", selected="x").tables[0].groups[1]
    ratios = [
        ((10 + hit) / (40 + hit + miss)) / ((33 - hit) / (57 - hit - miss))
        for hit in range(4)
        for miss in range(5)
    ]
    assert row.impact_ratio.bounds == approx((min(ratios), max(ratios)))


def test_the_papers_advice_is_repeated_only_where_its_assumption_holds():
    sample = wf.scenario(1).sample(5000, 0)
    advice = {}
    for capacity in (0.25, 0.6, 0.8):
        decided = wf.select(
            sample, benefit="benefit", baseline="baseline", capacity=capacity, alpha=0.58
        ).table
        found = (
            wf.audit(decided, group="group", decision="selected", qualified="qualified").tables[0].informative
        )
        assert found.rho == approx(capacity / 0.6, rel=0.03)
        advice[capacity] = found.uninformative
    assert advice[0.25] == ("predictive_parity",)
    assert advice[0.8] == ("equal_opportunity",)
    assert len(advice[0.6]) == 3
    noisy = wf.audit(people(0), group="g", decision="d", qualified="y").tables[0].informative
    assert (noisy.assumption_holds, noisy.uninformative) == (False, ())


def test_the_findings_quote_a_pair_whose_gap_is_shown():
    counts = {"g": ["North", "South", "West"], "n": [5000, 5000, 31], "x": [2500, 1900, 11]}
    result = wf.audit(counts, group="g", count="n", selected="x")
    assert result.tables[0].parity["demographic_parity"].lowest == ("West",)
    assert "The South group was selected at 38.0%" in str(result)


def test_opposite_gaps_in_strata_are_not_called_none():
    counts = {"g": list("FMFM"), "s": list("AABB"), "n": [200] * 4, "x": [160, 40, 40, 160]}
    result = wf.audit(counts, group="g", count="n", selected="x", within="s")
    assert result.tables[0].within.gaps_in == ("A", "B")
    assert "Warning" in str(result)


def test_a_finding_says_when_only_the_large_groups_are_equal():
    people = {
        "g": ["a"] * 100 + ["b"] * 100 + ["c"] * 20,
        "y": ([1] * 50 + [0] * 50) * 2 + [1] * 20,
        "d": ([1] * 40 + [0] * 10 + [1] * 10 + [0] * 40) * 2 + [0] * 20,
    }
    assert "Equal opportunity: the large groups' rates" in str(
        wf.audit(people, group="g", decision="d", qualified="y")
    )


def test_rounding_in_weights_does_not_put_a_ratio_below_four_fifths():
    people = {"g": ["a"] * 100 + ["b"] * 100, "d": [1] * 40 + [0] * 60 + [1] * 50 + [0] * 50}
    words = " ".join(str(wf.audit(people, group="g", decision="d", weight=0.3)).split())
    assert "0.80 times" in words
    assert "below four-fifths" not in words


def test_an_effective_count_of_one_half_gives_one_p_value_in_any_order():
    x, n = np.array([1.5, 4.0]), np.array([7.5, 8.0])
    found = {significance.all_groups(x * nudge, n * nudge, 0) for nudge in (1 - 4e-16, 1, 1 + 4e-16)}
    assert len({round(p, 9) for p, _ in found}) == 1
