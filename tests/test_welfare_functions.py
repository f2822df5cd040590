"""Each welfare function against every subset, with its published definition in exact arithmetic."""

import math
import runpy
from collections import Counter
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from welfair import InputError
from welfair._welfare.functions.additive import AlphaFair, Custom, KolmPollak, Leximin
from welfair._welfare.functions.bargaining import KalaiSmorodinsky
from welfair._welfare.functions.registry import resolve
from welfair._welfare.functions.threshold import (
    LEXIMAX_MOST_PEOPLE,
    EquityThreshold,
    LeximaxThreshold,
    UtilityThreshold,
)
from welfair._welfare.people import People

seeded = settings(derandomize=True, deadline=None, max_examples=150)
THRESHOLDS = [UtilityThreshold, EquityThreshold, LeximaxThreshold]
FUNCTIONS = [*(family(2.5) for family in THRESHOLDS), KalaiSmorodinsky()]


@st.composite
def problems(draw):
    """Rows of (benefit, baseline, group), with repeats, then the places and whether to fill them."""
    row = st.tuples(st.integers(-4, 9), st.integers(-3, 8), st.sampled_from([0, 2, 3]))
    kinds = draw(st.lists(st.tuples(row, st.sampled_from([1, 1, 2, 3])), min_size=2, max_size=8))
    rows = draw(st.permutations([row for row, count in kinds for _ in range(count)][:9]))
    return rows, draw(st.integers(0, len(rows))), draw(st.booleans())


def people_of(rows, weight=None):
    benefit, baseline, group = np.array(rows, float).T
    return People(benefit, baseline, weight, group.astype(int))


def subsets(rows, places, fill):
    allowed = [i for i, (benefit, *_) in enumerate(rows) if fill or benefit > 0]
    return [set(s) for size in range(places if fill else 0, places + 1) for s in combinations(allowed, size)]


def utilities(rows, subset):
    return sorted(baseline + benefit * (i in subset) for i, (benefit, baseline, _) in enumerate(rows))


def draws(rows, chance):
    """The selections that systematic sampling can draw."""
    order = sorted(range(len(rows)), key=lambda i: (chance[i], *rows[i]))
    edges = np.r_[0, np.cumsum(chance[order])]
    for start in np.linspace(0.013, 0.987, 12):
        yield {i for i, hit in zip(order, np.diff(np.floor(edges + start))) if hit}


def assert_best(function, problem, key):
    """Every draw is as good as the best subset, alike people are treated alike, and counts change nothing."""
    rows, places, fill = problem
    chance = function.choose(people_of(rows), places, fill=fill)
    allowed = subsets(rows, places, fill)
    best = max(key(subset) for subset in allowed)
    for drawn in draws(rows, chance):
        assert drawn in allowed
        assert key(drawn) == best
    kinds = Counter(sorted(rows))
    counted = function.choose(people_of(list(kinds), np.array([*kinds.values()], float)), places, fill=fill)
    assert chance == pytest.approx([counted[list(kinds).index(row)] for row in rows], abs=1e-12)
    return chance


def utility_threshold(u, threshold):
    return (len(u) - 1) * threshold + sum(max(x - threshold, min(u)) for x in u)


def equity_threshold(u, threshold):
    return len(u) * threshold + sum(min(x - threshold, min(u)) for x in u)


def leximax_threshold(options, threshold):
    """The sorted utilities that the stages end with."""
    best = max(options, key=lambda u: (utility_threshold(u, threshold), u))
    ceiling, n = best[0] + threshold, len(best)
    for k in range(1, n):
        if best[k - 1] > ceiling:
            break
        best = max(
            ((n - k) * min(ceiling, u[k]) + sum(max(x - ceiling, 0) for x in u[k:]), u)
            for u in options
            if u[:k] == best[:k]
        )[1]
    return best


@pytest.mark.parametrize(
    ("family", "definition"), [(UtilityThreshold, utility_threshold), (EquityThreshold, equity_threshold)]
)
@seeded
@given(problems(), st.integers(0, 24))
def test_threshold_functions_equal_brute_force(family, definition, problem, halves):
    rows, threshold = problem[0], halves / 2

    def key(subset):
        return definition(utilities(rows, subset), threshold), utilities(rows, subset)

    chance = assert_best(family(threshold), problem, key)
    equivalent = family(threshold).value(people_of(rows), chance)
    assert definition([equivalent] * len(rows), threshold) == pytest.approx(key(next(draws(rows, chance)))[0])


