"""Each person's benefit and baseline, as the user states them. Nothing is invented, shifted or dropped."""

import math
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import persons
from welfair._table.applicants import competing
from welfair._table.expressions.arithmetic import beyond_rounding
from welfair._table.table import Table, Utilities, column, prepared
from welfair._welfare.benefit import calibrate, expected_benefit

LARGEST = 1e100  # so that no sum or ratio of utilities overflows


def with_utilities(table: Table, calibrated: bool) -> Table:
    """Where a score is given, add the benefit that it comes to."""
    if "benefit" in table:
        return replace(table, utilities=Utilities(table.text("benefit"), table.text("baseline")))
    for role in ("score", "gain", "loss"):
        _require_finite(competing(table), role)
    competing(table).require(
        "loss", column("loss") >= 0, "is negative", "Give the size of the loss, without a sign."
    )
    table, meaning = _with_calibrated_probability(table) if calibrated else _with_probability(table)
    p, gain, loss = column("probability"), column("gain"), column("loss")
    stated = f"p * ({table.text('gain')}) - (1 - p) * ({table.text('loss')})"
    # Whether selection helps is a comparison of the expected gain with the expected loss.
    benefit = beyond_rounding(expected_benefit(p, gain, loss), [p * gain, loss])
    return replace(
        table.with_columns(benefit=benefit),
        utilities=Utilities(stated, table.text("baseline"), meaning),
    )


def least(positive: bool) -> float:
    """The least utility that a welfare function can take, by whether it needs positive ones."""
    return 1 / LARGEST if positive else -LARGEST


def usable(positive: bool) -> nw.Expr:
    """Whether a person's utilities are in range, as `People.within` has it."""
    benefit, baseline = column("benefit"), column("baseline")
    in_range = benefit.is_between(-LARGEST, LARGEST) & baseline.is_between(least(positive), LARGEST)
    return in_range & (baseline + benefit >= least(positive))


def refuse_unusable(table: Table, positive: bool) -> None:
    """Read the table again, to say whose utilities are out of range."""
    for role in ("benefit", "baseline"):
        if role in table:
            _require_finite(table, role)
    if positive:
        remedy = (
            "Alpha fairness needs positive utilities. State a shift, such as "
            f"{arg('baseline', table.text('baseline') + ' + 1000')}, or use {arg('welfare', 'kolm-pollak:K')}."
        )
        outcome = column("baseline") + column("benefit")
        cause = "benefit" if "benefit" in table else "loss"
        table.require("baseline", column("baseline") >= least(positive), "is 0 or less", remedy)
        table.require(cause, outcome >= least(positive), "takes utility to 0 or less", remedy)


def all_positive(table: Table) -> bool:
    lower = column("baseline") + column("benefit").clip(upper_bound=0)
    return bool(table.backend.collect(table.frame.select(lower.min())).item() >= least(positive=True))


def median_score(table: Table) -> float:
    by_score = _by_score(table, people=table.people).drop_nulls()
    if by_score.is_empty():
        raise InputError(
            f"{table.formulas['score'].request} is missing for everyone. Name another column.", "score"
        )
    passed = np.cumsum(by_score["people"].to_numpy())
    middle = [np.searchsorted(passed, passed[-1] / 2, side) for side in ("left", "right")]
    return float(by_score["score"].to_numpy()[middle].mean())


def _require_finite(table: Table, role: str) -> None:
    table.require(
        role,
        column(role).is_between(-LARGEST, LARGEST),
        "is missing or not a finite number",
        "Fill in those cells, remove those rows, or state a value for them with coalesce(COLUMN, VALUE).",
    )


def _by_score(table: Table, **sums: nw.Expr) -> pl.DataFrame:
    """Totals for each distinct score, in rising order."""
    backend, by_score = table.backend, table.with_columns(**sums).frame.group_by(prepared("score"))
    query = by_score.agg(column(name).sum().alias(name) for name in sums).rename({prepared("score"): "score"})
    found = (
        backend.collect_at_most(query, backend.most_scores) if backend.most_scores else backend.collect(query)
    )
    if found is None:
        raise InputError(
            f"{arg('score')} has over {backend.most_scores:,} values, too many to fetch. Use round(SCORE, 3)."
        )
    return found.sort("score")


def _with_probability(table: Table) -> tuple[Table, str]:
    p, name = column("score"), table.text("score")
    remedy = f"For deciles or credit scores, add {arg('calibrate', True)} and {arg('qualified')}."
    competing(table).require("score", p.is_between(0, 1), "is not a probability from 0 to 1", remedy)
    if "qualified" in table:
        mean = dict(table.backend.collect(table.frame.group_by(prepared("qualified")).agg(p.mean())).rows())
        if mean.get(True, 1) < mean.get(False, 0):
            text = (
                f'The score "{name}" is lower among the qualified, yet it is used as the probability of being '
                f'qualified. If it is a risk, use --score "1 - {name}" or --calibrate.'
            )
            table = table.with_note(Note(text, "score_reversed", rule=name))
    return table.with_columns(probability=p), f'"{name}", taken as the probability of being qualified'


def _with_calibrated_probability(table: Table) -> tuple[Table, str]:
    weight, label = table.weight, column("qualified")
    by_score = _by_score(
        table.where(~column("score").is_null()),
        people=weight,
        yes=weight * label.cast(nw.Float64),
        labelled=weight * (~label.is_null()).cast(nw.Float64),
    )
    score, people, qualified, labelled = (each.to_numpy() for each in by_score.fill_null(0))
    if not 0 < qualified.sum() < labelled.sum():
        raise InputError(
            f"{arg('calibrate')} needs both qualified and unqualified people. Check {arg('qualified')}."
        )
    most = table.backend.most_calibrated
    if most and len(score) > most:
        raise InputError(f"An engine can calibrate {most:,} distinct scores. Use round(SCORE, 3).", "score")

    seen = labelled > 0
    fitted, rises = calibrate(qualified[seen], labelled[seen])
    beyond = float(people[(score < score[seen][0]) | (score > score[seen][-1])].sum())
    if beyond:
        text = (
            f"For {persons(beyond)} the score lies outside the range that has labels. They were given the "
            "probability at the nearest end of that range, which may be far from their own."
        )
        table = table.with_note(Note(text, "score_beyond_labels", people=beyond))
    probabilities = np.interp(score, score[seen], fitted)
    frame = table.with_columns(probability=column("score")).frame
    fits = dict(zip(score.tolist(), probabilities.tolist()))
    return replace(table, frame=table.backend.recoded(frame, prepared("probability"), fits, math.nan)), (
        f'"{table.text("score")}", calibrated on the labels by isotonic regression; it '
        f"{'rises' if rises else 'falls'} with the score, from {fitted[0]:.2f} to {fitted[-1]:.2f}"
    )
