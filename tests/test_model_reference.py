"""The paper's scenarios against values worked out independently, to their printed precision."""

from math import inf

import pytest

import welfair as wf
from welfair._paper.model.scenarios import CALIBRATED

NONE, EVERY = (), (0, inf)
# Scenario, capacity, rates at alpha 0 and 1 with their case, then where three parities hold.
TABLE = [
    (1, 0.25, (0.3750, 0, "a"), (0.1661, 0.4177, "c"), 0.7238, 0.6510, (0, 1.1311)),
    (1, 0.6, (0.7462, 0.3077, "c"), (0.5663, 0.6674, "c"), 0.8331, 0.5765, 0.5765),
    (1, 0.8, (0.9308, 0.5385, "c"), (0.7950, 0.8101, "c"), 0.9654, EVERY, 0.5012),
    (2, 0.25, (0.2105, 0.3289, "c"), (0, 0.75, "b"), NONE, NONE, (0, 0.4145)),
    (2, 0.6, (0.6526, 0.4947, "c"), (0.4797, 0.8406, "c"), 0.3056, 0.0158, 0.0158),
    (2, 0.8, (0.9053, 0.5895, "c"), (0.7540, 0.8920, "c"), 0.6829, EVERY, 0.2522),
    (3, 0.25, (0.3214, 0.1071, "c"), (0.1921, 0.3658, "c"), 0.5618, 0.4057, (0, 1.6274)),
    (3, 0.6, (0.7714, 0.2571, "c"), (0.6768, 0.4465, "c"), 2.3033, 1.3321, 1.3321),
    (3, 0.8, (1, 0.4, "a"), (0.9537, 0.4926, "c"), NONE, (1.0565, inf), inf),
]


def printed(value):
    return pytest.approx(value, abs=5e-5)


def demographic(population, capacity):
    return population.solve(capacity).parity_alpha["demographic_parity"]


@pytest.mark.parametrize("row", TABLE, ids=lambda row: f"{row[0]}-{row[1]}")
def test_table(row):
    number, capacity, *_ = row
    for alpha, (*rates, case) in enumerate(row[2:4]):
        solution = wf.scenario(number).solve(capacity, alpha)
        assert [group.selection_rate for group in solution.groups] == printed(rates)
        assert solution.case == case
        assert solution.rho == pytest.approx(capacity / 0.6)
    for name, expected in zip(["demographic_parity", "equal_opportunity", "predictive_parity"], row[4:]):
        found = solution.parity_alpha[name]
        if expected == NONE:
            assert found.ranges == () and found.reason and found.gap > 0
        elif isinstance(expected, tuple):
            assert found.ranges == (printed(expected),)
        else:
            assert found.ranges == ((found.closest, found.closest),) and found.closest == printed(expected)


@pytest.mark.parametrize("baselines", CALIBRATED)
def test_each_calibrated_pair_gives_the_published_alpha(baselines):
    assert demographic(wf.scenario(1, baselines), 0.6).closest == pytest.approx(0.833, abs=5e-4)


@pytest.mark.parametrize(
    ("number", "capacity", "alpha"),
    [(1, 0.9999999, 1.2620), (2, 0.9999999, 1.2620), (3, 0.65, 3.7316), (3, 0.666, 7.4473), (3, 2 / 3, inf)],
)
def test_limits_of_the_parity_alpha(number, capacity, alpha):
    assert demographic(wf.scenario(number), capacity).ranges == (printed((alpha, alpha)),)


@pytest.mark.parametrize("alpha", [500, 1e12, inf])
@pytest.mark.parametrize("capacity", [0.25, 0.6, 0.8])
def test_scenario_3_stops_at_those_who_gain(capacity, alpha):
    solution = wf.scenario(3).solve(capacity, alpha)
    assert solution.groups[1].selection_rate == pytest.approx(2 / 3, abs=1e-12)
    assert solution.harmed == 0


def test_precision_keeps_its_limit_where_nobody_is_selected():
    protected = wf.scenario(1).solve(0.25, 0).groups[1]
    assert (protected.selection_rate, protected.precision) == (0, 1)


def test_a_parity_that_never_holds_says_why():
    favoured, harmed = demographic(wf.scenario(2), 0.25), demographic(wf.scenario(3), 0.8)
    assert 'already favours "protected"' in favoured.reason
    assert (favoured.closest, favoured.gap) == (0, pytest.approx(0.3289 - 0.2105, abs=1e-4))
    assert "would harm" in harmed.reason
    assert (harmed.closest, harmed.gap) == (inf, pytest.approx(13 / 15 - 2 / 3))
