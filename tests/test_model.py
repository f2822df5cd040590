"""The solver against the paper's closed forms, exact arithmetic, and selection among sampled people."""

from math import inf
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import welfair as wf

SEEDS = range(60)


def rates(population, capacity, alpha, name="selection_rate"):
    return np.array([getattr(group, name) for group in population.solve(capacity, alpha).groups])


def bisect(rising, low, high):
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return float(low)


class Paper:
    """A random population of the paper's kind, with its formulas in the paper's letters."""

    def __init__(self, seed):
        draw = np.random.default_rng(seed).uniform
        self.beta, self.sigma, self.Q, self.q = draw(0.05, 0.95, 4)
        self.b, self.B = np.sort(draw(0.3, 3, 2))
        self.A, self.a = (np.sort(draw(-0.5 * base, 2, 2)) for base in (self.B, self.b))
        self.rho = self.sigma / ((1 - self.beta) * self.Q + self.beta * self.q)
        self.population = wf.Population(
            {
                "nonprotected": wf.Group(
                    share=1 - self.beta, baseline=self.B, benefit=self.A, qualified=self.Q
                ),
                "protected": wf.Group(share=self.beta, baseline=self.b, benefit=self.a, qualified=self.q),
            }
        )

    def s(self, S):
        return (self.sigma - (1 - self.beta) * S) / self.beta

    def lead(self, S, alpha):
        """The protected differential minus the nonprotected one, with digits enough for the plain formula."""

        def delta(rate, bounds, base):
            base, power = mp.mpf(base), 1 - mp.mpf(alpha)
            outcome = base + (1 - rate) * bounds[1] + rate * bounds[0]
            return (outcome**power - base**power) / power if power else mp.log(outcome / base)

        with mp.workdps(30):
            return delta(self.s(S), self.a, self.b) - delta(S, self.A, self.B)

    def theorem_4_1(self, alpha):
        beta, sigma = self.beta, self.sigma
        least, most = max(0, (sigma - beta) / (1 - beta)), min(1, sigma / (1 - beta))
        if self.lead(most, alpha) <= 0:
            return "a", min(1, sigma / (1 - beta)), sigma / beta * (1 - min(1, (1 - beta) / sigma))
        if self.lead(least, alpha) >= 0:
            return "b", sigma / (1 - beta) * (1 - min(1, beta / sigma)), min(1, sigma / beta)
        S = bisect(lambda S: self.lead(S, alpha), least, most)
        return "c", S, self.s(S)

    def alphas(self, low, high):
        """The alphas at which the fair S is from `low` to `high`, or None."""
        least, most = max(0, (self.sigma - self.beta) / (1 - self.beta)), min(1, self.sigma / (1 - self.beta))
        start, end = 0, inf
        for S, sign, binds in (low, -1, low > least), (high, 1, high < most):
            if not binds:
                continue
            if not least < S < most:
                return None
            first, last = (sign * self.lead(S, alpha) >= 0 for alpha in (0, 1e4))
            if not (first or last):
                return None
            if first != last:
                swap = bisect(lambda x, S=S, up=sign if last else -sign: up * self.lead(S, x), 0, 1e4)
                start, end = (max(start, swap), end) if last else (start, min(end, swap))
        return (start, end) if start <= end + 1e-9 else None


@pytest.mark.parametrize("seed", SEEDS)
def test_theorem_4_1(seed):
    paper = Paper(seed)
    for alpha in 0, 0.4, 1, 1 + 1e-9, 3, 50, 500:
        case, S, s = paper.theorem_4_1(alpha)
        solution = paper.population.solve(paper.sigma, alpha)
        assert solution.case == case
        for group, rate, qualified in zip(solution.groups, (S, s), (paper.Q, paper.q)):
            assert group.selection_rate == pytest.approx(rate, abs=1e-9)
            assert group.true_positive_rate == pytest.approx(min(1, rate / qualified))
            assert group.precision == pytest.approx(qualified / max(rate, qualified))
    assert rates(paper.population, paper.sigma, inf) == pytest.approx(paper.theorem_4_1(1e8)[1:], abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_theorems_5_1_6_1_and_7_1(seed):
    p = Paper(seed)
    proportional = p.Q * p.rho, p.Q * p.rho
    S_at_q = (p.sigma - p.beta * p.q) / (1 - p.beta)
    conditions = {
        "demographic_parity": (p.sigma, p.sigma),
        "equal_opportunity": proportional if p.rho <= 1 else (p.Q, S_at_q),
        "predictive_parity": proportional if p.rho >= 1 else (S_at_q, p.Q),
    }
    found = p.population.solve(p.sigma).parity_alpha
    for name, condition in conditions.items():
        expected = p.alphas(*condition)
        assert found[name].ranges == ((pytest.approx(expected, abs=1e-6),) if expected else ())
        assert (found[name].reason is None) == bool(expected)


def five_groups(scale=1):
    benefits = [
        (0.5 * scale, 1.5 * scale),
        stats.beta(2, 5, loc=-0.2 * scale, scale=2 * scale),
        stats.lognorm(0.6, scale=0.5 * scale),
        (-0.4 * scale, 1 * scale),
        stats.truncnorm(-2, 3, loc=0.3 * scale, scale=0.25 * scale),
    ]
    parts = zip("abcde", [0.3, 0.25, 0.2, 0.15, 0.1], [2, 1.2, 1.2, 0.8, 0.5], benefits)
    return wf.Population(
        {
            name: wf.Group(share=share, baseline=baseline * scale, benefit=benefit, qualified=0.5)
            for name, share, baseline, benefit in parts
        }
    )


@pytest.mark.parametrize("population", [wf.scenario(3), five_groups()], ids=["two", "five"])
def test_selection_among_a_million_people_agrees(population):
    people = population.sample(1_000_000, seed=1)
    members = [(people["group"] == name).to_numpy() for name in population.groups]
    qualified = people["qualified"].to_numpy()
    for capacity, alpha in (0.4, 0), (0.4, 1), (0.4, 500), (0.4, inf), (0.97, 2), (0.97, inf):
        selected = wf.select(
            people, benefit="benefit", baseline="baseline", capacity=capacity, alpha=alpha, fill=True
        ).selected
        for group, rows in zip(population.solve(capacity, alpha).groups, members):
            error = 0.5 / np.sqrt(rows.sum())  # the largest standard error of a rate
            assert selected[rows].mean() == pytest.approx(group.selection_rate, abs=4 * error)
            assert selected[rows & qualified].mean() == pytest.approx(group.true_positive_rate, abs=8 * error)


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 3, 70, 500, 1e12, inf])
@pytest.mark.parametrize("capacity", [1e-6, 0.3, 0.8, 0.99])
def test_the_places_are_filled_whatever_the_unit(capacity, alpha):
    unit, dollars = (rates(five_groups(scale), capacity, alpha) for scale in (1, 50_000))
    assert unit @ [0.3, 0.25, 0.2, 0.15, 0.1] == pytest.approx(capacity, abs=1e-12)
    assert dollars == pytest.approx(unit, abs=1e-9)


