"""One table of an audit: a row for each group, and a verdict on each parity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from welfair._base.arrays import Bools, Floats
from welfair._parity import metrics, significance
from welfair._parity.comparisons import (
    Comparison,
    Contrast,
    Estimate,
    below_four_fifths,
    comparisons,
    estimates,
)
from welfair._parity.counts import defined, whole
from welfair._parity.gaps import Parity, parity_gaps
from welfair._parity.metrics import SELECTION_RATE, ByMetric
from welfair._parity.samples import Sample
from welfair._parity.tally import Groups, Name

METHODS = {
    "rate_interval": "Wilson score, 95%",
    "difference_interval": "Newcombe hybrid score, 95%",
    "ratio_interval": "Koopman score, 95%",
    "parity_test": "chi-square over all groups at 5%; exact or by seeded draws where counts are small",
    "pair_test": "Fisher's exact test where counts are small, otherwise the pooled z; Bonferroni over all pairs",
}


@dataclass(frozen=True)
class GroupRates(ByMetric[Estimate]):
    group: Name
    people: float  # who have a decision
    selected: float
    undecided: float
    small: bool
    by_metric: Mapping[str, Estimate]
    impact_ratio: Contrast
    below_four_fifths: bool | None
    z: float | None
    beyond_two_standard_deviations: bool | None
    shortfall: float  # the places that the group lacks against the overall rate
    against_reference: Mapping[str, Comparison]
    unlabelled: float | None = None
    fair_rate: float | None = None
    reason: str | None = None  # for any figure against the reference that is undefined

    @property
    def selection_rate(self) -> Estimate:
        return self.by_metric[SELECTION_RATE.name]

    @property
    def selection_gap(self) -> Comparison:
        return self.against_reference[SELECTION_RATE.name]


@dataclass(frozen=True)
class ParityTable:
    by: Name
    unknown: float
    reference: Name | None
    groups: tuple[GroupRates, ...]
    parity: Mapping[str, Parity]

    def row(self, group: Sequence[str] | None) -> GroupRates:
        return next(row for row in self.groups if row.group == group)

    def leaves_out_small(self, parity: Parity) -> bool:
        """Whether the parity's leading gap is among the large groups alone."""
        return parity.leading is not parity and any(row.small for row in self.groups)


@dataclass(frozen=True)
class Standards:
    """The user's choices about how groups are compared."""

    min_group: int
    references: Mapping[str, str]  # from a grouping's name to a label
    seed: int

    def reference(self, groups: Groups, selected: Floats | None = None) -> int:
        """The position of the group with the highest rate of those named, or else of the large, or else of all.

        `selected` takes the place of the decisions, where there are none.
        """
        people = groups.weights.people
        selected = groups.weights.selected if selected is None else selected
        rates = np.round(
            selected / np.where(people > 0, people, np.inf), 12
        )  # so that rounding breaks no tie
        large = groups.large(self.min_group)

        def standing(at: int) -> tuple[bool, int, bool, float, float]:
            named = sum(self.references.get(by) == part for by, part in zip(groups.by, groups.names[at]))
            return people[at] > 0, named, large[at], rates[at], people[at]

        return max(range(len(groups)), key=standing, default=0)


def parity_table(groups: Groups, standards: Standards) -> ParityTable:
    samples = {name: Sample.of(metric, groups) for name, metric in metrics.reported(groups.labelled).items()}
    compared = {name: samples[name] for name in metrics.compared(groups.labelled)}
    large = groups.large(standards.min_group)
    gaps = parity_gaps(compared, large, standards.seed)
    if not len(groups):
        return ParityTable(groups.by, whole(groups.unknown), None, (), gaps)
    reference = standards.reference(groups)
    rows = _rows(samples, comparisons(compared, reference), large, reference)
    return ParityTable(groups.by, whole(groups.unknown), groups.names[reference], rows, gaps)


def _rows(
    samples: Mapping[str, Sample], against: Mapping[str, Sequence[Comparison]], large: Bools, reference: int
) -> tuple[GroupRates, ...]:
    groups, selection = samples[SELECTION_RATE.name].groups, samples[SELECTION_RATE.name].rates
    by_metric = {name: estimates(sample) for name, sample in samples.items()}
    x, n = selection.successes, selection.size
    z = significance.pooled_z(x, n, x[reference], n[reference]).tolist()
    at_overall_rate = selection.denominator * selection.numerator.sum() / (selection.denominator.sum() or 1)
    shortfall = np.maximum(at_overall_rate - selection.numerator, 0).tolist()
    people, selected, unlabelled = groups.counts.people, groups.counts.selected, groups.counts.unlabelled
    undecided = groups.undecided

    def row(at: int) -> GroupRates:
        impact = against[SELECTION_RATE.name][at].ratio
        fractions = (*selection.fraction(at), *selection.fraction(reference))
        return GroupRates(
            group=groups.names[at],
            people=whole(people[at]),
            selected=whole(selected[at]),
            undecided=whole(undecided[at]),
            small=not large[at],
            by_metric={name: each[at] for name, each in by_metric.items()},
            impact_ratio=impact,
            below_four_fifths=None if impact.value is None else below_four_fifths(*map(float, fractions)),
            z=defined(z[at]),
            beyond_two_standard_deviations=abs(z[at]) >= 2 if people[at] else None,
            shortfall=shortfall[at],
            against_reference={name: each[at] for name, each in against.items()},
            unlabelled=whole(unlabelled[at]) if groups.labelled else None,
            reason=impact.reason,
        )

    return tuple(map(row, range(len(groups))))
