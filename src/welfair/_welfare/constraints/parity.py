"""The best selection that has a parity.

It ranks people by their differential within each group, and may draw each group's cut-off by lot. It never picks by
the label, which nobody knows when deciding. The parity holds in the chances.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._base.tolerances import NOBODY, RATE_ROUNDING
from welfair._parity.counts import LABELS, Counts
from welfair._parity.metrics import Criterion, Metric
from welfair._parity.tally import Groups
from welfair._welfare.constraints.common_ratio import best_common_ratio
from welfair._welfare.ranking import GroupRanking, Ranking
from welfair._welfare.solvers.master import Constraint, Incomparable, MasterLP, Mixture, ThresholdCurve, Unmet

MOST_CONSTRAINED = 100  # groups
_LARGEST_LOG = 600.0  # of a differential over the cut-off's, that sums can hold
_HEADROOM = 30.0  # a regret whose log comes this near to that may rest on a differential that was capped


class ParitySolver:
    """For one table, in which a parity binds the groups in `bound`. Chances are in the ranking's order."""

    def __init__(self, ranking: Ranking, groups: Groups, bound: Bools, places: float, *, fill: bool) -> None:
        self.ranking, self.groups, self.bound, self._fill = ranking, groups, bound, fill
        self._places = places if fill else min(places, ranking.people.count(ranking.people.benefit > 0))
        self._bound_groups = int(bound.sum())

    def best(self, parity: Criterion, tolerance: float = 0.0) -> Floats:
        """Each row's chance, where the groups' rates differ by at most the tolerance."""
        if not self.ranking.function.has_differentials:
            raise Unmet("leximin has no amounts to trade between groups; use a finite alpha")
        if self._bound_groups > MOST_CONSTRAINED:
            raise Unmet(f"there are over {MOST_CONSTRAINED} groups to hold equal; use broader groups")
        if self._bound_groups < 2:
            raise Incomparable("nothing to compare: there are fewer than two groups")
        if self._places <= 0:
            raise Unmet("nobody is selected")
        mixture = self._solve(parity.metrics, tolerance)
        if mixture and not mixture.feasible and mixture.regret < RATE_ROUNDING:
            raise Unmet("the solver failed")
        if not (mixture and mixture.feasible):
            raise Unmet("no cut-offs give every group the same rate at this capacity")
        if mixture.regret > np.exp(_LARGEST_LOG - _HEADROOM):
            raise Unmet("the differentials span more than floating point can weigh; use a smaller alpha")
        chance = np.zeros(len(self.ranking.people))
        for group, cutoffs, probabilities in zip(self._rankings, mixture.cutoffs, mixture.probabilities):
            chance[group.positions] = group.mixed(cutoffs, probabilities)
        return chance

    @cached_property
    def differential(self) -> Floats:
        """Over the size of the cut-off's own, or of the largest where that is 0."""
        size = self.ranking.log_differential
        unit = size[self._last] if np.isfinite(size[self._last]) else size.max()
        scaled = np.exp(np.minimum(size - (unit if np.isfinite(unit) else 0), _LARGEST_LOG))
        return np.asarray(np.copysign(scaled, self.ranking.people.benefit))

    @cached_property
    def unconstrained(self) -> Floats:
        """Each row's chance in the best selection of all."""
        return self.ranking.as_one_group().first(self._places)

    def _solve(self, metrics: Sequence[Metric], tolerance: float) -> Mixture | None:
        if all(metric.is_linear for metric in metrics):
            equalities = (self._equal(metric, common, tolerance) for common, metric in enumerate(metrics))
            return self._master.solve([constraint for each in equalities for constraint in each])
        metric, *others = metrics
        if others or not metric.counts_only_the_selected:
            raise Unmet("there is no exact method for holding these rates equal")
        numerator, denominator = self._with_one_selected(metric, 0)
        having = [group for group in range(self._bound_groups) if denominator @ self._everyone(group) > 0]
        _require_two(having, metric)
        least = min(float(self.ranking.people.counts.min()), 1.0)  # one person
        return best_common_ratio(self._master, having, numerator, denominator, least, self._places, tolerance)

    def _equal(self, metric: Metric, common: int, tolerance: float) -> list[Constraint]:
        """Each group's rate is from a common value to the tolerance above it. It is affine in the people selected."""
        constraints = []
        for group in range(self._bound_groups):
            with_one, (size, *_) = self._with_one_selected(metric, group)
            with_nobody, _ = metric.formula(Counts.of(np.zeros(len(LABELS)), self._everyone(group)))
            if size > NOBODY:
                offset = float(with_nobody / size)
                slopes = (with_one - with_nobody) / size
                constraints.append(Constraint(group, slopes, 0 - offset, tolerance - offset, common))
        _require_two(constraints, metric)
        return constraints

    def _with_one_selected(self, metric: Metric, group: int) -> tuple[Floats, Floats]:
        """The numerator and denominator if one person of each label in turn were selected."""
        return metric.formula(Counts.of(np.eye(len(LABELS)), self._everyone(group)))

    def _everyone(self, group: int) -> Floats:
        """By label."""
        return self._people_taken[group][:, -1]

    @cached_property
    def _last(self) -> int:
        return self.ranking.last(self._places)

    @cached_property
    def _rankings(self) -> list[GroupRanking]:
        """One for each bound group, and a last one for everyone else."""
        position = np.full(len(self.groups.names_and_unknown), self._bound_groups)
        position[np.flatnonzero(self.bound)] = range(self._bound_groups)
        return self.ranking.by_group(position[self.groups.of_block], self._bound_groups + 1)

    @cached_property
    def _people_taken(self) -> list[Floats]:
        return [group.people_taken(self.groups.label_of_block) for group in self._rankings]

    @cached_property
    def _master(self) -> MasterLP:
        curves = list(map(self._curve, self._rankings, self._people_taken))
        return MasterLP(curves, self._places, None if self._fill else float(self.differential[self._last]))

    def _curve(self, group: GroupRanking, people: Floats) -> ThresholdCurve:
        # Summed outwards from the unconstrained cut-off, so that small regrets are not lost in large ones.
        each = group.counts * np.abs(self.differential[group.positions] - self.differential[self._last])
        within = int(np.searchsorted(group.positions, self._last))
        regret = np.r_[np.cumsum(each[:within][::-1])[::-1], 0, np.cumsum(each[within:])][group.rows_taken]
        if self._fill:
            return ThresholdCurve(people, regret)
        helped = np.count_nonzero(self.ranking.people.benefit[group.positions] > 0)
        allowed = np.searchsorted(group.rows_taken, helped) + 1
        return ThresholdCurve(people[:, :allowed], regret[:allowed])


def _require_two(groups: Sequence[object], metric: Metric) -> None:
    if len(groups) < 2:
        raise Incomparable(f"fewer than two groups have a {metric.title}")
