"""Solve the model at one capacity and alpha."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from welfair._api.result import Result
from welfair._base.tolerances import RATE_ROUNDING
from welfair._paper.model.fair_rates import case
from welfair._paper.model.parity import METRICS, MODELLED, AcrossAlpha
from welfair._paper.model.rates import GroupRates, ModelRates
from welfair._paper.model.sections import outline
from welfair._parity.metrics import PARITIES
from welfair._present.elements import Section
from welfair._results.plain import plain
from welfair._welfare.alpha.ranges import ParityAlpha


@dataclass(frozen=True, repr=False, kw_only=True)
class Solution(Result, ModelRates):
    """The alpha-fair selection of a population.

    >>> from welfair import scenario
    >>> solution = scenario(1).solve("60%", alpha=1)
    >>> solution.case, [round(group.selection_rate, 3) for group in solution.groups]
    ('c', [0.566, 0.667])
    >>> round(solution.parity_alpha["equal_opportunity"].closest, 3)
    0.576
    """

    _across: AcrossAlpha = field(compare=False)

    @cached_property
    def parity_alpha(self) -> dict[str, ParityAlpha]:
        """The alphas at which each parity holds. They take many solves, so they are found on first use."""
        names = [name for name in MODELLED if self._across.labelled or not PARITIES[name].needs_labels]
        return {name: self._across.parity_alpha(name) for name in names}

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "parity_alpha": plain(self.parity_alpha)}

    def __getstate__(self) -> dict[str, Any]:
        """Without the population, whose distributions need not pickle."""
        return vars(self) | {"parity_alpha": self.parity_alpha, "_across": None}

    def _outline(self) -> list[Section]:
        return outline(self, self.parity_alpha)


def solve(across: AcrossAlpha, alpha: float) -> Solution:
    groups = across.groups
    rows = tuple(_row(across, alpha, index) for index in range(len(groups)))
    reasons, which, protected = [], None, None
    if len(groups) == 2 and across.capacity < 1:
        # Unless a name says otherwise, the protected group is the worse off, as in the paper.
        index = min((1, 0), key=lambda i: (groups[i].name.lower() != "protected", groups[i].baseline))
        which, protected = (
            case(rows[1 - index].selection_rate, rows[index].selection_rate),
            groups[index].name,
        )
    else:
        reasons.append("a case needs two groups and fewer places than people")
    qualified = sum(g.share * (g.qualified or 0) for g in groups)
    if not qualified:
        reasons.append("rho needs qualified people")
    return Solution(
        capacity=across.capacity,
        alpha=alpha,
        case=which,
        protected=protected,
        rho=across.capacity / qualified if qualified else None,
        harmed=sum(row.share * row.harmed for row in rows),
        groups=rows,
        _across=across,
        reason="; ".join(reasons) or None,
    )


def _row(across: AcrossAlpha, alpha: float, index: int) -> GroupRates:
    group = across.groups[index]
    rates: dict[str, Any] = {name: float(across.rate(name, alpha)[index]) for name in METRICS}
    lacking = [name for name in METRICS if math.isnan(rates[name])]
    rates.update(dict.fromkeys(lacking))
    harmed = rates["selection_rate"] - group.benefits.above(0)
    return GroupRates(
        group=(group.name,),
        share=group.share,
        harmed=harmed if harmed > RATE_ROUNDING else 0.0,
        reason="; ".join(METRICS[name].lacking for name in lacking) or None,
        **rates,
    )
