"""What the report shows at each stop of its slider. It is all text, so the page's script only swaps it in."""

import math
from typing import NamedTuple

from welfair._parity.comparisons import Estimate
from welfair._present.charts.across_alpha import Ruler
from welfair._present.charts.layout import MOST_GROUPS
from welfair._present.formats import UNDEFINED, amount, count, group_name, largest, percent
from welfair._results.audit import AuditTable
from welfair._results.report import AcrossAlpha


class Stop(NamedTuple):
    alpha: str
    at: float  # along the chart's axis
    totals: list[str]  # the welfare, the total benefit and the price of fairness
    rows: list[tuple[str, str]]  # each group's fair rate, and the places that it gains


class Slider(NamedTuple):
    groups: list[tuple[str, str]]  # each group's name and actual rate
    is_partial: bool  # whether the table has more groups
    stops: list[Stop]
    start: int


def slider(figures: AcrossAlpha, table: AuditTable, position: int) -> Slider:
    sweep, ruler = figures.stops, Ruler.of(figures.stops)
    actual, best = largest(table.groups, MOST_GROUPS), largest(sweep.tables[position].groups, MOST_GROUPS)

    def stop(at: int, alpha: float) -> Stop:
        totals = (figures.welfare[at], sweep.total_benefit[at], sweep.price_of_fairness[at])
        rates = (row.selection_rate[at] for row in best)
        rows = [(percent(rate), _change(rate, row.selection_rate)) for rate, row in zip(rates, actual)]
        label = "infinity" if alpha == math.inf else f"{alpha:.12g}"
        return Stop(label, ruler(alpha), list(map(amount, totals)), rows)

    return Slider(
        groups=[
            (group_name(row.group) + (" *" if row.small else ""), percent(row.selection_rate.value))
            for row in actual
        ],
        is_partial=len(actual) < len(table.groups),
        stops=[stop(at, alpha) for at, alpha in enumerate(sweep.alphas)],
        start=sweep.alphas.index(figures.start),
    )


def _change(rate: float | None, actual: Estimate) -> str:
    if rate is None:
        return UNDEFINED
    places = rate * actual.denominator - actual.numerator
    size = count(abs(places))
    return "no change" if size == "0" else f"{'gains' if places > 0 else 'loses'} {size}"
