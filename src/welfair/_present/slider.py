"""What the report shows at each stop of its slider. It is all text, so the page's script only swaps it in."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from welfair._present.charts.across_alpha import Ruler
from welfair._present.charts.layout import largest
from welfair._present.formats import UNDEFINED, amount, count, group_name, percent

if TYPE_CHECKING:
    from welfair._parity.table import Estimate
    from welfair._results.audit import Audit
    from welfair._results.sweep import Sweep

# Few, since each one costs a selection and its welfare.
_ALPHAS = (*(tenths / 10 for tenths in range(16)), 1.75, 2, 2.5, 3, 4, 5, 10, math.inf)


class Stop(NamedTuple):
    alpha: str
    at: float  # along the chart's axis
    totals: list[str]  # the welfare, the total benefit and the price of fairness
    rows: list[tuple[str, str]]  # each group's fair rate, and the places that it gains


class Slider(NamedTuple):
    groups: list[tuple[str, str]]  # each group's name and actual rate
    stops: list[Stop]
    start: int


def stops(audit: Audit) -> list[float]:
    """Round alphas, the audit's own, and those at which demographic parity holds."""
    found = [table.parity_alpha["demographic_parity"] for table in audit.tables if table.parity_alpha]
    parities = [round(each.closest, 2) for each in found if each.ranges and each.closest is not None]
    return sorted({*_ALPHAS, *parities, _start(audit)})


def slider(audit: Audit, sweep: Sweep, table: int) -> Slider:
    actual, fair = largest(audit.tables[table].groups), largest(sweep.tables[table].groups)
    ruler = Ruler.of(sweep)

    def stop(at: int, alpha: float) -> Stop:
        totals = (sweep.welfare[at], sweep.total_benefit[at], sweep.price_of_fairness[at])
        rates = (row.selection_rate[at] for row in fair)
        rows = [(percent(rate), _change(rate, row.selection_rate)) for rate, row in zip(rates, actual)]
        label = "infinity" if alpha == math.inf else f"{alpha:.12g}"
        return Stop(label, ruler(alpha), list(map(amount, totals)), rows)

    return Slider(
        [(group_name(row.group) + " *" * row.small, percent(row.selection_rate.value)) for row in actual],
        [stop(*each) for each in enumerate(sweep.alphas)],
        sweep.alphas.index(_start(audit)),
    )


def _start(audit: Audit) -> float:
    return 1.0 if not audit.welfare or audit.welfare.alpha is None else audit.welfare.alpha


def _change(fair: float | None, actual: Estimate) -> str:
    if fair is None:
        return UNDEFINED
    places = fair * actual.denominator - actual.numerator
    size = count(abs(places))
    return "no change" if size == "0" else f"{'gains' if places > 0 else 'loses'} {size}"