@pytest.mark.parametrize(
    "benefit",
    [
        stats.uniform(0.2, 0.8),
        *([stats.Uniform(a=0.2, b=1)] if hasattr(stats, "Uniform") else []),  # from SciPy 1.15
        {"distribution": "uniform", "loc": 0.2, "scale": 0.8},
        SimpleNamespace(ppf=lambda share: 0.2 + 0.8 * share),
    ],
)
def test_every_form_of_a_distribution_gives_the_same_answer(benefit):
    groups = wf.scenario(1).groups | {
        "protected": wf.Group(share=1 / 3, baseline=0.6, benefit=benefit, qualified=0.5)
    }
    assert rates(wf.Population(groups), 0.6, 1) == pytest.approx(rates(wf.scenario(1), 0.6, 1))


def test_splitting_a_group_changes_nothing():
    whole = wf.scenario(3)
    half = wf.Group(share=1 / 6, baseline=0.6, benefit=(-0.5, 1), qualified=0.5)
    split = wf.Population({"nonprotected": whole.groups["nonprotected"], "one": half, "other": half})
    for capacity in 0.25, 0.6, 0.8:
        for name, expected in whole.solve(capacity).parity_alpha.items():
            found = split.solve(capacity).parity_alpha[name]
            assert found.ranges == tuple(map(pytest.approx, expected.ranges))
            assert found.near == tuple(map(pytest.approx, expected.near))
            assert (found.closest, found.gap) == pytest.approx((expected.closest, expected.gap))


def test_a_middle_group_can_cross_twice():
    parts = {"top": (4, (8, 12)), "middle": (2, (2, 4)), "bottom": (1, (0.2, 0.4))}
    groups = {name: wf.Group(share=1 / 3, baseline=b, benefit=a) for name, (b, a) in parts.items()}
    population = wf.Population(groups)
    middle = [rates(population, 0.3, alpha)[1] for alpha in (0, 2, 8)]
    assert middle[0] < middle[1] > middle[2]
    found = population.solve(0.3).parity_alpha["demographic_parity"]
    assert found.ranges == () and found.crossings[0].group == ("middle",)
    (first, _), (second, last) = found.crossings[0].ranges
    assert first < second and last == inf
    assert rates(population, 0.3, first)[0] == pytest.approx(rates(population, 0.3, first)[1])
    assert found.gap <= min(np.ptp(rates(population, 0.3, alpha)) for alpha in np.linspace(0, 8, 401))


def test_near_ends_where_the_gap_is_one_point():
    ((low, high),) = wf.scenario(1).solve(0.6).parity_alpha["demographic_parity"].near
    assert [np.diff(rates(wf.scenario(1), 0.6, alpha))[0] for alpha in (low, high)] == pytest.approx(
        [-0.01, 0.01]
    )


def test_equalized_odds_needs_both_rates():
    ((alpha, _),) = wf.scenario(1).solve(0.8).parity_alpha["equalized_odds"].ranges
    # Half of the 40% who are unqualified are selected, in each group.
    assert rates(wf.scenario(1), 0.8, alpha) == pytest.approx([0.65 + 0.35 / 2, 0.5 + 0.5 / 2])


@pytest.mark.parametrize("alpha", [0, 1, 500, inf])
def test_with_one_baseline_alpha_changes_nothing(alpha):
    assert rates(wf.scenario(1, (1, 1)), 0.6, alpha) == pytest.approx([97 / 130, 4 / 13])


def test_selecting_everyone_has_every_parity_of_rates_and_counts_the_harmed():
    solution = wf.scenario(3).solve("100%")
    assert solution.parity_alpha["demographic_parity"].ranges == ((0, inf),)
    assert solution.harmed == pytest.approx(1 / 9)


def test_a_sample_is_seeded_and_its_qualified_gain_most():
    people = wf.scenario(1).sample(20_000, seed=3)
    assert people.equals(wf.scenario(1).sample(20_000, seed=3))
    assert not people.equals(wf.scenario(1).sample(20_000, seed=4))
    protected = people.filter(group="protected")
    assert len(protected) / len(people) == pytest.approx(1 / 3, abs=0.015)
    assert protected["qualified"].equals(protected["benefit"] >= 0.6)
