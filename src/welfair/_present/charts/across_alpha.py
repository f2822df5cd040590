"""Each group's fair rate across alpha, with the alphas of the parities in rows beneath."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from welfair._parity.metrics import PARITIES, Metric
from welfair._parity.tally import Name
from welfair._present.charts.layout import MOST_GROUPS, Chart, Data, Rows, given, layer, panel
from welfair._present.charts.style import COLOURS, DASHES, INK, MUTED, SHAPES
from welfair._present.formats import alpha, group_name, largest
from welfair._present.sentences import phrases
from welfair._results.audit import AuditTable
from welfair._results.sweep import GroupSweep, RateTable, SweepRates
from welfair._welfare.alpha.ranges import Interval, ParityAlpha

_FAINT = "#c3c8cf"
_NAMED = 6  # groups that get a colour of their own


@dataclass(frozen=True)
class Ruler:
    """Where each value lies along the axis, from 0 to 1."""

    low: float
    high: float
    unit: float | None  # if given, the axis is squeezed so that infinity fits, with this in the middle

    @classmethod
    def of(cls, sweep: SweepRates) -> "Ruler":
        low, high = min(sweep.alphas), max(sweep.alphas)
        usual = median([value for value in sweep.alphas if 0 < value < math.inf] or [1.0])
        unit = 1.0 if sweep.parameter == "alpha" and low < 1 else float(f"{usual:.0e}")
        return cls(low, high, unit if high > 10 * unit else None)

    def __call__(self, value: float) -> float:
        low, at, high = (
            each if self.unit is None else 1 - self.unit / (each + self.unit)
            for each in (self.low, value, self.high)
        )
        return round((at - low) / (high - low), 4) if high > low else 0.5

    def ticks(self) -> list[float]:
        if self.unit is not None:
            values = [self.unit * each for each in (0, 0.25, 0.5, 1, 2, 4, 10, math.inf)]
        elif self.high > self.low:
            power = 10.0 ** math.floor(math.log10((self.high - self.low) / 6))
            step = next(power * each for each in (1, 2, 5, 10) if power * each * 6.01 > self.high - self.low)
            values = [round(step * (self.low // step + at), 12) for at in range(9)]
        else:
            values = [self.low]
        return [value for value in values if self.low <= value <= self.high]


class _Mark(NamedTuple):
    """A row under the chart."""

    parity: str | None  # None for today's totals
    label: str
    ranges: Sequence[Interval]
    is_met: bool  # or only nearest


def across_alpha(
    sweep: SweepRates,
    table: int,
    parity_alpha: Mapping[str, ParityAlpha],
    metric: Metric,
    width: int,
    today: AuditTable | None = None,
    cursor: bool = False,
) -> Chart:
    """`today` adds the actual rates. `cursor` adds a line at the left edge, for a page to move."""
    own, ruler = sweep.tables[table], Ruler.of(sweep)
    shown = largest(own.groups, MOST_GROUPS)
    named = {row.group: at for at, row in enumerate(largest(shown, _NAMED))}
    shown.sort(key=lambda row: row.group in named)  # the coloured lines go on top
    marked = list(_marks(parity_alpha, today)) if len(own.groups) > 1 else []
    implied = today.implied_alpha if today else None

    def look(row: GroupSweep) -> dict[str, Any]:
        return {"group": group_name(row.group)} | _look(named.get(row.group))

    curves = [
        {"line": line, "alpha": alpha(value), "at": ruler(value), "rate": rate, **look(row)}
        for line, row in enumerate(shown)
        for value, rate in zip(sweep.alphas, row.by_metric[metric.name])
    ]
    dots = curves if ruler.low == ruler.high else []
    if today and implied:
        rates = {row.group: row.selection_rate.value for row in today.groups}
        dots = [
            {"at": ruler(implied.value), "rate": rates[row.group], **look(row)}
            for row in shown
            if row.group in named
        ]
    rules = [
        {"at": ruler(end)}
        for mark in marked
        if mark.is_met and (mark.parity is None or PARITIES[mark.parity].metrics == (metric,))
        for interval in mark.ranges
        for end in interval
        if ruler.low <= end <= ruler.high
    ]

    x = {"field": "at", "type": "quantitative", "scale": {"domain": [0, 1]}, "axis": _axis(sweep, ruler)}
    y: Chart = {"field": "rate", "type": "quantitative", "scale": {"zero": False}, "title": None}
    y["axis"] = {"format": ".3~%", "tickCount": 5, "domain": False, "ticks": False, "labelPadding": 8}
    layers = [
        layer(rules, "rule", {"color": MUTED, "strokeDash": [2, 3]}, x=x),
        layer(curves, "line", {"strokeJoin": "round"}, x=x, y=y, detail={"field": "line"}, **_STROKE),
        layer(dots, "point", _DOT, x=x, y=y, **_FILL),
    ]
    if cursor:
        line = layer([{"at": 0}], "rule", {"color": INK, "strokeWidth": 1.5}, x=x)
        layers.append(line | {"name": "cursor"})
    plot = panel(layers, width, min(width * 0.75, 300))
    parts = [_legend(own, metric, named, width, bool(dots), bool(implied)), plot]
    if marked:
        parts.append(_strip(marked, ruler, width))
    return {"vconcat": parts, "spacing": 12}


_STROKE = {
    "stroke": given("colour", "nominal"),
    "size": given("weight"),
    "strokeDash": {
        "field": "dash",
        "type": "ordinal",
        "scale": {"domain": list(range(len(DASHES))), "range": list(DASHES)},
        "legend": None,
    },
}
_FILL = {"fill": given("colour", "nominal"), "shape": given("shape", "nominal")}
_DOT = {"size": 110, "opacity": 1, "stroke": "white", "strokeWidth": 1}


def _look(at: int | None) -> dict[str, Any]:
    if at is None:
        return {"colour": _FAINT, "dash": 0, "weight": 1, "shape": "stroke"}
    return {"colour": COLOURS[at], "dash": at % len(DASHES), "weight": 2.2, "shape": SHAPES[at]}


def _axis(sweep: SweepRates, ruler: Ruler) -> dict[str, Any]:
    ticks = ruler.ticks()
    labels = ["∞" if value == math.inf else f"{value:,g}" for value in ticks]
    places = [ruler(value) for value in ticks]
    title = "Alpha: more priority to the worse off →" if sweep.parameter == "alpha" else sweep.parameter
    return {
        "values": places,
        "labelExpr": f"{json.dumps(labels, ensure_ascii=False)}[indexof({places}, datum.value)]",
        "labels": sweep.parameter is not None,
        "title": title,
        "grid": False,
    }


def _legend(
    table: RateTable, metric: Metric, named: Mapping[Name, int], width: int, dots: bool, today: bool
) -> Chart:
    rows = Rows()
    key = f"Lines: the fair {metric.title}." + (" Symbols: today's." if today else "")
    rows.write(key, 0, width + 40, MUTED)
    rows.track(4)
    entries: list[tuple[str, int | None]] = []
    for row in table.groups:
        if row.group in named:
            undefined = " (undefined)" if set(row.by_metric[metric.name]) == {None} else ""
            entries.append((group_name(row.group) + undefined, named[row.group]))
    others, drawn = len(table.groups) - len(named), min(len(table.groups), MOST_GROUPS) - len(named)
    if others:
        entries.append((f"{drawn} smaller groups" + (f", of {others:,}" if drawn < others else ""), None))
    samples = [
        {"x": 0, "end": 36, "middle": 18, "y": rows.write(text, 44, width - 44, INK), **_look(at)}
        for text, at in entries
    ]
    layers = [
        layer(samples, "rule", {}, x=given("x"), x2={"field": "end"}, y=given("y"), **_STROKE),
        layer(samples[: len(named)] if dots else [], "point", _DOT, x=given("middle"), y=given("y"), **_FILL),
    ]
    return panel([*layers, rows.layer()], width, rows.height)


def _marks(parity_alpha: Mapping[str, ParityAlpha], today: AuditTable | None) -> Iterator[_Mark]:
    implied = today.implied_alpha if today else None
    if implied:
        where = f"{'' if implied.explained else 'none; nearest '}{phrases.alpha_ranges(implied.ranges)}"
        yield _Mark(None, f"Today's group totals: {where}", implied.ranges, implied.explained)
    for parity, found in parity_alpha.items():
        nearest = [] if found.closest is None else [(found.closest, found.closest)]
        label = (
            f"{PARITIES[parity].title.capitalize()}: {phrases.holds_at(found) if nearest else 'undefined'}"
        )
        yield _Mark(parity, label, found.ranges or nearest, bool(found.ranges))


def _strip(marked: Sequence[_Mark], ruler: Ruler, width: int) -> Chart:
    rows = Rows()
    nearest = " Hollow: the nearest." if any(mark.ranges and not mark.is_met for mark in marked) else ""
    rows.write(f"Where each holds.{nearest}", 0, width + 40, MUTED)
    rows.track(4)
    tracks: Data = []
    spans: Data = []
    for _, label, ranges, is_met in marked:
        rows.write(label, 0, width + 20, INK)
        tracks.append({"y": rows.track(20)})
        spans += [
            tracks[-1]
            | {"x": width * ruler(max(low, ruler.low)), "end": width * ruler(min(high, ruler.high))}
            | {"fill": INK if is_met else "white"}
            for low, high in ranges
            if low <= ruler.high and high >= ruler.low
        ]
    ends = [span | {"x": span[end]} for span in spans for end in ("x", "end")]
    x, y, thick = given("x"), given("y"), {"strokeWidth": 3, "strokeCap": "round"}
    dot = {"size": 60, "opacity": 1, "stroke": INK, "strokeWidth": 1.5}
    layers = [
        layer(tracks, "rule", {"color": _FAINT}, y=y),
        layer(spans, "rule", thick | {"color": INK}, x=x, x2={"field": "end"}, y=y),
        layer(ends, "point", dot, x=x, y=y, fill=given("fill", "nominal")),
        rows.layer(),
    ]
    return panel(layers, width, rows.height - 6)
