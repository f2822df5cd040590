"""Estimate each pupil's benefit and baseline from a randomised trial, and see how far they can be trusted.

The trial is Tennessee's Project STAR, which assigned kindergarten pupils to small or regular classes by lot.
`star.csv` is R's AER::STAR, read from the folder in WELFAIR_DATA. The tables are in docs/utilities.md.
"""

import os
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import welfair as wf

FEATURES = ["gender", "lunchk", "schoolk"]  # ethnicity is what we audit, so the model does not see it
ZERO = 700  # the score that counts as no utility: a judgement, which no trial can supply
REFITS = 40


def pupils():
    folder = Path(os.environ.get("WELFAIR_DATA", "../shared/data"))
    if not (folder / "star.csv").exists():
        raise SystemExit("This needs star.csv, R's AER::STAR. Name its folder in WELFAIR_DATA.")
    trial = pl.read_csv(folder / "star.csv", null_values="NA")
    trial = trial.filter(pl.col("stark").is_in(["small", "regular"]))
    known = trial.select(
        "ethnicity", *FEATURES, small=pl.col("stark") == "small", score=pl.col("readk") + pl.col("mathk")
    )
    return known.drop_nulls(), len(trial)


def estimate(features, small, score, weight=None):
    """One model for each arm. Nobody's benefit or baseline comes from a model that saw their own score."""
    weight = np.ones(len(score)) if weight is None else weight
    predicted = np.empty((2, len(score)))
    for train, test in KFold(5, shuffle=True, random_state=0).split(features):
        for arm in (0, 1):
            rows = train[small[train] == arm]
            model = Ridge(alpha=30).fit(features[rows], score[rows], sample_weight=weight[rows])
            predicted[arm, test] = model.predict(features[test])
    return predicted[1] - predicted[0], predicted[0] - ZERO


def allocate(people, benefit, baseline, alpha):
    people = people.with_columns(benefit=benefit, baseline=baseline)
    return wf.select(people, benefit="benefit", baseline="baseline", capacity="30%", alpha=alpha).selected


def effect(small, score):
    """The trial's own answer, with no model: the difference between the arms, and its 95% margin."""
    arms = score[small], score[~small]
    margin = 1.96 * np.sqrt(sum(arm.var(ddof=1) / len(arm) for arm in arms))
    return f"{arms[0].mean() - arms[1].mean():.1f} ± {margin:.1f}"


def show(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def main():
    people, assigned = pupils()
    features = people.select(FEATURES).to_dummies().to_numpy().astype(float)
    small, score = people["small"].to_numpy(), people["score"].to_numpy()
    black = (people["ethnicity"] == "afam").to_numpy()
    benefit, baseline = estimate(features, small, score)

    # Random weights on the pupils stand in for running the trial again.
    weights = np.random.default_rng(0).exponential(size=(REFITS, len(people)))
    refits = [estimate(features, small, score, weight) for weight in weights]
    noise = np.std([each for each, _ in refits], axis=0, ddof=1).mean()
    explained = 1 - np.var((score - baseline)[~small]) / np.var(score[~small])
    show(
        ["Figure", "Value"],
        [
            ["Pupils with complete records", f"{len(people):,} of {assigned:,}"],
            ["Effect of a small class, in points", effect(small, score)],
            ["Standard deviation of the estimated benefits across pupils", f"{benefit.std():.1f}"],
            ["Standard error of one pupil's estimated benefit", f"{noise:.1f}"],
            ["Variance of regular-class scores that the baseline explains", f"{explained:.0%}"],
        ],
    )

    thirds = np.array_split(np.argsort(benefit, kind="stable"), 3)
    show(
        ["Third, by estimated benefit", "Estimated", "Measured in the trial"],
        [
            [name, f"{benefit[rows].mean():.1f}", effect(small[rows], score[rows])]
            for name, rows in zip(("Lowest", "Middle", "Highest"), thirds)
        ],
    )

    rows = []
    for alpha in (0, 1, 5, 20):
        chosen = allocate(people, benefit, baseline, alpha)
        again = np.array([allocate(people, *refit, alpha) for refit in refits])
        low, high = np.quantile(again[:, black].mean(axis=1), [0.05, 0.95])
        rates = f"{chosen[black].mean():.0%} ({low:.0%} to {high:.0%})", f"{chosen[~black].mean():.0%}"
        rows.append([alpha, *rates, f"{again[:, chosen].mean():.0%}", effect(small[chosen], score[chosen])])
    show(
        [
            "Alpha",
            "Black pupils selected",
            "Others selected",
            "Selected again",
            "Measured effect on the selected",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
