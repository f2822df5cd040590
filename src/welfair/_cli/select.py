"""`welfair select`."""

from pathlib import Path

import welfair as wf
from welfair._cli import flags
from welfair._cli.output import show, tell
from welfair._spec.defaults import MIN_GROUP


def select(
    file: flags.File,
    /,
    *,
    capacity: str | None = None,
    group: flags.Many = None,
    fill: bool = False,
    seed: int = 0,
    output: Path | None = None,
    cost: str | None = None,
    budget: float | None = None,
    parity: str | None = None,
    tolerance: float = 0.0,
    qualified: str | None = None,
    min_group: int = MIN_GROUP,
    json: flags.Json = False,
    alpha: flags.Alpha = None,
    utilities: flags.Utilities = None,
    reading: flags.Reading = None,
) -> None:
    """Choose the people whose selection maximises social welfare.

    An expression is a column or SQL such as "0.9 * p - 0.4 * (1 - p)". For example:

        welfair select people.csv --benefit gain --baseline income --capacity 25% --output chosen.csv

    Parameters
    ----------
    capacity
        The number of places: 500, 25% or 0.25.
    group
        Show who gains, by this column. The ranking does not use it.
    fill
        Fill every place, even with people who would not benefit.
    seed
        For the lottery among people who are tied.
    output
        Write every row with selected, chance and rank added: .csv, .tsv, .parquet or .xlsx.
    cost
        What selecting a person costs.
    budget
        The most that the selected may cost in all.
    parity
        Hold the groups to demographic_parity, equal_opportunity, equalized_odds or predictive_parity.
    tolerance
        The difference in rates that --parity allows.
    qualified
        The rule for the true label, for --parity or --calibrate.
    min_group
        --parity does not bind smaller groups, unless fewer than two would be left.
    """
    result = wf.select(
        file,
        capacity=capacity,
        group=group,
        fill=fill,
        seed=seed,
        output=output,
        cost=cost,
        budget=budget,
        parity=parity,
        tolerance=tolerance,
        qualified=qualified,
        min_group=min_group,
        alpha=alpha,
        **flags.arguments(utilities, reading),
    )
    show(result, json)
    if output:
        tell(f"Wrote the selection to {output}")