@seeded
@given(problems(), st.integers(0, 24))
def test_leximax_threshold_equals_brute_force(problem, halves):
    rows = problem[0]
    best = leximax_threshold([utilities(rows, subset) for subset in subsets(*problem)], halves / 2)
    assert_best(LeximaxThreshold(halves / 2), problem, lambda subset: utilities(rows, subset) == best)


@seeded
@given(problems())
def test_kalai_smorodinsky_equals_brute_force(problem):
    rows, places, fill = problem
    groups = {group for *_, group in rows}
    assume(len(groups) > 1)

    def gain(subset, group):
        return sum(rows[i][0] for i in subset if rows[i][2] == group)

    ideal = {group: max(gain(s, group) for s in subsets(rows, places, False)) for group in groups}

    def key(subset):
        spares_the_gainless = all(gain(subset, group) == 0 for group in groups if not ideal[group])
        shares = sorted(Fraction(gain(subset, group), ideal[group]) for group in groups if ideal[group])
        return spares_the_gainless, shares, utilities(rows, subset)

    if max(map(key, subsets(*problem)))[0]:
        assert_best(KalaiSmorodinsky(), problem, key)
    elif places < len(rows):
        with pytest.raises(InputError, match="a group in which nobody gains"):
            KalaiSmorodinsky().choose(people_of(rows), places, fill=fill)


@pytest.mark.parametrize(
    ("function", "worth"),
    [
        (Leximin(), lambda u: 0),
        (KolmPollak(0), lambda u: u),
        (KolmPollak(math.log(2)), lambda u: -(Fraction(2) ** -u)),
        (KolmPollak(50 * math.log(2)), lambda u: -(Fraction(2) ** (-50 * u))),
        (Custom(lambda u: np.minimum(u, 3 * u - 8)), lambda u: min(u, 3 * u - 8)),
        (Custom(lambda u: -((20 - u) ** 2)), lambda u: -((20 - u) ** 2)),
    ],
)
@settings(seeded, max_examples=60)
@given(problems())
def test_additive_functions_equal_brute_force(function, worth, problem):
    rows = problem[0]
    assert_best(function, problem, lambda s: (sum(map(worth, utilities(rows, s))), utilities(rows, s)))


@settings(seeded, max_examples=60)
@given(problems())
def test_limits_are_utilitarian_and_leximin(problem):
    rows, places, fill = problem
    people, large = people_of(rows), (30, 1e12, math.inf)
    utilitarian = [UtilityThreshold(0), LeximaxThreshold(0), KolmPollak(0), *map(EquityThreshold, large)]
    maximin = [EquityThreshold(0), *(f(x) for f in (UtilityThreshold, LeximaxThreshold) for x in large)]
    for limit, functions in (AlphaFair(0), utilitarian), (Leximin(), [*maximin, KolmPollak(1e12)]):
        expected = limit.choose(people, places, fill=fill)
        for function in functions:
            assert function.choose(people, places, fill=fill) == pytest.approx(expected)
            assert function.value(people, expected) == pytest.approx(limit.value(people, expected), abs=1e-9)


@pytest.mark.parametrize("family", THRESHOLDS)
@settings(seeded, max_examples=60)
@given(problems(), st.integers(0, 12), st.sampled_from([2.0**-40, 0.1, 0.07, 2.0**40]))
def test_the_unit_of_utility_changes_nothing(family, problem, threshold, unit):
    rows, places, fill = problem
    people = people_of(rows)
    scaled = People(people.benefit * unit, people.baseline * unit)
    expected = family(threshold).choose(people, places, fill=fill)
    assert family(threshold * unit).choose(scaled, places, fill=fill) == pytest.approx(expected)


@pytest.mark.parametrize("family", [UtilityThreshold, EquityThreshold])
@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.6, 1.0])
def test_bounds_skip_no_better_floor_among_survey_weights(family, threshold):
    benefit, baseline, weight = np.random.default_rng(0).uniform(0.1, 1, (3, 400))
    people, function = People(benefit + 0.5, baseline, weight), family(threshold)
    places, values = 0.4 * people.total, []
    for floor in baseline:
        gain = function.term(people.outcome, floor) - function.term(baseline, floor)
        order = np.lexsort([-gain, baseline >= floor])
        chance = np.zeros(400)
        chance[order] = np.clip((places - np.cumsum(weight[order])) / weight[order] + 1, 0, 1)
        values.append(function.value(people, chance))
    chance = function.choose(people, places, fill=True)
    assert people.sum(chance) == pytest.approx(places)
    assert function.value(people, chance) == pytest.approx(max(values), rel=1e-12)


