"""What the model says of one population, at one capacity and alpha, as data."""

from dataclasses import dataclass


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


@dataclass(frozen=True, kw_only=True)
class ModelRates:
    capacity: float
    alpha: float
    case: str | None  # of Theorem 4.1
    protected: str | None  # the group that the case takes for the paper's protected one
    rho: float | None  # the number selected over the number qualified
    harmed: float  # the share of everyone that is selected and loses by it
    groups: tuple[GroupRates, ...]
    reason: str | None = None  # why the case or rho is None
