"""What the model says of one population, at one capacity and alpha."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from welfair._paper.model.fair_rates import case
from welfair._paper.model.intervals import ROUNDING
from welfair._paper.model.parity import AcrossAlpha
from welfair._parity.metrics import COMPARED, PARITIES, RATES
from welfair._present.elements import Document
from welfair._results.plain import Result, plain
from welfair._welfare.alpha.ranges import ParityAlpha


@dataclass(frozen=True)
class GroupRates:
    group: tuple[str]
    share: float
    harmed: float  # the share of the group that is selected and loses by it
    selection_rate: float
    true_positive_rate: float | None
    false_positive_rate: float | None
    precision: float | None
    reason: str | None = None  # why a rate is None


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """The alpha-fair selection of a population.

    >>> from welfair import scenario
    >>> solution = scenario(1).solve("60%", alpha=1)
    >>> solution.case, [round(group.selection_rate, 3) for group in solution.groups]
    ('c', [0.566, 0.667])
    >>> round(solution.parity_alpha["equal_opportunity"].closest, 3)
    0.576
    """

    capacity: float
    alpha: float
    case: str | None  # of Theorem 4.1
    protected: str | None  # the group that the case takes for the paper's protected one
    rho: float | None  # the number selected over the number qualified
    harmed: float  # the share of everyone that is selected and loses by it
    groups: tuple[GroupRates, ...]
    _across: AcrossAlpha = field(compare=False)
    reason: str | None = None  # why the case or rho is None

    @cached_property
    def parity_alpha(self) -> dict[str, ParityAlpha]:
        """The alphas at which each parity holds. They take many solves, so they are found on first use."""
        names = PARITIES if self._across.labelled else ["demographic_parity"]
        return {name: self._across.parity_alpha(name) for name in names}

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "parity_alpha": plain(self.parity_alpha)}

    def _document(self) -> Document:
        from welfair._paper.model.sections import document

        return document(self)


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
    if not (qualified := sum(g.share * (g.qualified or 0) for g in groups)):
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
    rates: dict[str, Any] = {name: float(across.rate(name, alpha)[index]) for name in COMPARED}
    lacking = [name for name in COMPARED if math.isnan(rates[name])]
    rates.update(dict.fromkeys(lacking))
    harmed = rates["selection_rate"] - group.benefits.above(0)
    return GroupRates(
        group=(group.name,),
        share=group.share,
        harmed=harmed if harmed > ROUNDING else 0.0,
        reason="; ".join(RATES[name].lacking for name in lacking) or None,
        **rates,
    )
