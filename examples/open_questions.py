"""The two questions that Chen, Hooker and Leben leave open. Prints the tables of docs/open-questions.md.

COMPAS is read from the folder in WELFAIR_DATA, and is left out where it is absent.
"""

import os
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import welfair as wf

COMPAS = Path(os.environ.get("WELFAIR_DATA", "../shared/data")) / "compas.csv"
PEOPLE = 15_000
CASES = list(product((1, 2, 3), ("25%", "60%", "80%")))
COLUMNS = {"benefit": "benefit", "baseline": "baseline", "qualified": "qualified"}
THRESHOLDS = (0, 0.5, 1, 1.5, 2, np.inf)
ALPHAS = (0, 0.5, 1, 2, 5, np.inf)
SAMPLES = {number: wf.scenario(number).sample(PEOPLE, seed=0) for number in (1, 2, 3)}


def show(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def swept(number, capacity, **welfare):
    return wf.sweep(SAMPLES[number], group="group", capacity=capacity, **COLUMNS, **welfare)


def gaps(sweep, rate="selection_rate"):
    """The protected group's rate less the other's, in points, for each value of the parameter."""
    other, protected = (np.array(getattr(group, rate)) for group in sweep.groups)
    return [f"{gap:+d}" if gap else "0" for gap in np.rint(100 * (protected - other)).astype(int)]


def bargain():
    rows = []
    for case in CASES:
        sweep = swept(*case, welfare="kalai-smorodinsky")
        rows.append([*case, *gaps(sweep), *gaps(sweep, "true_positive_rate"), *gaps(sweep, "precision")])
    show(["Scenario", "Capacity", "Selection rate", "True positive rate", "Precision"], rows)


def threshold(name):
    rows = []
    for case in CASES:
        sweep = swept(*case, welfare=name, alphas=THRESHOLDS)
        parity = sweep.parity_alpha["demographic_parity"]
        rows.append([*case, *gaps(sweep), least(parity), least(sweep.parity_alpha["equal_opportunity"])])
    header = ["Scenario", "Capacity", *(f"T {value:g}" for value in THRESHOLDS)]
    show([*header, "Demographic parity", "Equal opportunity"], rows)


def least(parity):
    """The smallest gap in points, and the parameter that gives it."""
    return f"{100 * parity.gap:.0f} at {parity.closest:.2f}"


def compas():
    """The file holds no utilities. These are made up."""
    sweep = wf.sweep(
        COMPAS,
        group=["sex", "race"],
        benefit="(11 - decile_score) / 10",
        baseline="1 + 3 / (1 + priors_count)",
        capacity=3897,  # as many as have a decile of 4 or less
        alphas=ALPHAS,
    )
    rows = []
    for table in sweep.tables:
        rates = np.array([row.selection_rate for row in table.groups if row.people >= 30])
        parity = table.parity_alpha["demographic_parity"]
        spread = [f"{100 * each:.0f}" for each in np.ptp(rates, axis=0)]
        rows.append([" and ".join(table.by), len(rates), *spread, least(parity)])
    show(["By", "Groups", *(f"alpha {alpha:g}" for alpha in ALPHAS), "Least gap, at alpha"], rows)

    rows = [
        [" / ".join(row.group), f"{row.people:,}", *(f"{rate:.0%}" for rate in row.selection_rate)]
        for row in sweep.groups
        if row.people >= 30
    ]
    show(["Group", "People", *(f"alpha {alpha:g}" for alpha in ALPHAS)], rows)


def together():
    """One population that holds all three scenarios, so six groups."""
    people = pl.concat(sample.with_columns(scenario=number) for number, sample in SAMPLES.items())
    rows = []
    for capacity in ("25%", "60%", "80%"):
        sweep = wf.sweep(people, group=["group", "scenario"], capacity=capacity, alphas=[1], **COLUMNS)
        two, _, six = (table.parity_alpha["demographic_parity"] for table in sweep.tables)
        rates = [row.selection_rate[0] for row in sweep.at([two.closest]).groups]
        cells = [least(two), f"{100 * np.ptp(rates):.0f}"]
        rows.append([capacity, *cells, least(six)])
    show(
        [
            "Capacity",
            "Two groups: least gap, at alpha",
            "Six groups, at that alpha",
            "Six groups: least gap, at alpha",
        ],
        rows,
    )


if __name__ == "__main__":
    bargain()
    threshold("utility-threshold")
    threshold("equity-threshold")
    together()
    if COMPAS.exists():
        compas()
