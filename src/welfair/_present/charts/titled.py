"""The charts of an audit and of a sweep. Users' text goes into them only as data."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, TypeVar

import altair as alt

from welfair._base.errors import InputError, listing, suggestion
from welfair._parity.metrics import COMPARED, RATES
from welfair._present.charts import style
from welfair._present.charts.across_alpha import across_alpha
from welfair._present.charts.layout import Spec, wrap
from welfair._present.charts.rates import rates_by_group
from welfair._present.formats import count
from welfair._present.sentences import welfare as welfare_words
from welfair._present.sentences.parity import MEANINGS

if TYPE_CHECKING:
    from welfair._results.audit import Audit
    from welfair._results.sweep import Sweep

WIDTH = 560
T = TypeVar("T")


def audit_chart(audit: Audit, metric: str, table: int) -> alt.TopLevelMixin:
    own = _pick(audit.tables, table)
    _check(metric, [*RATES, "fair_rate"])
    by = " and ".join(own.by)
    if metric == "fair_rate":
        curves = dense(audit.sweep([0.0, float("inf")]))
        chart = across_alpha(curves, COMPARED[0], table, WIDTH, today=own)
        notes = [welfare_words.ALPHA, welfare_words.assumptions(curves.utilities)]
        return _titled(chart, f"Fair selection rate by {by}", notes)
    if any(getattr(row, metric) is None for row in own.groups):
        raise _needs_labels(metric)
    meaning = f"{MEANINGS[metric].capitalize()}. " if metric in MEANINGS else ""
    notes = [f"{meaning}Lines are 95% intervals."]
    notes += [f"* under {audit.min_group} people."] * any(row.small for row in own.groups)
    return _titled(rates_by_group(own, metric, WIDTH), f"{RATES[metric].title.capitalize()} by {by}", notes)


def sweep_chart(sweep: Sweep, metric: str, table: int) -> alt.TopLevelMixin:
    own = _pick(sweep.tables, table)
    _check(metric, COMPARED)
    if any(getattr(row, metric) is None for row in own.groups):
        raise _needs_labels(metric)
    notes = [f"Filling {count(sweep.places)} places by {sweep.function}."]
    notes += [welfare_words.ALPHA] * (sweep.parameter == "alpha") + [
        welfare_words.assumptions(sweep.utilities)
    ]
    title = f"Fair {RATES[metric].title} by {' and '.join(own.by)}"
    return _titled(across_alpha(dense(sweep), metric, table, WIDTH), title, notes)


def dense(sweep: Sweep) -> Sweep:
    """With the alphas in between that the search for parity visits anyway, so that they cost nothing."""
    low, high = min(sweep.alphas), max(sweep.alphas)
    return sweep.at(sorted({*sweep.alphas, *(float(at) for at in sweep._path.scan if low < at < high)}))


def _titled(chart: Spec, title: str, notes: Sequence[str]) -> alt.TopLevelMixin:
    subtitle = [line for note in notes for line in wrap(note, WIDTH + 60)]
    heading = {"text": wrap(title, WIDTH * 0.75), "subtitle": subtitle, "offset": 16}
    kind = alt.LayerChart if "layer" in chart else alt.VConcatChart
    finished: alt.TopLevelMixin = style.styled(kind.from_dict(chart | {"title": heading}))
    return finished


def _pick(tables: Sequence[T], table: int) -> T:
    if isinstance(table, bool) or table not in range(-len(tables), len(tables)) or isinstance(table, float):
        raise InputError(
            f'table is "{table}". Give a position from 0 to {len(tables) - 1}: there is a table for each '
            "group column, then one for their intersection."
        )
    return tables[table]


def _check(metric: str, known: Collection[str]) -> None:
    if metric not in known:
        raise InputError(
            f'There is no chart of "{metric}".{suggestion(str(metric), known)} Give one of {listing(known)}.'
        )


def _needs_labels(metric: str) -> InputError:
    return InputError(
        f"The {RATES[metric].title} needs labels for the selected and the rejected. Give --qualified, or "
        'plot "selection_rate".'
    )