@pytest.mark.parametrize("family", [UtilityThreshold, EquityThreshold])
@pytest.mark.parametrize("fill", [False, True])
def test_threshold_functions_agree_with_the_textbook_milp(family, fill):
    milp = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/threshold_milp.py"))["threshold_milp"]
    rng = np.random.default_rng(1)
    people, function = People(rng.uniform(-0.5, 1, 25), rng.uniform(1, 2, 25)), family(0.4)
    places = 20 if fill else 8
    selected = milp(family.name, people.benefit, people.baseline, 0.4, places, fill=fill)
    best = function.value(people, function.choose(people, places, fill=fill))
    assert function.value(people, selected.astype(float)) == pytest.approx(best)


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_the_order_of_the_rows_changes_nothing(function):
    rng = np.random.default_rng(2)
    people = People(*rng.integers(-5, 40, (2, 500)) / 10, None, rng.integers(0, 4, 500))
    order = rng.permutation(500)
    for places in (100, 480):
        chance = function.choose(people, places, fill=True)
        assert (function.choose(people[order], places, fill=True) == chance[order]).all()


def test_kalai_smorodinsky_levels_survey_weights_exactly():
    people = people_of([(4, 0, 0), (1, 0, 0), (2, 0, 5)], np.array([0.5, 2.5, 3.5]))
    chance = KalaiSmorodinsky().choose(people, 2, fill=False)
    # The ideals are 3.5 and 4, and (2 + x) / 3.5 = 2 (1.5 - x) / 4 at x = 5 / 22.
    assert chance * people.weight == pytest.approx([0.5, 5 / 22, 28 / 22])
    assert KalaiSmorodinsky().value(people, chance) == pytest.approx(7 / 11)


def test_kalai_smorodinsky_takes_large_counts():
    people = people_of([(3, 0, 0), (1, 0, 1)], np.array([4e9, 2e9]))
    assert KalaiSmorodinsky().choose(people, 1e9, fill=False) * people.weight == pytest.approx(
        [5e8, 5e8], abs=0.1
    )


def test_values_of_nobody_and_of_equal_chances():
    people = people_of([(4, 1, 0), (-1, 3, 0), (2, 6, 1), (1, 2, 1)])
    nobody, equal = np.zeros(4), np.full(4, 0.5)
    assert [UtilityThreshold(2).value(people, x) for x in (nobody, equal)] == [1 + 3 / 4, 1 + 10 / 8]
    assert [EquityThreshold(2).value(people, x) for x in (nobody, equal)] == [9 / 4, 20 / 8]
    assert [KalaiSmorodinsky().value(people, x) for x in (nobody, equal)] == [0, 1.5 / 4]


@pytest.mark.parametrize("spread", [0, 0.003, 1, 7e4])
def test_a_scan_runs_from_zero_past_every_utility(spread):
    people = People(*spread * np.random.default_rng(3).lognormal(size=(2, 300)))
    scan = UtilityThreshold(1.0).scan(people)
    assert (scan[0], scan[-1]) == (0, math.inf)
    assert (np.diff(scan) > 0).all()
    assert scan[-2] >= people.outcome.max() - people.baseline.min()
    assert not spread or 18 <= len(scan) <= 34


def test_names():
    assert resolve(welfare="equity-threshold:2.5") == EquityThreshold(2.5)
    assert resolve(welfare="leximax-threshold:inf") == LeximaxThreshold(math.inf)
    assert resolve(welfare="kalai-smorodinsky") == KalaiSmorodinsky()


@pytest.mark.parametrize(
    ("function", "weight", "group", "message"),
    [
        (LeximaxThreshold(1), [1, LEXIMAX_MOST_PEOPLE], None, "at most 10,000 people, and there are 10,001"),
        (LeximaxThreshold(1), [1, 1.5], None, "fractional weights"),
        (KalaiSmorodinsky(), [1, 1], None, "`group`"),
        (KalaiSmorodinsky(), [1, 1], np.array([3, 3]), "two groups"),
    ],
)
def test_refusals(function, weight, group, message):
    with pytest.raises(InputError, match=message):
        function.choose(People(np.ones(2), np.ones(2), np.array(weight, float), group), 1, fill=False)
