"""The model's solution in words and tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from welfair._parity.metrics import COMPARED, PARITIES, RATES
from welfair._present import formats as figures
from welfair._present.elements import Bullets, Document, Heading, Paragraph, Table
from welfair._welfare.alpha.ranges import ParityAlpha, Stretch

if TYPE_CHECKING:
    from welfair._paper.model.solution import Solution


def document(solution: Solution) -> Document:
    labelled = any(group.precision is not None for group in solution.groups)
    shown = COMPARED if labelled else COMPARED[:1]
    header = [
        "Group",
        "Share of\npeople",
        *("\n".join(RATES[r].title.capitalize().rsplit(" ", 1)) for r in shown),
    ]
    rows = [
        [figures.group_name(g.group), *(figures.percent(getattr(g, name)) for name in ("share", *shown))]
        for g in solution.groups
    ]
    return [
        Heading(f"The fair selection of {100 * solution.capacity:.9g}% at alpha {solution.alpha:g}"),
        Table(header, rows),
        *([Paragraph(" ".join(remarks))] if (remarks := _remarks(solution)) else []),
        Heading("Where the fair selection has each parity"),
        Bullets([_parity(name, found) for name, found in solution.parity_alpha.items()]),
        Paragraph(
            "Alpha 0 maximises total utility, 1 is proportional fairness, and infinity puts the worst off "
            "first. "
            + (
                "Within a group, the qualified are taken to gain most and so to be selected first."
                if labelled
                else "Give each group's qualified share to add equal opportunity and the other parities."
            ),
            quiet=True,
        ),
    ]


def where(ranges: Sequence[Stretch]) -> str:
    """A set of alphas, worded to follow "holds"."""
    return " and ".join(_stretch(*stretch) for stretch in ranges) or "at no alpha"


def _stretch(low: float, high: float) -> str:
    if low == math.inf:
        return "only at infinite alpha"
    if high == math.inf:
        return f"from alpha {low:.3f} on" if low else "at every alpha"
    if low == high:
        return f"at alpha {low:.3f}"
    return f"from alpha {low:.3f} to {high:.3f}" if low else f"up to alpha {high:.3f}"


def _remarks(solution: Solution) -> list[str]:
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
        remarks.append(f"There are {figures.decimal(solution.rho)} places for each qualified person (rho).")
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
        f"The smallest gap is {figures.points(found.gap)} points, at alpha {figures.alpha(found.closest)}.",
        *(
            f'"{crossing.group[0]}" meets "{crossing.reference[0]}" {where(crossing.ranges)}.'
            for crossing in found.crossings or ()
            if crossing.ranges
        ),
    ]
    return " ".join(sentences)
