"""The numbers behind the paper's nine figures."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import brentq

from welfair._paper.model.fair_rates import case
from welfair._paper.study import AMPLE, MATCHED, PLOTTED, SCARCE, SCENARIOS, Study
from welfair._parity.metrics import PARITIES
from welfair._welfare.alpha.ranges import ParityAlpha
from welfair._welfare.functions.additive import AlphaFair

ACROSS_ALPHA = {
    2: ("demographic_parity", SCARCE),
    3: ("demographic_parity", MATCHED),
    4: ("demographic_parity", AMPLE),
    6: ("equal_opportunity", SCARCE),
    7: ("equal_opportunity", MATCHED),
    8: ("predictive_parity", MATCHED),
    9: ("predictive_parity", AMPLE),
}


@dataclass(frozen=True)
class Cases:
    """Figure 1: the differential of each group's last person selected, as places move between the groups."""

    scenario: int
    capacity: float
    data: pl.DataFrame


@dataclass(frozen=True)
class Rates:
    """A rate across alpha in each scenario, and where its parity holds."""

    parity: str
    capacity: float
    qualified: tuple[float, ...]
    found: dict[int, ParityAlpha]
    data: pl.DataFrame


@dataclass(frozen=True)
class ParityAlphas:
    """Figure 5: the alpha of demographic parity at each capacity."""

    limit: float  # the capacity past which scenario 3 has none
    crossing: tuple[float, float]  # the capacity and alpha at which scenario 3 overtakes scenario 1
    data: pl.DataFrame


Figure = Cases | Rates | ParityAlphas


def figures(study: Study) -> dict[int, Figure]:
    found: dict[int, Figure] = {number: _rates(study, *setting) for number, setting in ACROSS_ALPHA.items()}
    found[1], found[5] = _cases(study), _parity_alphas(study)
    return found


def _cases(study: Study, number: int = 1, capacity: float = SCARCE) -> Cases:
    groups, rows = study.across(number, capacity).groups, []
    first, second = (group.share for group in groups)
    for alpha in 0.0, 2.0, 1.0:
        fair = study.rates(number, capacity, alpha)
        feasible = np.linspace(max(0, (capacity - second) / first), min(1, capacity / first), 41)
        for rate in sorted([fair[0], *feasible[~np.isclose(feasible, fair[0])]]):
            for group, own in zip(groups, (rate, (capacity - first * rate) / second)):  # equation 5
                benefit = np.array(group.benefits.last(own))
                size = np.exp(AlphaFair(alpha).log_differential(benefit, np.array(group.baseline)))
                differential = math.copysign(size, benefit)
                rows.append(
                    (case(*fair), alpha, float(rate), group.name, differential, bool(rate == fair[0]))
                )
    columns = ["case", "alpha", "nonprotected_rate", "group", "differential", "fair"]
    return Cases(number, capacity, pl.DataFrame(rows, columns, orient="row"))


def _rates(study: Study, parity: str, capacity: float) -> Rates:
    (name,) = (metric.name for metric in PARITIES[parity].metrics)
    found = {number: study.across(number, capacity).parity_alpha(parity) for number in SCENARIOS}
    ranges = {number: each.ranges for number, each in found.items()}
    rows = [
        (number, alpha, group.name, float(rate), any(low <= alpha <= high for low, high in intervals))
        for number, intervals in ranges.items()
        for alpha in sorted({*PLOTTED, *(end for ends in intervals for end in ends if end <= PLOTTED[-1])})
        for group, rate in zip(
            study.across(number, capacity).groups, study.rates(number, capacity, alpha, name)
        )
    ]
    columns = ["scenario", "alpha", "group", name, parity]
    qualified = tuple(group.qualified or 0 for group in study.across(1, capacity).groups)
    return Rates(parity, capacity, qualified, found, pl.DataFrame(rows, columns, orient="row"))


def _parity_alphas(study: Study) -> ParityAlphas:
    capacities = sorted([0.001, *(np.arange(1, 100) / 100).tolist(), 0.665, 0.666, 0.9999])
    rows = [(number, c, study.alpha(number, c)) for number in SCENARIOS for c in capacities]
    data = pl.DataFrame(rows, ["scenario", "capacity", "alpha"], orient="row")
    crossing = brentq(lambda c: study.alpha(3, c) - study.alpha(1, c), SCARCE, MATCHED)
    return ParityAlphas(study.gaining, (crossing, study.alpha(1, crossing)), data.fill_nan(None))
