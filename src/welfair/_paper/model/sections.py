"""The model's solution in words and tables."""

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter

from welfair._paper.model.parity import METRICS
from welfair._paper.model.rates import GroupRates, ModelRates
from welfair._parity.metrics import PARITIES
from welfair._present import formats
from welfair._present.elements import Bullets, Column, Element, Paragraph, Section, Table
from welfair._welfare.alpha.ranges import Interval, ParityAlpha

_ALPHA = "Alpha 0 maximises total utility, 1 is proportional fairness, and infinity puts the worst off first."
_LABELLED = "Within a group, the qualified are taken to gain most and so to be selected first."
_UNLABELLED = "Give each group's qualified share to add equal opportunity and the other parities."


def outline(solution: ModelRates, parity_alpha: Mapping[str, ParityAlpha]) -> list[Section]:
    labelled = any(group.precision is not None for group in solution.groups)
    columns: list[Column[GroupRates]] = [
        Column("Group", attrgetter("group"), formats.group_name),
        Column("Share of\npeople", attrgetter("share"), formats.percent),
    ]
    for name, metric in METRICS.items():
        if labelled or not metric.needs_labels:
            title = "\n".join(metric.title.capitalize().rsplit(" ", 1))
            columns.append(Column(title, attrgetter(name), formats.percent))
    rates: list[Element] = [Table.of(solution.groups, columns)]
    remarks = _remarks(solution)
    if remarks:
        rates.append(Paragraph(" ".join(remarks)))
    parities: list[Element] = [
        Bullets([_parity(name, found) for name, found in parity_alpha.items()]),
        Paragraph(f"{_ALPHA} {_LABELLED if labelled else _UNLABELLED}", quiet=True),
    ]
    return [
        Section(f"The fair selection of {100 * solution.capacity:.9g}% at alpha {solution.alpha:g}", rates),
        Section("Where the fair selection has each parity", parities),
    ]


def where(ranges: Sequence[Interval]) -> str:
    """A set of alphas, worded to follow "holds"."""
    return " and ".join(_interval(*interval) for interval in ranges) or "at no alpha"


def _interval(low: float, high: float) -> str:
    if low == math.inf:
        return "only at infinite alpha"
    if high == math.inf:
        return f"from alpha {low:.3f} on" if low else "at every alpha"
    if low == high:
        return f"at alpha {low:.3f}"
    return f"from alpha {low:.3f} to {high:.3f}" if low else f"up to alpha {high:.3f}"


def _remarks(solution: ModelRates) -> list[str]:
    remarks = []
    if solution.case:
        other = next(g.group[0] for g in solution.groups if g.group[0] != solution.protected)
        first = other if solution.case == "a" else solution.protected
        meaning = (
            "Both groups are partly selected"
            if solution.case == "c"
            else f'"{first}" takes every place it can'
        )
        remarks.append(f"{meaning} (case {solution.case} of Theorem 4.1).")
    if solution.rho is not None:
        remarks.append(f"There are {formats.decimal(solution.rho)} places for each qualified person (rho).")
    if solution.harmed:
        remarks.append(
            f"There are more places than people who gain, so filling them harms {100 * solution.harmed:.3g}% "
            "of everyone."
        )
    return remarks


def _parity(name: str, found: ParityAlpha) -> str:
    title = PARITIES[name].title.capitalize()
    if found.closest is None:
        return f"{title} is undefined: {found.reason}."
    if found.ranges:
        return f"{title} holds {where(found.ranges)}."
    sentences = [
        f"{title} holds at no alpha: {found.reason}.",
        f"The smallest gap is {formats.points(found.gap)} points, at alpha {formats.alpha(found.closest)}.",
        *(
            f'"{crossing.group[0]}" meets "{crossing.reference[0]}" {where(crossing.ranges)}.'
            for crossing in found.crossings or ()
            if crossing.ranges
        ),
    ]
    return " ".join(sentences)
