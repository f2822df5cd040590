"""Each figure of the sensitivity, against a separate selection under the changed utilities."""

import re

import numpy as np
import pytest
from parity_reference import people

import welfair as wf

COLUMNS = {"benefit": "benefit", "baseline": "baseline"}
FUNCTIONS = [{"alpha": 0.5}, {"alpha": 1}, {"alpha": 30}, {"alpha": "inf"}, {"welfare": "kolm-pollak:0.2"}]


def audit(data, **more):
    return wf.audit(data, group="group", decision="chosen", min_group=3, **COLUMNS, **more).tables[0]


def members(data, group):
    return np.array(data["group"]) == group[0]


def fair(data, function, **changed):
    places = int(np.sum(data["chosen"]))
    return wf.select(data | changed, group="group", capacity=places, fill=True, **COLUMNS, **function).chance


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_each_factor_gives_the_stated_rate(seed, function):
    data = people(seed, 60, 3, tied=seed & 1, harmed=seed >> 1 & 1, gaps=seed & 4)
    if seed in (2, 7):  # the cut-off falls among those whom selection harms
        data["chosen"] = np.arange(60) % 10 > 0

    for row in audit(data, **function).sensitivity.baseline_factors:
        own = members(data, row.group)

        def places(factor, own=own):
            return fair(data, function, baseline=data["baseline"] * np.where(own, factor, 1))[own].sum()

        now = places(1)
        targets = data["chosen"][own].sum(), data["chosen"].mean() * own.sum()
        for factor, target in zip((row.actual, row.demographic_parity), targets):
            way = np.sign(round(target - now, 9))
            if factor is None:
                assert row.reason
                usable = [
                    f for f in (0.011, 0.1, 0.5, 2, 10, 99) if (f * data["baseline"] > -data["benefit"]).all()
                ]
                assert all(way * (places(f) - target) < 0 for f in usable)
            elif not way:
                assert factor == 1
            else:
                beyond = way * (places(factor) - target)
                assert beyond > -1e-9
                assert beyond < 1 - 1e-9 or "tied" in row.reason
                assert (
                    abs(factor - 1) < 1e-5 or way * (places(factor + 1e-5 * np.sign(1 - factor)) - target) < 0
                )


def test_counts_equal_repeated_rows():
    data, counts = people(1, 40, 3), np.random.default_rng(1).integers(1, 5, 40)
    short = audit(data | {"n": counts}, count="n").sensitivity
    long = audit({name: np.repeat(column, counts).tolist() for name, column in data.items()}).sensitivity
    assert short == long


def test_a_factor_in_closed_form():
    """At alpha 1 people rank by benefit over baseline, so B passes A when 1 / (4 f) exceeds 1 / 2."""
    data = {"group": ["A", "B"], "benefit": [1, 1], "baseline": [2, 4], "chosen": [False, True]}
    first, second = audit(data).sensitivity.baseline_factors
    assert (first.actual, second.actual) == pytest.approx((2, 0.5), rel=1e-5)


def test_factors_hold_where_the_cut_off_is_found_by_sampling():
    data = people(0, 60_000, 2)
    data["chosen"] = data["benefit"] + members(data, "A") > 3
    for row in audit(data).sensitivity.baseline_factors:
        own = members(data, row.group)
        chance = fair(data, {}, baseline=data["baseline"] * np.where(own, row.actual, 1))
        assert chance[own].sum() == pytest.approx(data["chosen"][own].sum(), abs=1)


@pytest.mark.parametrize(
    ("function", "shift", "reason"),
    [
        ({"alpha": 0}, 0, "does not rank people by their baseline"),
        ({"welfare": "kolm-pollak:0"}, 0, "does not rank people by their baseline"),
        ({"welfare": "utility-threshold:2"}, 0, "does not rank people by their baseline"),
        ({"welfare": "kolm-pollak:1"}, -20, "baselines of 0 or less"),
    ],
)
def test_a_factor_that_means_nothing_is_withheld(function, shift, reason):
    data = people(0, 41)
    factors = audit(data | {"baseline": data["baseline"] + shift}, **function).sensitivity.baseline_factors
    assert all(row.demographic_parity is None and reason in row.reason for row in factors)


@pytest.mark.parametrize(
    "function",
    [
        *FUNCTIONS,
        {"alpha": 0},
        {"welfare": "utility-threshold:5"},
        {"welfare": "kalai-smorodinsky"},
        {"welfare": np.sqrt},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", [3, 6])
def test_variations_equal_separate_selections(seed, function):
    data = people(seed, 50, 3, tied=seed & 1, harmed=seed >> 1 & 1, gaps=seed & 4)
    table = audit(data, **function)
    groups = [members(data, row.group) for row in table.groups]

    def short(chance):
        lacking = [(chance - data["chosen"])[own].mean() > 0.01 and own.sum() >= 3 for own in groups]
        return tuple(row.group for row, lacks in zip(table.groups, lacking) if lacks)

    found = table.sensitivity
    assert found.under_selected == short(fair(data, function))
    assert len(found.variations) == 4
    for variation in found.variations:
        if moved := re.fullmatch(r"baselines (raised|lowered) by (.+)", variation.change):
            changed = {"baseline": data["baseline"] + float(moved[2]) * (1 if moved[1] == "raised" else -1)}
        else:
            changed = {
                "benefit": data["benefit"] * {"benefits halved": 0.5, "benefits doubled": 2}[variation.change]
            }
        chance = fair(data, function, **changed)
        assert variation.fair_rates == pytest.approx([chance[own].mean() for own in groups])
        assert variation.under_selected == short(chance)
        before, after = set(found.under_selected), set(short(chance))
        assert variation.holds == (before <= after if before else not after)
    assert found.survives == all(variation.holds for variation in found.variations)


@pytest.mark.parametrize("function", [{"alpha": 1}, {"welfare": np.sqrt}], ids=["alpha", "custom"])
def test_a_variation_that_the_function_cannot_take_is_withheld(function):
    data = {"group": list("AABB"), "benefit": [1, -2, 1, 2], "baseline": [3] * 4, "chosen": [1, 0, 1, 0]}
    variations = audit(data, **function).sensitivity.variations
    assert [each.change for each in variations if each.fair_rates is None and each.reason] == [
        "benefits doubled"
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_factor_is_the_nearest_to_one_where_groups_tie_at_the_cut_off(seed):
    generator = np.random.default_rng(seed)
    data = {
        "group": generator.choice(list("ABC"), 300),
        "benefit": generator.integers(1, 4, 300).astype(float),
        "baseline": generator.integers(1, 4, 300).astype(float),
        "chosen": generator.random(300) < 0.5,
        "y": generator.random(300) < 0.5,
    }
    factors = audit(data).sensitivity.baseline_factors
    assert audit(data, qualified="y").sensitivity.baseline_factors == factors
    for row in factors:
        own = members(data, row.group)

        def surplus(factor, own=own, row=row):
            baseline = np.where(own, factor, 1) * data["baseline"]
            return (fair(data, {}, baseline=baseline) - data["chosen"])[own].sum() * np.sign(row.actual - 1)

        assert (
            surplus(row.actual) <= 1e-9 < surplus(1 + 0.99 * (row.actual - 1) * (abs(row.actual - 1) > 1e-5))
        )
