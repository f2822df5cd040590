"""The paper's findings in sections 4 to 8, each as a test that a study passes or fails.

The paper's words are loose where a test cannot be, so each claim states the reading that is tested.
"""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from welfair._paper.study import AMPLE, CAPACITIES, MATCHED, SCARCE, SCENARIOS, Study

SLACK = 1e-9
SETTINGS = tuple(product(SCENARIOS, CAPACITIES))
HARMLESS = tuple(product((1, 2), CAPACITIES))
Outcome = tuple[bool, str]  # whether it holds, and the numbers that decide
Test = Callable[[Study], Outcome]


class Claim(NamedTuple):
    section: int
    text: str
    test: Test


CLAIMS: list[Claim] = []


def _claim(section: int, text: str) -> Callable[[Test], Test]:
    def register(test: Test) -> Test:
        CLAIMS.append(Claim(section, text, test))
        return test

    return register


def _list(values: Iterable[float]) -> str:
    return ", ".join("none" if math.isnan(value) else f"{value:.3f}" for value in values)


def _everywhere(settings: Iterable[tuple[int, float]], test: Callable[[int, float], object]) -> Outcome:
    results = {f"scenario {n} at {capacity:.0%}": test(n, capacity) for n, capacity in settings}
    if failed := [setting for setting, holds in results.items() if not holds]:
        return False, f"not in {', '.join(failed)}"
    return True, f"in all {len(results)} settings"


def _nearly_all_one(study: Study, capacity: float, name: str) -> Outcome:
    share = float(np.mean([study.curves(n, capacity, name) > 1 - SLACK for n in SCENARIOS]))
    return share >= 0.9, f"{share:.0%} of the values are 1"


def _only_by_accuracy(study: Study, parity: str, name: str) -> Outcome:
    found = {n: study.ranges(n, MATCHED, parity) for n in SCENARIOS}
    rates = [study.rates(n, MATCHED, end, name) for n in SCENARIOS for ends in found[n] for end in ends]
    alphas = _list(study.alpha(n, MATCHED, parity) for n in SCENARIOS)
    return bool(rates) and np.allclose(rates, 1), f"at alpha {alphas} in scenarios 1, 2, 3"


def _falls(curve: Iterable[float]) -> bool:
    return bool((np.diff(list(curve)) <= SLACK).all())


@_claim(4, "A larger alpha raises the protected group's selection rate and lowers the other's.")
def _alpha_helps_the_protected(study: Study) -> Outcome:
    return _everywhere(
        SETTINGS, lambda n, c: _falls(study.curves(n, c)[0]) and _falls(-study.curves(n, c)[1])
    )


@_claim(4, "Scenario 1 never selects more of the protected group than scenario 2.")
def _scenario_1_selects_fewer(study: Study) -> Outcome:
    return _everywhere(
        product([1], CAPACITIES), lambda n, c: (study.curves(n, c)[1] <= study.curves(2, c)[1] + SLACK).all()
    )


@_claim(
    4, "In scenarios 1 and 2 a large alpha (50) selects the whole protected group, except at 25% capacity."
)
def _whole_group(study: Study) -> Outcome:
    return _everywhere(HARMLESS, lambda n, c: (study.rates(n, c, 50)[1] > 1 - SLACK) == (c != SCARCE))


@_claim(4, "In scenario 3 the protected rate tends to the share who gain from selection (2/3 if uniform).")
def _tends_to_those_who_gain(study: Study) -> Outcome:
    limits = [study.rates(3, capacity, 500)[1] for capacity in CAPACITIES]
    return np.allclose(limits, study.gaining), f"{_list(limits)} at alpha 500; {study.gaining:.3f} gain"


@_claim(
    5, "In scenarios 1 and 2, demographic parity never needs an alpha of 1 or more at the three capacities."
)
def _parity_is_modest(study: Study) -> Outcome:
    alphas = [study.alpha(*setting) for setting in HARMLESS]
    return bool(np.nanmax(alphas) < 1), f"alpha {_list(alphas[:3])} and {_list(alphas[3:])}"


@_claim(
    5,
    "In most settings of scenarios 1 and 2, alpha 1 selects the protected at a rate 5 or more points higher.",
)
def _proportional_goes_further(study: Study) -> Outcome:
    leads = [np.diff(study.rates(*setting, 1))[0] for setting in HARMLESS]
    count = int(sum(lead >= 0.05 for lead in leads))
    return count > len(leads) / 2, f"in {count} of {len(leads)} settings"


@_claim(5, "No alpha gives demographic parity in scenario 3 at 80% capacity.")
def _no_parity_with_harm(study: Study) -> Outcome:
    return not study.ranges(3, AMPLE), f"alpha {_list([study.alpha(3, AMPLE)])}"


@_claim(5, "Alpha fairness selects nobody whom selection harms, at the three capacities.")
def _never_harms(study: Study) -> Outcome:
    return _everywhere(
        product([3], CAPACITIES), lambda n, c: study.curves(n, c)[1].max() <= study.gaining + SLACK
    )


@_claim(5, "Alpha fairness selects nobody whom selection harms, at any capacity (tried at 95%).")
def _never_harms_at_all(study: Study) -> Outcome:
    rate = study.rates(3, 0.95, 1)[1]
    evidence = (
        f"filling the places takes {rate:.0%} of scenario 3's protected group, and {study.gaining:.0%} gain"
    )
    return bool(rate <= study.gaining + SLACK), evidence


