"""The best selection with a parity, against linear programs written from the definition."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from parity_reference import RATES, Problem, people

import welfair as wf

PRECISION = "predictive_parity"
PARITIES = [*RATES, PRECISION]
COLUMNS = {"group": "group", "benefit": "benefit", "baseline": "baseline", "qualified": "label"}


def audit(data, **more):
    return wf.audit(data, decision="chosen", **(COLUMNS | {"min_group": 3} | more))


def select(data, parity, **more):
    usual = {"min_group": 3, "capacity": int(sum(data["chosen"])), "fill": True}
    return wf.select(data, parity=parity, **(COLUMNS | usual | more))


def varied(seed, n):
    """Each mix of ties, harms and gaps in turn, in dollars."""
    return people(seed, n, 2 + seed % 3 // 2, tied=seed & 1, harmed=seed >> 1 & 1, gaps=seed & 4, unit=1000)


def table(*rows):
    data = pl.DataFrame(rows, ["group", "benefit", "baseline", "label", "chosen"], orient="row")
    return data.to_dict(as_series=False)


def labels_follow_decisions(data, groups):
    rows = list(zip(data["group"], data["chosen"], data["label"]))
    sides = [{label for *cell, label in rows if cell == [group, side]} for group in groups for side in (0, 1)]
    return {None} in sides


def check_selection(data, parity, alpha, fill=True, tolerance=0.0, *, exact=False, points=15):
    problem = Problem(data, alpha, data["chosen"].sum(), fill=fill)
    if parity == PRECISION:
        each = (problem.at_precision(common, tolerance) for common in problem.precisions(tolerance, points))
        best = max(filter(None, each), default=None)
    else:
        best = problem.best(parity, tolerance, exact=exact)
    try:
        result = select(data, parity, alpha=alpha, fill=fill, tolerance=tolerance)
    except wf.InputError:
        assert best is None
        return None

    chance, welfare = result.chance, problem.welfare(result.chance)
    rates = problem.rates(parity, chance)
    assert max(map(np.ptp, rates)) <= tolerance + 1e-8
    assert result.summary.parity.difference == pytest.approx(max(map(np.ptp, rates)), abs=1e-9)
    assert result.summary.parity.price.welfare == pytest.approx(welfare, rel=1e-10)
    if fill:
        assert chance.sum() == pytest.approx(problem.places)
        assert result.selected.sum() == problem.places
    else:
        assert result.selected.sum() <= problem.places
        assert not chance[data["benefit"] <= 0].any()
    # Alike people share a chance whatever their labels, and nobody passes someone ahead in their group.
    assert all(np.ptp(chance[kind]) == 0 for kind in problem.kinds)
    assert all(chance[problem.kinds[k][0]] >= chance[problem.kinds[k + 1][0]] for k in problem.pairs)
    if parity == PRECISION:
        assert welfare >= (best or 0) * (1 - 1e-8)
        best = problem.at_precision(min(rates[0]), tolerance)
    assert welfare == pytest.approx(best, rel=1e-8)
    return welfare


@pytest.mark.parametrize("alpha", [0, 1, 40])
@pytest.mark.parametrize("seed", range(8))
def test_costs_equal_an_exact_linear_program(seed, alpha):
    data = varied(seed + 8 * alpha, 13)
    problem, result = Problem(data, alpha, data["chosen"].sum()), audit(data, alpha=alpha)
    for parity in RATES:
        cost, best = result.tables[0].parity_cost[parity], problem.best(parity, exact=True)
        if best is None or (parity != "demographic_parity" and labels_follow_decisions(data, problem.bound)):
            assert cost.welfare is None and cost.reason
        else:
            assert cost.welfare == pytest.approx(best, rel=1e-10)
            assert cost.cost == pytest.approx(result.welfare.optimal - best, abs=1e-10 * best)
            assert {name for (name,) in cost.unconstrained} == set(data["group"]) - {None, *problem.bound}


@pytest.mark.parametrize("tolerance", [0.0, 0.125])
@pytest.mark.parametrize("fill", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_selections_are_the_best_that_have_the_parity(seed, fill, tolerance):
    for parity in RATES:
        check_selection(varied(seed, 13), parity, [0, 1, 40][seed % 3], fill, tolerance, exact=True)
    check_selection(varied(seed, 20), PRECISION, seed % 3, fill, tolerance, points=7)


@pytest.mark.parametrize(("seed", "alpha"), [(0, 1), (6, 2)])
def test_medium_problems_equal_the_full_program(seed, alpha):
    data = varied(seed, 2000)
    costs = audit(data, alpha=alpha).tables[0].parity_cost
    for parity in PARITIES:
        assert costs[parity].welfare == pytest.approx(
            check_selection(data, parity, alpha, points=4), rel=1e-9
        )


def test_the_deepest_of_several_valleys_in_the_common_precision_is_found():
    assert check_selection(people(5067, 150, 5, unit=1000), PRECISION, 1, points=101)


def test_a_narrow_range_of_common_precision_is_found():
    assert select(people(5020, 3000, 5, unit=1000), PRECISION).summary.parity.difference < 1e-9


@pytest.mark.parametrize("parity", PARITIES)
@pytest.mark.parametrize("seed", [1, 4, 7])
def test_row_order_changes_no_chance(seed, parity):
    data = pl.DataFrame(varied(seed, 300))
    order = np.random.default_rng(seed).permutation(300)
    first, again = (select(rows, parity).chance for rows in (data, data[order]))
    assert again == pytest.approx(first[order], abs=1e-9)


@pytest.mark.parametrize("role", ["count", "weight"])
@pytest.mark.parametrize("seed", range(4, 8))
def test_counts_and_weights_equal_repeated_rows(seed, role):
    counts = np.random.default_rng(seed).integers(1, 5, 40)
    counts[0] = 1
    data = pl.DataFrame(varied(seed, 40) | {"n": counts})
    short = audit(data, min_group=5, **{role: "n"}).tables[0]
    long = audit(data[np.repeat(np.arange(40), counts)], min_group=5).tables[0]
    for parity in PARITIES:
        welfare = long.parity_cost[parity].welfare
        assert short.parity_cost[parity].welfare == (welfare and pytest.approx(welfare, rel=1e-9))
    assert short.loss.within_groups == pytest.approx(long.loss.within_groups)


def test_an_infeasible_parity_is_refused():
    """A's precision is at least 2/3 at every cut-off, and B's at most 1/3."""
    data = table(
        *[("A", 3 - k, 5, k < 2, k == 0) for k in range(3)],
        *[("B", 3 - k, 5, k == 2, k < 2) for k in range(3)],
    )
    with pytest.raises(wf.InputError, match="no cut-offs give every group the same rate"):
        select(data, PRECISION)
    cost = audit(data).tables[0].parity_cost[PRECISION]
    assert cost.cost is None and "no cut-offs" in cost.reason
    assert select(data, PRECISION, tolerance=0.34).summary.parity.difference <= 0.34 + 1e-9


def test_a_precision_that_only_one_value_allows_is_found():
    """Each group must have a person, and there are two places, so both are at 1/2."""
    data = table(
        *[("A", 3, 5, k < 1, k == 0) for k in range(2)],
        *[("B", 3, 5, k < 2, k == 0) for k in range(4)],
        ("A", 1, 5, True, False),
        ("B", 1, 5, False, False),
    )
    assert select(data, PRECISION).chance == pytest.approx([0.5] * 2 + [0.25] * 4 + [0, 0])
    with pytest.raises(wf.InputError):
        select(data, PRECISION, capacity=1)


def test_levelling_down_is_flagged():
    """B's ranking says nothing of its labels, so A's must be thrown away too, and B gets nothing for it."""
    data = table(
        *[("A", 3 if k < 2 else 1, 5, k < 2, k < 2) for k in range(4)],
        *[("B", 2, 5, k % 2 == 0, k < 2) for k in range(4)],
    )
    result = audit(data, alpha=0)
    assert 'Equalized odds is met only by making "group: A" worse off' in " ".join(str(result).split())
    costs = result.tables[0].parity_cost
    odds = costs["equalized_odds"]
    assert odds.levels_down and odds.cost == pytest.approx(2 / 8)
    assert [(row.effect, row.selection_rate) for row in odds.groups] == [("loses", 0.5), ("unchanged", 0.5)]
    assert not costs["demographic_parity"].levels_down and costs["demographic_parity"].cost == 0
    assert not costs["equal_opportunity"].levels_down
    assert [row.effect for row in costs["equal_opportunity"].groups] == ["loses", "gains"]


@pytest.mark.parametrize("alpha", [0, 2, 40])
@pytest.mark.parametrize("seed", range(8))
def test_the_loss_and_the_places_saved_equal_brute_force(seed, alpha):
    data = varied(seed, 10)
    chosen, group = data["chosen"], np.array(data["group"])
    problem, result = Problem(data, alpha, chosen.sum()), audit(data, alpha=alpha)

    def best(rows, size):
        return max(combinations(rows, size), key=lambda rows: sum(problem.gain[row] for row in rows))

    def welfare(rows):
        return problem.welfare([int(row in rows) for row in range(10)])

    members = [np.flatnonzero(group == name) for name in set(data["group"])]
    middle = welfare([row for rows in members for row in best(rows, chosen[rows].sum())])
    optimal, actual = welfare(best(range(10), problem.places)), welfare(np.flatnonzero(chosen))
    loss = result.tables[0].loss
    assert loss.between_groups == pytest.approx(optimal - middle, abs=1e-10 * optimal)
    assert loss.within_groups == pytest.approx(middle - actual, abs=1e-10 * optimal)

    goal = sum(gain for gain, taken in zip(problem.gain, chosen) if taken)
    totals = [sum(problem.gain[row] for row in best(range(10), size)) for size in range(problem.places + 1)]
    enough = next(size for size, total in enumerate(totals) if total >= goal)
    if enough:
        enough -= (totals[enough] - goal) / (totals[enough] - totals[enough - 1])
    assert result.welfare.fewer_places == pytest.approx(float(problem.places - enough), abs=1e-8)


def test_compas_equals_the_full_program(data):
    rows = pl.read_csv(data / "compas.csv").select(
        group="sex",
        benefit=(11 - pl.col("decile_score")) / 10,
        baseline=1 + 3 / (1 + pl.col("priors_count")),
        label=pl.col("two_year_recid") == 0,
        chosen=pl.col("decile_score") <= 4,
    )
    columns = {name: rows[name].to_numpy() for name in rows.columns}
    columns |= {name: rows[name].to_list() for name in ("group", "label")}
    for parity in ("equalized_odds", PRECISION):
        assert check_selection(columns, parity, 2, points=15)
