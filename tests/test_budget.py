"""Selection under a budget, against every subset in exact arithmetic."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from welfair import InputError, select
from welfair._welfare.constraints.budget import spend
from welfair._welfare.functions.additive import AlphaFair, Custom, KolmPollak
from welfair._welfare.people import People
from welfair._welfare.solvers import knapsack

seeded = settings(derandomize=True, deadline=None, max_examples=80)


def best_worth(worth, cost, count, budget, places, fill):
    """The most that any allowed selection is worth, or None if there is none."""
    return max(
        (
            np.dot(worth, taken)
            for taken in product(*(range(n + 1) for n in count))
            if np.dot(cost, taken) <= budget
            and (places is None or (sum(taken) == places if fill else sum(taken) <= places))
        ),
        default=None,
    )


@st.composite
def problems(draw):
    """Rows of (benefit, baseline, cost, count), the budget, the places and whether to fill them."""
    row = st.tuples(st.integers(-3, 9), st.integers(4, 9), st.integers(0, 9), st.sampled_from([1, 1, 2, 3]))
    rows = draw(st.lists(row, min_size=1, max_size=6))
    places = draw(st.none() | st.integers(1, sum(row[3] for row in rows)))
    return rows, draw(st.integers(0, 30)), places, places is not None and draw(st.booleans())


@pytest.mark.parametrize(
    ("function", "utility"),
    [
        (AlphaFair(0), lambda u: u),
        (AlphaFair(3), lambda u: -Fraction(1, u**2)),
        (KolmPollak(math.log(2)), lambda u: -Fraction(1, 2**u)),
        (Custom(lambda u: np.minimum(u, 8)), lambda u: min(u, 8)),
    ],
)
@seeded
@given(problems(), st.sampled_from([1, 0.1, 1 / 3, 1e9]))
def test_spending_equals_brute_force(function, utility, problem, unit):
    rows, budget, places, fill = problem
    benefit, baseline, cost, count = np.array(rows).T
    worth = [utility(b + a) - utility(b) for a, b, *_ in rows]
    best = best_worth(worth, cost, count, budget, places, fill)
    people = People(benefit * 1.0, baseline * 1.0, count * 1.0)
    if best is None:
        with pytest.raises(InputError, match="cannot fill the places"):
            spend(function, people, cost * float(unit), budget * unit, places, fill=fill)
        return
    result = spend(function, people, cost * float(unit), budget * unit, places, fill=fill)
    taken = result.chance * count
    assert (result.optimal, result.gap) == (True, 0)
    assert float(np.dot(worth, taken)) == pytest.approx(float(best), abs=1e-12)
    assert result.spent == pytest.approx(cost @ taken * unit)
    assert result.spent <= budget * unit
    assert taken.sum() == pytest.approx(places) if fill else not taken[benefit <= 0].any()
    assert places is None or taken.sum() <= places + 1e-9

    each = np.repeat(np.arange(len(rows)), count)[::-1]
    repeated = People(people.benefit[each], people.baseline[each])
    again = spend(function, repeated, cost[each] * float(unit), budget * unit, places, fill=fill)
    assert (again.chance == result.chance[each]).all()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("alpha", [3, 50, 400])
def test_steep_welfare_on_dollar_incomes(alpha, seed):
    rng = np.random.default_rng(seed)
    benefit, baseline, cost = rng.integers([-2_000, 8_000, 500], [9_000, 90_000, 9_000], (9, 3)).T.tolist()
    worth = [Fraction(b) ** (1 - alpha) - Fraction(b + a) ** (1 - alpha) for a, b in zip(benefit, baseline)]
    common = math.lcm(*(x.denominator for x in worth))
    worth = np.array([int(x * common) for x in worth], object)
    places, fill = [(None, False), (4, False), (3, True)][seed % 3]
    people = People(np.array(benefit, float), np.array(baseline, float))
    result = spend(AlphaFair(alpha), people, np.array(cost, float), 16_000, places, fill=fill)
    assert worth @ result.chance.astype(int) == best_worth(worth, cost, [1] * 9, 16_000, places, fill)
    assert result.gap < 1e-9


def test_a_choice_that_rounding_hides_is_not_called_optimal():
    people = People(np.array([20_000.0, 30_000, 5_000]), np.array([9_000.0, 9_000, 90_000]))
    result = spend(AlphaFair(50), people, np.array([1.0, 2, 1]), 2, None, fill=False)
    assert not result.optimal
    assert 0 < result.gap < 1e-8
    assert spend(AlphaFair(50), people, np.array([1.0, 2, 1]), 3, None, fill=False).optimal


def by_dynamic_programming(worth, cost, budget):
    best = np.zeros(budget + 1)
    for gain, price in zip(worth, cost):
        best[price:] = np.maximum(best[price:], best[:-price] + gain)
    return best[-1]


@pytest.mark.parametrize("seconds", [0, 60])
@pytest.mark.parametrize("seed", range(3))
def test_the_gap_is_a_true_bound_even_when_time_runs_out(seed, seconds, monkeypatch):
    monkeypatch.setattr(knapsack, "SECONDS", seconds)
    rng = np.random.default_rng(seed)
    cost = rng.integers(20, 100, 600)
    benefit = cost * rng.uniform(0.5, 1.5, 600)
    result = spend(AlphaFair(0), People(benefit, np.ones(600)), cost * 1.0, 9_001, None, fill=False)
    missed = 1 - benefit @ result.chance / by_dynamic_programming(benefit, cost, 9_001)
    assert missed <= result.gap + 1e-12
    assert result.optimal == (result.gap == 0)
    assert result.optimal or not seconds


def test_the_solver_prints_nothing(capfd):
    for seed in range(6):
        benefit, cost = np.random.default_rng(seed).uniform(1, 10, (2, 1_000))
        spend(AlphaFair(0), People(benefit, np.ones(1_000)), cost, 1_000, None, fill=False)
    print("still open")
    assert capfd.readouterr().out == "still open\n"


def test_equal_costs_are_a_capacity():
    people = People(*np.random.default_rng(0).uniform(1, 2, (2, 20_000)))
    result = spend(AlphaFair(2), people, np.full(20_000, math.pi), 5_000.5 * math.pi, None, fill=False)
    assert result.optimal
    assert (result.chance == AlphaFair(2).choose(people, 5_000, fill=False)).all()


@pytest.mark.parametrize(
    ("cost", "budget", "selected"),
    [([0.1, 0.2], 0.3, 2), ([0.1, 0.2000000001], 0.3, 1), ([5e11, 5e11 + 0.01], 1e12, 1), ([0, 1], 0, 1)],
)
def test_the_budget_holds_to_the_last_digit(cost, budget, selected):
    result = spend(
        AlphaFair(0), People(np.ones(2), np.ones(2)), np.array(cost, float), budget, None, fill=False
    )
    assert result.chance.sum() == selected
    assert result.spent <= budget


def test_of_people_with_the_same_worth_and_cost_the_worst_off_come_first():
    people = People(np.ones(4), np.array([3.0, 2, 1, 2]))
    assert spend(AlphaFair(0), people, np.ones(4), 2, None, fill=False).chance.tolist() == [0, 0.5, 1, 0.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"welfare": "leximin"}, "no exact method for leximin under a budget"),
        ({"alpha": math.inf}, "finite `alpha`"),
        ({"welfare": "utility-threshold:1"}, "no exact method"),
        ({"budget": -1}, "0 or more"),
        ({"budget": math.nan}, "0 or more"),
        ({"fill": True}, "needs `capacity`"),
        ({"fill": True, "capacity": 2}, "cheapest selection of 2 people costs 5"),
    ],
)
def test_refusals(change, message):
    usual = {"benefit": 1, "baseline": 1, "cost": "cost", "budget": np.int64(4)}
    with pytest.raises(InputError, match=message):
        select({"cost": [2, 3]}, **usual | change)