@_claim(5, "The alpha of demographic parity rises with capacity.")
def _rises_with_capacity(study: Study) -> Outcome:
    curves = {n: np.array([study.alpha(n, tenths / 10) for tenths in range(1, 10)]) for n in SCENARIOS}
    failed = [str(n) for n, curve in curves.items() if not _falls(-curve[np.isfinite(curve)])]
    return (
        not failed,
        f"not in scenario {', '.join(failed)}" if failed else "from 10% to 90% in each scenario",
    )


@_claim(5, "That alpha is the same in scenarios 1 and 2 as capacity nears 100%.")
def _curves_meet(study: Study) -> Outcome:
    first, second = (study.alpha(n, 0.99999999) for n in (1, 2))
    return abs(first - second) < 0.01, f"alpha {_list([first, second])}"


@_claim(5, "In scenario 3 it grows without bound as capacity nears the share of the protected who gain.")
def _grows_without_bound(study: Study) -> Outcome:
    alphas = [study.alpha(3, study.gaining - short) for short in (1e-2, 1e-4, 1e-6, 0)]
    return _falls(-np.array(alphas)) and alphas[-1] == math.inf, f"alpha {_list(alphas)}"


@_claim(5, "Demographic parity needs a smaller alpha in scenario 2 than in scenario 1, where both have one.")
def _scenario_2_needs_less(study: Study) -> Outcome:
    pairs = [[study.alpha(n, capacity) for n in (2, 1)] for capacity in CAPACITIES]
    pairs = [pair for pair in pairs if not np.isnan(pair).any()]
    evidence = "; ".join(f"{second:.3f} against {first:.3f}" for second, first in pairs)
    return bool(pairs) and all(second < first for second, first in pairs), evidence


@_claim(6, "At 80% capacity nearly all (90%) of the true positive rates, for alpha 0 to 3, are 1.")
def _ample_places(study: Study) -> Outcome:
    return _nearly_all_one(study, AMPLE, "true_positive_rate")


@_claim(6, "At 60% capacity, equal opportunity holds only where exactly the qualified are selected.")
def _opportunity_is_accuracy(study: Study) -> Outcome:
    return _only_by_accuracy(study, "equal_opportunity", "true_positive_rate")


def _savings(study: Study) -> list[float]:
    return [study.alpha(n, SCARCE) - study.alpha(n, SCARCE, "equal_opportunity") for n in SCENARIOS]


@_claim(
    6, "At 25% capacity, equal opportunity needs a smaller alpha than demographic parity, where both occur."
)
def _opportunity_needs_less(study: Study) -> Outcome:
    savings = _savings(study)
    return bool(np.nanmin(savings) > 0), f"smaller by {_list(savings)} in scenarios 1, 2, 3"


@_claim(
    6, "In scenario 2 at 25% capacity, alpha 0 already gives the protected the higher true positive rate."
)
def _utility_favours_the_protected(study: Study) -> Outcome:
    other, protected = study.rates(2, SCARCE, 0, "true_positive_rate")
    return bool(protected > other), f"{protected:.3f} against {other:.3f}"


@_claim(7, "At 25% capacity nearly all (90%) of the precisions, for alpha 0 to 3, are 1.")
def _scarce_places(study: Study) -> Outcome:
    return _nearly_all_one(study, SCARCE, "precision")


@_claim(7, "A smaller alpha gives a higher precision in the protected group.")
def _protected_precision(study: Study) -> Outcome:
    return _everywhere(
        product(SCENARIOS, [MATCHED, AMPLE]), lambda n, c: _falls(study.curves(n, c, "precision")[1])
    )


@_claim(7, "A smaller alpha gives a higher precision in the nonprotected group too.")
def _nonprotected_precision(study: Study) -> Outcome:
    curves = [study.curves(n, c, "precision")[0] for n in SCENARIOS for c in (MATCHED, AMPLE)]
    rising = sum(not _falls(curve) for curve in curves)
    return not rising, f"it rises with alpha in {rising} of {len(curves)} settings"


@_claim(8, "Each of the three parities is alpha-fair at some alpha (scenario 1 at 60% capacity).")
def _each_parity_occurs(study: Study) -> Outcome:
    parities = "demographic_parity", "equal_opportunity", "predictive_parity"
    alphas = [study.alpha(1, MATCHED, parity) for parity in parities]
    return not np.isnan(alphas).any(), f"alpha {_list(alphas)}"


@_claim(
    8, "Where selection harms some (scenario 3), demographic parity needs a larger alpha than in scenario 1."
)
def _harm_needs_more(study: Study) -> Outcome:
    pairs = {c: (study.alpha(3, c), study.alpha(1, c)) for c in CAPACITIES if study.ranges(3, c)}
    evidence = "; ".join(f"{third:.3f} against {first:.3f} at {c:.0%}" for c, (third, first) in pairs.items())
    return all(third > first for third, first in pairs.values()), evidence


@_claim(8, "At 60% capacity, predictive parity holds only where both precisions are 1.")
def _precision_is_accuracy(study: Study) -> Outcome:
    return _only_by_accuracy(study, "predictive_parity", "precision")


@_claim(
    8,
    "At 25% capacity, the alphas of equal opportunity and demographic parity differ most in scenario 3.",
)
def _harm_widens_the_saving(study: Study) -> Outcome:
    savings = _savings(study)
    return bool(savings[2] == np.nanmax(savings)), f"by {_list(savings)} in scenarios 1, 2, 3"
