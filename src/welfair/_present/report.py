"""An audit as one page that needs no network, no server and, but for its slider, no JavaScript."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import vl_convert
from markupsafe import Markup

from welfair._base.files import FilePath, check_page, replacing
from welfair._parity.metrics import COMPARED, PARITIES
from welfair._present import html
from welfair._present.charts import style
from welfair._present.charts.across_alpha import across_alpha
from welfair._present.charts.layout import Spec
from welfair._present.charts.rates import in_parts
from welfair._present.charts.titled import dense
from welfair._present.elements import Block, Bullets, Document, Heading, Paragraph
from welfair._present.sections import methods as report_words
from welfair._present.sections import parity as tables
from welfair._present.sentences import parity as findings
from welfair._present.sentences import welfare as welfare_words
from welfair._present.slider import Slider, slider, stops
from welfair._spec.kinds import whole_number
from welfair._verbs.audit.withhold import withhold

if TYPE_CHECKING:
    from welfair._results.audit import Audit, AuditTable

# Charts are drawn to fit a phone. A wider page puts two side by side and enlarges them a little.
_RATES_WIDTH, _CURVES_WIDTH = 336, 304


class Metric(NamedTuple):
    title: str
    verdict: str
    judgement: str
    meaning: str
    charts: list[Markup]


class Welfare(NamedTuple):
    table: AuditTable
    chart: Markup | None
    slider: Slider | None
    details: Document
    findings: list[str]  # that the top of the page left out


def write(audit: Audit, path: FilePath | None, hide_below: int) -> str:
    source = audit._record.origin.path
    if path is not None:
        check_page(path, source)
    # A file's name can hold bytes that are no text.
    content = _page(audit, whole_number("--hide-below", hide_below)).encode(errors="replace")
    if path is not None:
        with replacing(path, source) as draft:
            draft.write_bytes(content)
    return content.decode()


def _page(full: Audit, hide_below: int) -> str:
    published = withhold(full, hide_below)
    audit = published.audit
    return html.render(
        "report.html",
        audit=audit,
        headline=report_words.headline(audit),
        subject=report_words.subject(published),
        rules=findings.rules(audit),
        tiles=report_words.tiles(audit),
        withheld=report_words.withheld(published, hide_below),
        findings=[*_findings(audit), *tables.checks(audit)],
        parities=[(table, list(_metrics(table)), list(_figures(audit, table))) for table in audit.tables],
        ll144=[block for table in audit.ll144 or () for block in tables.ll144(table)],
        welfare=_welfare(audit),
        welfare_opening=report_words.welfare_opening(audit),
        curves_width=_CURVES_WIDTH,
        record=report_words.record(audit, hide_below),
    )


def _findings(audit: Audit) -> Iterator[Block]:
    shown = [table for table in audit.tables if table.groups] or audit.tables[:1]
    for table in shown:
        yield from (Heading(f"By {' and '.join(table.by)}"), Bullets(_sentences(audit, table)[0]))
    if audit.welfare:
        sentences = list(welfare_words.welfare_findings(audit.welfare))
        for table in shown:
            own = list(welfare_words.table_findings(table, audit.welfare))
            by = " and ".join(table.by)
            sentences += own if len(audit.tables) == 1 else [f"By {by}: {first}" for first in own[:1]]
        yield Heading("What the decisions did for people")
        yield from (Bullets(sentences), Paragraph(welfare_words.ALPHA, quiet=True))


def _sentences(audit: Audit, table: AuditTable) -> tuple[list[str], list[str]]:
    """The findings that open the page and, where there are several tables, those left for its section."""
    first, *rest = sentences = findings.parity_findings(table)
    if len(audit.tables) == 1:
        return sentences, []
    warnings = list(findings.pooling(table))
    return [first, *warnings], [sentence for sentence in rest if sentence not in warnings]


def _metrics(table: AuditTable) -> Iterator[Metric]:
    for key, parity in table.parity.items() if table.groups else ():
        rate, gap = PARITIES[key].rates[-1], findings.leading(parity)
        drawn = any(getattr(row, rate).value is not None for row in table.groups)
        yield Metric(
            PARITIES[key].title.capitalize(),
            gap.verdict,
            report_words.judgement(table, key),
            report_words.meaning(key),
            list(map(_svg, in_parts(table, rate, _RATES_WIDTH))) if drawn else [],
        )


def _figures(audit: Audit, table: AuditTable) -> Iterator[Block]:
    if not (rows := table.groups):
        yield Paragraph("There is no group to show.")
        return
    key = ["Lines through the dots are 95% intervals"]
    key += ["! and a diamond: selected at under four-fifths of the reference's rate"] * any(
        r.below_four_fifths for r in rows
    )
    key += [f"* and a hollow mark: under {audit.min_group} people"] * any(row.small for row in rows)
    yield Paragraph("; ".join(key) + ".", quiet=True)
    if rest := _sentences(audit, table)[1]:
        yield from (Heading("More findings"), Bullets(rest))
    if advice := findings.informative(table):
        yield from (Heading("Which metrics are informative here"), Paragraph(advice))
    yield from (Heading("The figures"), tables.selection_table(table, rows))
    if table.informative:
        yield tables.label_table(rows)
    yield from tables.bounds_tables(rows)
    if len(rows) > 1:
        yield from (Heading("The tests"), tables.parity_table(table), tables.tests_table(table, rows))
    if table.within and table.within.strata:
        yield from (
            Heading(f"Within each {table.within.by}"),
            *tables.strata_table(table.within, audit.min_group),
        )


def _welfare(audit: Audit) -> list[Welfare]:
    if not audit.welfare:
        return []
    sweep = audit.sweep(stops(audit)) if audit._record.path else None
    curves = dense(sweep) if sweep else None
    return [
        Welfare(
            table,
            _svg(across_alpha(curves, COMPARED[0], at, _CURVES_WIDTH, table, cursor=True))
            if curves
            else None,
            slider(audit, sweep, at) if sweep else None,
            list(report_words.costs(table)),
            list(welfare_words.table_findings(table, audit.welfare))[1:] if len(audit.tables) > 1 else [],
        )
        for at, table in enumerate(audit.tables)
        if table.groups
    ]


def _svg(chart: Spec) -> Markup:
    """Vega escapes the text. The page's tables say what a chart shows, so its marks need no labels."""
    config = style.CONFIG | {"padding": 1, "aria": False}
    return Markup(vl_convert.vegalite_to_svg(chart | {"config": config}))
