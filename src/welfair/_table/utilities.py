"""Each person's benefit and baseline, as the user states them. Nothing is invented, shifted or dropped."""

from dataclasses import dataclass

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError, persons
from welfair._engines.remote import dialect as engines
from welfair._table.expressions.rules import cancelled
from welfair._table.prepare import Dataset
from welfair._welfare.benefit import calibrate, expected_benefit

LARGEST = 1e100  # so that no sum or ratio of utilities overflows
_MOST_SCORES = 1_000_000  # distinct values that an engine may send back
_MOST_CALIBRATED = 2_000  # distinct values that an engine may be asked to look up


@dataclass(frozen=True)
class Utilities:
    """The assumptions, restated."""

    benefit: str
    baseline: str
    probability: str | None = None  # what p is, where the benefit comes from a score


def check_arguments(roles: dict[str, object], calibrated: bool, needed: bool) -> bool:
    """Whether utilities were given. Half a set is an error."""
    given = {role for role in ("benefit", "baseline", "score", "gain", "loss") if roles.get(role) is not None}
    if not (given - {"score"} or calibrated or needed):
        return False
    if given not in ({"benefit", "baseline"}, {"score", "gain", "loss", "baseline"}):
        raise InputError(
            "Utilities have no default. Give --baseline (a person's utility if rejected) and either --benefit "
            "(what selection adds) or all of --score, --gain and --loss."
        )
    if calibrated and (roles.get("score") is None or roles.get("qualified") is None):
        raise InputError("--calibrate turns a score into a probability, so it needs --score and --qualified.")
    return True


def prepare(dataset: Dataset, calibrated: bool) -> Utilities:
    """Add `__benefit` and `__baseline` to the frame."""
    text = {role: formula.request.text for role, formula in dataset.formulas.items()}
    if "benefit" in dataset:
        dataset.prepare(benefit=dataset.amount("benefit"), baseline=dataset.amount("baseline"))
        return Utilities(text["benefit"], text["baseline"])
    dataset.prepare(**{role: dataset.amount(role) for role in ("score", "gain", "loss", "baseline")})
    for role in ("score", "gain", "loss"):
        require_finite(dataset, role)
    dataset.require(
        "loss", nw.col("__loss") >= 0, "is negative", "Give the size of the loss, without a sign."
    )
    p, meaning = _calibrated(dataset) if calibrated else _probability(dataset)
    dataset.prepare(p=p)
    p, gain, loss = nw.col("__p"), nw.col("__gain"), nw.col("__loss")
    dataset.prepare(benefit=cancelled(expected_benefit(p, gain, loss), p * gain.abs() + loss))
    return Utilities(f"p * ({text['gain']}) - (1 - p) * ({text['loss']})", text["baseline"], meaning)


def require_finite(dataset: Dataset, role: str) -> None:
    dataset.require(
        role,
        nw.col(f"__{role}").is_between(-LARGEST, LARGEST),
        "is missing or not a finite number",
        "Fill in those cells, remove those rows, or state a value for them with coalesce(COLUMN, VALUE).",
    )


def least(positive: bool) -> float:
    return 1 / LARGEST if positive else -LARGEST


def usable(positive: bool) -> nw.Expr:
    """Whether a person's utilities are in range, as `People.within` has it."""
    benefit, baseline = nw.col("__benefit"), nw.col("__baseline")
    in_range = benefit.is_between(-LARGEST, LARGEST) & baseline.is_between(least(positive), LARGEST)
    return in_range & (baseline + benefit >= least(positive))


def refuse_unusable(dataset: Dataset, positive: bool) -> None:
    """Read the table again, to say whose utilities are out of range."""
    benefit = "benefit" if "benefit" in dataset else "loss"
    for role in ("benefit", "baseline"):
        if role in dataset:
            require_finite(dataset, role)
    if positive:
        baseline = dataset.formulas["baseline"].request.text
        remedy = (
            "Alpha fairness needs positive utilities. State a shift, such as "
            f'--baseline "{baseline} + 1000", or use --welfare kolm-pollak:K.'
        )
        dataset.require("baseline", nw.col("__baseline") >= least(positive), "is 0 or less", remedy)
        outcome = nw.col("__baseline") + nw.col("__benefit")
        dataset.require(benefit, outcome >= least(positive), "takes utility to 0 or less", remedy)


