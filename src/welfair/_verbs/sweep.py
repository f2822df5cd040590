"""The fair selection across alpha."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from welfair._base.errors import InputError
from welfair._engines.interface import gather
from welfair._parity.table import Standards
from welfair._results.sweep import ALPHAS, Sweep, swept
from welfair._spec.capacity import Capacity
from welfair._spec.defaults import MIN_GROUP, TOLERANCE
from welfair._spec.kinds import check_comparing
from welfair._table import people, utilities
from welfair._table.cells import Reading
from welfair._table.prepare import Dataset, as_list
from welfair._verbs.notes import count_notes, data_notes
from welfair._welfare.alpha.path import Path
from welfair._welfare.alpha.ranges import ParityAlpha
from welfair._welfare.alpha.search import find_alphas
from welfair._welfare.alpha.selector import LocalCrowd
from welfair._welfare.functions import additive
from welfair._welfare.functions import registry as names
from welfair._welfare.functions.additive import AlphaFair
from welfair._welfare.functions.base import Welfare


def sweep(
    data: Any,
    *,
    group: str | Sequence[str],
    capacity: int | float | str,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    qualified: str | None = None,
    alphas: Sequence[float | str] | str | None = None,
    welfare: names.WelfareName | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    where: str | None = None,
    reference: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    count: str | None = None,
    weight: str | None = None,
    tolerance: float = TOLERANCE,
    resamples: int = 0,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Sweep:
    """Fill the places fairly at each alpha, and find the alphas at which each parity holds.

    With `welfare`, such as `"kolm-pollak"`, the sweep is across that function's own parameter. The other
    arguments are those of `welfair sweep --help`.

    >>> import welfair as wf
    >>> people = {"group": ["A", "B", "A"], "gain": [10, 3, 0.3], "income": [4, 2, 1]}
    >>> result = wf.sweep(people, group="group", benefit="gain", baseline="income", capacity=1, alphas=[0, 2, 6])
    >>> result.groups[1].selection_rate
    (0.0, 1.0, 0.0)
    """
    rules = {"qualified": qualified, "where": where, "count": count, "weight": weight}
    roles = {"benefit": benefit, "baseline": baseline, "score": score, "gain": gain, "loss": loss, **rules}
    utilities.check_arguments(dict(roles), calibrate, needed=True)
    check_comparing(locals())
    limit = Capacity.parse(capacity)
    family, function, values = _family(welfare, alphas)

    dataset = Dataset(data, Reading(sheet, encoding, decimal, date_format), group, **roles)
    dataset.resolve()
    assumed = utilities.prepare(dataset, calibrate)
    tally = people.tally_blocks(dataset, as_list(unknown))
    standards = Standards(min_group, dataset.references(reference), seed)
    tables = tally.tables(len(dataset.groups))
    places = limit.places(float(tally.sums[:, 1].sum()), weighted=weight is not None)
    gathering = gather(dataset, tables[-1], function, places, resamples)
    crowd = gathering.crowd
    if not family:
        path = Path(crowd, lambda _: function, np.zeros(1))
    else:
        path = Path(
            crowd, family, family.scan(crowd.people) if isinstance(crowd, LocalCrowd) else additive.SCAN
        )

    @cache
    def search() -> list[Mapping[str, ParityAlpha]]:
        if not family:
            return [{}] * len(tables)
        found = find_alphas(
            path, tables, standards, gathering.table, decided=False, tolerance=tolerance, resamples=resamples
        )
        return [each.parity_alpha for each in found]

    if not values:
        values = (
            ALPHAS
            if family is AlphaFair
            else tuple(path.scan[np.linspace(0, len(path.scan) - 1, 11).astype(int)])
        )
    notes = (*dataset.notes, *count_notes(dataset), *data_notes(tally, tables, decided=False))
    stated = {role: dataset.formulas[role].request.text for role in rules if role in dataset}
    return swept(path, values, tables, search, assumed, stated, notes)


def _family(welfare: names.WelfareName | None, alphas: Any) -> tuple[Any, Welfare, Sequence[float]]:
    """The family to sweep, if any; a member that needs what any of them does; and the values asked for, if any."""
    if family := names.family(welfare):
        return family, family(1.0), () if alphas is None else names.parameters(alphas, family.parameter_name)
    function = names.resolve(None, welfare)
    if alphas is not None:
        bare = f"name it without a value: --welfare {function.name}"
        advice = bare if function.parameter_name else "leave --alphas out"
        raise InputError(f"--alphas has nothing to vary in {function}. To go on, {advice}.")
    if function.parameter_name:
        return type(function), type(function)(1.0), [vars(function)["parameter"]]  # type: ignore[call-arg]
    return None, function, [0.0]
