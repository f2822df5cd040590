"""The charts of an audit and of a sweep as Altair objects, each with its title and notes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import altair as alt

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import listing, suggestion
from welfair._parity import metrics
from welfair._parity.metrics import SELECTION_RATE, ByMetric, Metric
from welfair._present.charts import style
from welfair._present.charts.across_alpha import across_alpha
from welfair._present.charts.layout import Chart, wrap
from welfair._present.charts.rates import rates_by_group
from welfair._present.formats import count
from welfair._present.sentences import phrases
from welfair._results.audit import AuditResult
from welfair._results.sweep import ParityAlphas, SweepRates

WIDTH = 560


def rates_chart(audit: AuditResult, metric: str, table: int) -> alt.TopLevelMixin:
    _check_position(table, len(audit.tables))
    own = audit.tables[table]
    measured = _metric(metric, metrics.reported(), own.groups, also=["fair_rate"])
    notes = [f"{measured.meaning.capitalize()}. Lines are 95% intervals."]
    if any(row.small for row in own.groups):
        notes.append(f"* under {audit.min_group} people.")
    title = f"{measured.title.capitalize()} by {' and '.join(own.by)}"
    return _titled(rates_by_group(own, measured, WIDTH), title, notes)


def fair_rate_chart(audit: AuditResult, curves: SweepRates, table: int) -> alt.TopLevelMixin:
    _check_position(table, len(audit.tables))
    own = audit.tables[table]
    chart = across_alpha(curves, table, own.parity_alpha or {}, SELECTION_RATE, WIDTH, today=own)
    notes = [phrases.ALPHA, phrases.assumptions(curves.utilities)]
    return _titled(chart, f"Fair selection rate by {' and '.join(own.by)}", notes)


def sweep_chart(
    curves: SweepRates, parity_alphas: ParityAlphas, metric: str, table: int
) -> alt.TopLevelMixin:
    _check_position(table, len(curves.tables))
    own = curves.tables[table]
    measured = _metric(metric, metrics.compared(), own.groups)
    notes = [f"Filling {count(curves.places)} places by {curves.function}."]
    if curves.parameter == "alpha":
        notes.append(phrases.ALPHA)
    notes.append(phrases.assumptions(curves.utilities))
    chart = across_alpha(curves, table, parity_alphas[table], measured, WIDTH)
    return _titled(chart, f"Fair {measured.title} by {' and '.join(own.by)}", notes)


def _titled(chart: Chart, title: str, notes: Sequence[str]) -> alt.TopLevelMixin:
    subtitle = [line for note in notes for line in wrap(note, WIDTH + 60)]
    heading = {"text": wrap(title, WIDTH * 0.75), "subtitle": subtitle, "offset": 16}
    kind = alt.LayerChart if "layer" in chart else alt.VConcatChart
    finished: alt.TopLevelMixin = style.styled(kind.from_dict(chart | {"title": heading}))
    return finished


def _check_position(table: int, tables: int) -> None:
    if isinstance(table, bool | float) or table not in range(-tables, tables):
        raise InputError(
            f'table is "{table}". Give a position from 0 to {tables - 1}: there is a table for each group column, '
            "then one for their intersection.",
            "table",
        )


def _metric(
    name: str, known: Mapping[str, Metric], rows: Sequence[ByMetric[Any]], also: Collection[str] = ()
) -> Metric:
    if name not in known:
        choices = [*known, *also]
        hint = f"{suggestion(str(name), choices)} Give one of {listing(choices)}."
        raise InputError(f'There is no chart of "{name}".{hint}', "metric")
    if any(name not in row.by_metric for row in rows):
        raise InputError(
            f"The {known[name].title} needs labels for the selected and the rejected. Give {arg('qualified')}, or "
            'plot "selection_rate".'
        )
    return known[name]
