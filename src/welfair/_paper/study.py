"""The paper's scenarios at its capacities, under one choice of what it leaves open."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv

from welfair._base.arrays import Floats
from welfair._paper.model.parity import AcrossAlpha
from welfair._paper.model.population import Population
from welfair._paper.model.scenarios import BENEFITS, CALIBRATED, scenario
from welfair._welfare.alpha.ranges import Interval

SCENARIOS = tuple(BENEFITS)
SCARCE, MATCHED, AMPLE = CAPACITIES = (0.25, 0.6, 0.8)  # against the 60% who are qualified
PLOTTED: list[float] = (np.arange(61) / 20).tolist()
SHAPES = {"uniform": None, "bell-shaped": (2, 2), "skewed": (2, 4)}  # beta distributions on the same ranges


@dataclass(frozen=True)
class _Beta:
    """As scipy.stats.beta, whose overhead on each call would take most of the command's time."""

    a: float
    b: float
    low: float
    high: float

    def ppf(self, share: Any) -> Any:
        return self.low + (self.high - self.low) * betaincinv(self.a, self.b, share)

    def cdf(self, benefit: float) -> Any:
        return betainc(self.a, self.b, (benefit - self.low) / (self.high - self.low))


class Study:
    def __init__(self, baselines: tuple[float, float] = CALIBRATED[0], shape: str = "uniform") -> None:
        self.baselines, self.shape = baselines, shape
        self._populations = {number: scenario(number, baselines) for number in SCENARIOS}
        if beta := SHAPES[shape]:
            for number, uniform in self._populations.items():
                groups = {
                    name: replace(g, benefit=_Beta(*beta, *g.benefit)) for name, g in uniform.groups.items()
                }
                self._populations[number] = Population(groups)
        self._solved: dict[tuple[int, float], AcrossAlpha] = {}

    def across(self, number: int, capacity: float) -> AcrossAlpha:
        if (number, capacity) not in self._solved:
            self._solved[number, capacity] = self._populations[number]._across(capacity)
        return self._solved[number, capacity]

    def rates(self, number: int, capacity: float, alpha: float, name: str = "selection_rate") -> Floats:
        """The nonprotected group's rate, then the protected group's."""
        return self.across(number, capacity).rate(name, alpha)

    def curves(self, number: int, capacity: float, name: str = "selection_rate") -> Floats:
        """The rates at each plotted alpha, with a row for each group."""
        return np.array([self.rates(number, capacity, alpha, name) for alpha in PLOTTED]).T

    def ranges(
        self, number: int, capacity: float, parity: str = "demographic_parity"
    ) -> tuple[Interval, ...]:
        return self.across(number, capacity).ranges(parity)

    def alpha(self, number: int, capacity: float, parity: str = "demographic_parity") -> float:
        """The smallest alpha with the parity, or NaN if there is none."""
        ranges = self.ranges(number, capacity, parity)
        return ranges[0][0] if ranges else math.nan

    @property
    def gaining(self) -> float:
        """The share of scenario 3's protected group that gains from selection."""
        return self.across(3, MATCHED).groups[1].benefits.above(0)