def all_positive(dataset: Dataset) -> bool:
    lower = nw.col("__baseline") + nw.col("__benefit").clip(upper_bound=0)
    return bool(dataset.columns.collect(dataset.columns.frame.select(lower.min())).item() >= least(True))


def by_score(dataset: Dataset, **sums: nw.Expr) -> pl.DataFrame:
    """Totals for each distinct score, in rising order."""
    frame = dataset.columns.frame.with_columns(**{f"__{name}": value for name, value in sums.items()})
    table = frame.group_by("__score").agg(nw.col(f"__{name}").sum().alias(name) for name in sums)
    if not dataset.columns.in_engine:
        return dataset.columns.collect(table).sort("__score")
    if len(found := dataset.columns.collect(engines.limit(table, _MOST_SCORES + 1))) > _MOST_SCORES:
        raise InputError(f"--score has over {_MOST_SCORES:,} values, too many to fetch. Use round(SCORE, 3).")
    return found.sort("__score")


def median_score(dataset: Dataset) -> float:
    dataset.prepare(score=dataset.number("score"))
    table = by_score(dataset, people=dataset.size(weighted=False)).drop_nulls()
    if table.is_empty():
        raise InputError(f"{dataset.formulas['score'].request} is missing for everyone. Name another column.")
    passed = np.cumsum(table["people"].to_numpy())
    middle = [np.searchsorted(passed, passed[-1] / 2, side) for side in ("left", "right")]
    return float(table["__score"].to_numpy()[middle].mean())


def _probability(dataset: Dataset) -> tuple[nw.Expr, str]:
    p, name = nw.col("__score"), dataset.formulas["score"].request.text
    remedy = "For deciles or credit scores, add --calibrate and --qualified."
    dataset.require("score", p.is_between(0, 1), "is not a probability from 0 to 1", remedy)
    if "qualified" in dataset:
        means = dataset.columns.collect(dataset.columns.frame.group_by("__qualified").agg(p.mean()))
        mean = dict(means.rows())
        if mean.get(True, 1) < mean.get(False, 0):
            dataset.columns.notes.append(
                f'The score "{name}" is lower among the qualified, yet it is used as the probability of being '
                f'qualified. If it is a risk, use --score "1 - {name}" or --calibrate.'
            )
    return p, f'"{name}", taken as the probability of being qualified'


def _calibrated(dataset: Dataset) -> tuple[nw.Expr, str]:
    size, label = dataset.size(), nw.col("__qualified").cast(nw.Float64)
    table = by_score(dataset, people=size, yes=size * label, known=size * (0 * label + 1)).fill_null(0)
    score, people, qualified, labelled = (column.to_numpy() for column in table)
    seen = labelled > 0
    if not 0 < qualified.sum() < labelled.sum():
        raise InputError("--calibrate needs both qualified and unqualified people. Check --qualified.")
    if dataset.columns.in_engine and len(score) > _MOST_CALIBRATED:
        raise InputError(
            f"An engine can calibrate {_MOST_CALIBRATED:,} distinct scores. Use round(SCORE, 3)."
        )
    fitted, rises = calibrate(qualified[seen], labelled[seen])
    if beyond := people[(score < score[seen][0]) | (score > score[seen][-1])].sum():
        dataset.columns.notes.append(
            f"For {persons(beyond)} the score lies outside the range that has labels. They were given the "
            "probability at the nearest end of that range, which may be far from their own."
        )
    p = nw.col("__score").replace_strict(
        score.tolist(), np.interp(score, score[seen], fitted).tolist(), default=None, return_dtype=nw.Float64
    )
    return p, (
        f'"{dataset.formulas["score"].request.text}", calibrated on the labels by isotonic regression; it '
        f"{'rises' if rises else 'falls'} with the score, from {fitted[0]:.2f} to {fitted[-1]:.2f}"
    )
