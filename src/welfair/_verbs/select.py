"""Choose who gets the places."""

import math
from collections.abc import Sequence
from typing import Any

import narwhals as nw

from welfair._base.errors import InputError, listing, suggestion
from welfair._base.files import FilePath
from welfair._engines.interface import not_in_engine, require_alpha
from welfair._engines.memory.choice import LocalChoice, Task
from welfair._engines.remote.choice import EngineChoice
from welfair._parity.metrics import PARITIES
from welfair._results.selection import Choice, Selection
from welfair._spec.capacity import Capacity
from welfair._spec.defaults import MIN_GROUP
from welfair._spec.kinds import Number, refuse, share, whole_number
from welfair._table import people, utilities
from welfair._table.cells import Reading
from welfair._table.formats.frames import read_once
from welfair._table.prepare import Dataset, as_list
from welfair._table.write import kind_of
from welfair._verbs.notes import data_notes
from welfair._welfare.functions import registry as names
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.functions.base import Welfare


def select(
    data: Any,
    *,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    capacity: int | float | str | None = None,
    alpha: float | str | None = None,
    welfare: names.WelfareName | None = None,
    group: str | Sequence[str] | None = None,
    fill: bool = False,
    seed: int = 0,
    output: FilePath | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    qualified: str | None = None,
    cost: str | float | None = None,
    budget: float | None = None,
    parity: str | None = None,
    tolerance: float = 0.0,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Selection:
    """The selection that maximises social welfare (Theorem 3.1).

    Nobody is picked who would not benefit, unless `fill`. People who are truly tied share the last places
    by a seeded lottery. The arguments are those of `welfair select --help`.

    >>> import welfair as wf
    >>> people = {"gain": [10, 3, 0.3], "income": [4, 2, 1]}
    >>> wf.select(people, benefit="gain", baseline="income", capacity=1, alpha=2).selected.tolist()
    [False, True, False]
    """
    roles = {"benefit": benefit, "baseline": baseline, "score": score, "gain": gain, "loss": loss}
    roles |= {"qualified": qualified, "cost": cost}
    utilities.check_arguments(dict(roles), calibrate, needed=True)
    function = names.resolve(alpha, welfare)
    parity = _parity(parity, qualified)
    _check_arguments(
        function, capacity, cost, budget, parity, share("--tolerance", tolerance), as_list(group), fill
    )
    limit = None if capacity is None else Capacity.parse(capacity)
    whole_number("--min-group", min_group)

    dataset = Dataset(read_once(data), Reading(sheet, encoding, decimal, date_format), group, **roles)
    if output is not None:
        kind_of(output, dataset.source.origin.path)
    dataset.resolve()
    assumed = utilities.prepare(dataset, calibrate)
    tables = []
    if dataset.groups:
        tally = people.tally_blocks(dataset, as_list(unknown))
        tables = tally.tables(len(dataset.groups))
        dataset.columns.notes += data_notes(tally, tables, decided=False)

    def task(rows: int) -> Task:
        return Task(
            dataset,
            function,
            limit.places(rows) if limit else None,
            fill,
            whole_number("--seed", seed),
            tables,
        )

    choice: Choice
    if dataset.columns.in_engine:
        require_alpha(dataset, function)
        if parity or cost is not None:
            raise not_in_engine(dataset, "--parity" if parity else "--budget")
        choice = EngineChoice(job := task(rows := people.counted(dataset, function.needs_positive)), rows)
    else:
        if cost is not None:
            dataset.prepare(cost=dataset.number("cost"))
            good = nw.col("__cost").is_between(0, utilities.LARGEST)
            dataset.require("cost", good, "is missing or negative", "Give each person a cost of 0 or more.")
        extra = ["block"] * bool(tables) + ["cost"] * (cost is not None)
        everyone, table = people.rows(dataset, people.columns(dataset, *extra), function.needs_positive)
        function.check(everyone)
        local = LocalChoice(job := task(rows := len(table)), everyone)
        if budget is not None:
            choice = local.within_budget(table["cost"].to_numpy(), float(budget))
        else:
            choice = local.with_parity(parity, tolerance, min_group) if parity else local.freely()

    named_alpha = function.parameter if isinstance(function, AlphaFair) else None
    selection = Selection(rows, int(job.places) if job.places else None, named_alpha, seed, assumed, choice)
    if output is not None:
        selection.write(output)
    return selection


def _parity(name: str | None, qualified: str | None) -> str | None:
    if name is None:
        return None
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    if key not in PARITIES:
        raise InputError(
            f'Unknown parity "{name}".{suggestion(key, PARITIES)} Choose from {listing(PARITIES)}.'
        )
    if key != "demographic_parity" and qualified is None:
        raise InputError(f"--parity {key} compares people by their label, so give --qualified too.")
    return key


def _check_arguments(
    function: Welfare,
    capacity: Any,
    cost: Any,
    budget: Any,
    parity: str | None,
    tolerance: float,
    groups: list[str],
    fill: bool,
) -> None:
    additive = isinstance(function, Additive) and function.has_differentials
    faults = {
        "Say how many to select: --capacity 500 or 25%, or --cost with --budget.": capacity is None
        and budget is None,
        "--fill fills every place, so it needs --capacity as well as --budget.": fill and capacity is None,
        "--cost and --budget go together. Give both.": (cost is None) != (budget is None),
        f'--budget is "{budget}". Give an amount of 0 or more.': budget is not None
        and not (isinstance(budget, Number) and 0 <= budget < math.inf),
        "There is no exact method for a parity within a budget. Give --parity a --capacity alone.": parity
        and budget is not None,
        f"There is no exact method for {function} under a budget or a parity. Those work with a finite "
        "--alpha, kolm-pollak, or your own concave function.": (parity or budget is not None)
        and not additive,
        f"{'--parity' if parity else function} works on groups. Name their column with --group.": not groups
        and (parity or function.uses_groups),
        "--tolerance says how nearly a parity must hold. Add --parity.": tolerance and not parity,
    }
    refuse(faults)
