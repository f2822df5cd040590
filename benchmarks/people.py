"""Seeded, synthetic people for the benchmarks."""

import numpy as np
import polars as pl

RACES = ["White", "Black or African American", "Hispanic or Latino", "Asian", "Two or More Races"]


def people(n, shape="plain", groups=5):
    """`shape` is plain, sorted, ties, tails, outliers or by group (one baseline for each)."""
    generator = np.random.default_rng(n)
    race = (
        generator.choice(5, n, p=[0.5, 0.2, 0.17, 0.08, 0.05])
        if groups == 5
        else generator.integers(groups, size=n)
    )
    poorer = race % 5 * 0.08
    p = 1 / (1 + np.exp(-generator.normal(0.4 - poorer, 1)))
    benefit, baseline = p * generator.uniform(0.5, 1, n), generator.lognormal(-poorer, 0.4)
    if shape == "ties":
        benefit, baseline = np.ceil(benefit * 10) / 10, np.ceil(baseline * 2) / 2
    elif shape == "tails":
        benefit, baseline = benefit * generator.pareto(1, n), baseline * generator.lognormal(0, 2, n)
    elif shape == "outliers":
        benefit[::100_000], baseline[1::100_000] = 1e12, 1e15
    elif shape == "by group":
        baseline = np.exp(-poorer)
    names = RACES if groups == 5 else [f"District {at}" for at in range(groups)]
    frame = pl.DataFrame(
        {
            "sex": pl.Series(["Female", "Male"]).gather(generator.integers(2, size=n)),
            "race": pl.Series(names).gather(race),
            "selected": (p + generator.normal(0, 0.1, n) > 0.6).astype(np.int64),
            "qualified": (generator.random(n) < p).astype(np.int64),
            "p": p,
            "benefit": benefit,
            "baseline": baseline,
        }
    )
    return frame.sort("race", "benefit").rechunk() if shape == "sorted" else frame
