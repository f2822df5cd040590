"""An audit as one page that needs no network, no server and, but for its slider, no JavaScript."""

from collections.abc import Iterator
from typing import NamedTuple

import vl_convert
from markupsafe import Markup

from welfair._parity import metrics
from welfair._parity.metrics import PARITIES, SELECTION_RATE, Criterion
from welfair._present.charts import style
from welfair._present.charts.across_alpha import across_alpha
from welfair._present.charts.layout import Chart
from welfair._present.charts.rates import in_parts
from welfair._present.formats import p_value, points
from welfair._present.page import front, html
from welfair._present.page.slider import Slider, slider
from welfair._present.sections import methods
from welfair._present.sections.audit import outline
from welfair._present.sentences import phrases
from welfair._present.sentences.ledger import ledger
from welfair._present.sentences.say import say
from welfair._results.audit import AuditTable
from welfair._results.report import Report

# Charts are drawn to fit a phone. A wider page puts two side by side and enlarges them a little.
_RATES_WIDTH, _CURVES_WIDTH = 336, 304


class _ParityFigure(NamedTuple):
    title: str
    meaning: str
    verdict: str
    judgement: str
    charts: list[Markup]


class _Explorer(NamedTuple):
    chart: Markup
    width: int
    slider: Slider


def page(report: Report) -> str:
    audit = report.audit

    def explorer(position: int) -> _Explorer | None:
        figures, table = report.across_alpha, audit.tables[position]
        if not figures:
            return None
        alphas = table.parity_alpha or {}
        chart = across_alpha(
            figures.curves, position, alphas, SELECTION_RATE, _CURVES_WIDTH, table, cursor=True
        )
        return _Explorer(_svg(chart), _CURVES_WIDTH, slider(figures, table, position))

    return html.render(
        "report.html",
        subject=front.subject(report),
        headline=say(audit.findings[0]),
        rules=phrases.audit_rules(audit.rules),
        ledger=ledger(audit.rows) if audit.rows else "",
        tiles=front.tiles(audit),
        withheld=front.withheld(report),
        sections=[*outline(audit), methods.record(report)],
        parity_figures=lambda table: list(_parity_figures(table)),
        explorer=explorer,
    )


def _parity_figures(table: AuditTable) -> Iterator[_ParityFigure]:
    for name, parity in table.parity.items():
        criterion = PARITIES[name]
        metric = criterion.metrics[-1]  # any others have a parity, and so a chart, of their own
        is_drawn = any(row.by_metric[metric.name].value is not None for row in table.groups)
        yield _ParityFigure(
            title=criterion.title.capitalize(),
            meaning=_meaning(criterion),
            verdict=parity.leading.verdict,
            judgement=_judgement(table, name),
            charts=list(map(_svg, in_parts(table, metric, _RATES_WIDTH))) if is_drawn else [],
        )


def _meaning(criterion: Criterion) -> str:
    *others, metric = criterion.metrics
    text = f"{criterion.question} The {metric.title} is {metric.meaning}."
    if others:
        text += f" The larger of its gap and the {' and '.join(other.title for other in others)}'s is used."
    return text


def _judgement(table: AuditTable, name: str) -> str:
    parity = table.parity[name]
    gap = parity.leading
    if gap.verdict == "undefined":
        return f"Since {gap.reason}."
    text = f"{points(gap.difference)} points apart"
    if len(PARITIES[name].metrics) > 1:
        text += f" in the {metrics.compared()[str(gap.rate)].title}"
    if table.leaves_out_small(parity):
        text += " among the large groups"
    return f"{text}, p\N{NBSP}{p_value(gap.p_value)}"


def _svg(chart: Chart) -> Markup:
    """Vega escapes the text. The page's tables say what a chart shows, so its marks need no labels."""
    config = style.CONFIG | {"padding": 1, "aria": False}
    return Markup(vl_convert.vegalite_to_svg(chart | {"config": config}))
