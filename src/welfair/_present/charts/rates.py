"""One rate for each group, with its interval and the four-fifths line."""

from welfair._parity import metrics
from welfair._parity.metrics import SELECTION_RATE, Metric
from welfair._parity.table import GroupRates, ParityTable
from welfair._present.charts.layout import MOST_GROUPS, Chart, Data, Rows, given, layer, panel, texts
from welfair._present.charts.style import COLOURS, GRID, INK, MUTED
from welfair._present.formats import fraction, group_name, largest, percent

_FEW = 12  # groups; with more, the eye needs them ranked and a printed page needs them in parts
_PART = 8


def in_parts(table: ParityTable, metric: Metric, width: int) -> list[Chart]:
    """The same chart in parts that each fit a printed page."""
    groups = len(largest(table.groups, MOST_GROUPS))
    size = _FEW if groups <= _FEW else _PART
    return [rates_by_group(table, metric, width, slice(at, at + size)) for at in range(0, groups, size)]


def rates_by_group(table: ParityTable, metric: Metric, width: int, part: slice = slice(None)) -> Chart:
    shown, line = largest(table.groups, MOST_GROUPS), _four_fifths(table, metric)
    if len(shown) > _FEW:
        shown.sort(key=lambda row: row.selection_rate.value or 0)
    rows = Rows()
    if len(shown) < len(table.groups):
        rows.write(f"From the {len(shown)} largest of {len(table.groups):,} groups", 0, width, MUTED)
        rows.track(6)
    dashes = "" if line is None else f" Dashes: {percent(line)}, 4/5 of the reference."
    rows.write(f"{metric.title.capitalize()}.{dashes}", 0, width + 50, MUTED)
    rows.track(8)
    marks: Data = []
    figures: Data = []
    for row in shown[part]:
        rate = row.by_metric[metric.name]
        below = metric is SELECTION_RATE and bool(row.below_four_fifths)
        label = _label(row, is_reference=row.group == table.reference)
        figure = "undefined" if rate.value is None else ("! " if below else "") + fraction(rate)
        level = rows.write(label, 0, width, INK, beside=figure)
        figures.append({"text": figure, "x": width, "y": level, "colour": INK if below else MUTED})
        if rate.value is None:
            rows.write(f"No rate: {rate.reason}.", 0, width, MUTED)
            rows.track(9)
            continue
        colour = COLOURS[1 if below else 0]
        marks.append(
            {"group": group_name(row.group), "rate": rate.value, "low": rate.low, "high": rate.high}
            | {"y": rows.track(25), "colour": colour, "fill": "white" if row.small else colour}
            | {"shape": "diamond" if below else "circle"}
        )

    axis = {"format": "%", "values": [0, 0.25, 0.5, 0.75, 1], "grid": False, "domain": False, "title": None}
    x = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": axis | {"labelColor": MUTED}}
    y, stroke = given("y"), given("colour", "nominal")
    thick = {"strokeWidth": 3, "strokeCap": "round"}
    layers = [
        layer(marks, "rule", thick | {"color": GRID}, y=y),
        layer(marks, "rule", thick, x=x | {"field": "low"}, x2={"field": "high"}, y=y, stroke=stroke),
        layer(
            marks,
            "point",
            {"size": 75, "opacity": 1, "strokeWidth": 1.5},
            x=x | {"field": "rate"},
            y=y,
            stroke=stroke,
            fill=given("fill", "nominal"),
            shape=given("shape", "nominal"),
        ),
        rows.layer(),
        texts(figures, align="right"),
    ]
    if line is not None:  # in pieces, so that it never strikes a name through
        pieces = [{"rate": line, "y": mark["y"] - 6, "end": mark["y"] + 10} for mark in marks]
        look = {"color": INK, "strokeDash": [4, 2], "strokeWidth": 1.2}
        layers.insert(1, layer(pieces, "rule", look, x=x | {"field": "rate"}, y=y, y2={"field": "end"}))
    return panel(layers, width, rows.height - 4)


def _label(row: GroupRates, *, is_reference: bool) -> str:
    return group_name(row.group) + (" *" if row.small else "") + (" (reference)" if is_reference else "")


def _four_fifths(table: ParityTable, metric: Metric) -> float | None:
    if metric.name not in metrics.compared() or len(table.groups) < 2:
        return None
    rate = table.row(table.reference).by_metric[metric.name].value
    return 0.8 * rate if rate else None
