"""Each group's fair rate across alpha, with the alphas of the parities in rows beneath."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Any

from welfair._parity.metrics import PARITIES, RATES
from welfair._present.charts.layout import Data, Rows, Spec, given, largest, layer, panel
from welfair._present.charts.style import COLOURS, DASHES, INK, MUTED, SHAPES
from welfair._present.formats import alpha, group_name
from welfair._present.sentences import welfare as welfare_words

if TYPE_CHECKING:
    from welfair._parity.tally import Name
    from welfair._results.audit import AuditTable
    from welfair._results.sweep import GroupSweep, Sweep, SweepTable
    from welfair._welfare.alpha.ranges import Stretch

_FAINT = "#c3c8cf"
_NAMED = 6  # groups that get a colour of their own


@dataclass(frozen=True)
class Ruler:
    """Where each value lies along the axis, from 0 to 1."""

    low: float
    high: float
    unit: float | None  # if given, the axis is squeezed so that infinity fits, with this in the middle

    @classmethod
    def of(cls, sweep: Sweep) -> Ruler:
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


def across_alpha(
    sweep: Sweep, metric: str, table: int, width: int, today: AuditTable | None = None, cursor: bool = False
) -> Spec:
    """`today` adds the actual rates. `cursor` adds a line at the left edge, for a page to move."""
    own, ruler = sweep.tables[table], Ruler.of(sweep)
    shown = largest(own.groups)
    named = {row.group: at for at, row in enumerate(largest(shown, _NAMED))}
    shown.sort(key=lambda row: row.group in named)  # the coloured lines go on top
    marked = list(_marked(own, today))
    implied = today.implied_alpha if today else None

    def look(row: GroupSweep) -> dict[str, Any]:
        return {"group": group_name(row.group)} | _look(named.get(row.group))

    curves = [
        {"line": line, "alpha": alpha(value), "at": ruler(value), "rate": rate, **look(row)}
        for line, row in enumerate(shown)
        for value, rate in zip(sweep.alphas, getattr(row, metric))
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
        for parity, _, ranges, exact in marked
        if exact and (parity is None or PARITIES[parity].rates == (metric,))
        for stretch in ranges
        for end in stretch
        if ruler.low <= end <= ruler.high
    ]

    x = {"field": "at", "type": "quantitative", "scale": {"domain": [0, 1]}, "axis": _axis(sweep, ruler)}
    y: Spec = {"field": "rate", "type": "quantitative", "scale": {"zero": False}, "title": None}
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
    return {"vconcat": parts + [_strip(marked, ruler, width)] * bool(marked), "spacing": 12}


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


def _axis(sweep: Sweep, ruler: Ruler) -> dict[str, Any]:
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
    table: SweepTable, metric: str, named: Mapping[Name, int], width: int, dots: bool, today: bool
) -> Spec:
    rows = Rows()
    key = f"Lines: the fair {RATES[metric].title}." + " Symbols: today's." * today
    rows.write(key, 0, width + 40, MUTED)
    rows.track(4)
    entries: list[tuple[str, int | None]] = [
        (group_name(row.group) + " (undefined)" * (set(getattr(row, metric)) == {None}), named[row.group])
        for row in table.groups
        if row.group in named
    ]
    if others := len(table.groups) - len(named):
        drawn = len(largest(table.groups)) - len(named)
        entries.append((f"{drawn} smaller groups{f', of {others:,}' * (drawn < others)}", None))
    samples = [
        {"x": 0, "end": 36, "middle": 18, "y": rows.write(text, 44, width - 44, INK), **_look(at)}
        for text, at in entries
    ]
    layers = [
        layer(samples, "rule", {}, x=given("x"), x2={"field": "end"}, y=given("y"), **_STROKE),
        layer(samples[: len(named) * dots], "point", _DOT, x=given("middle"), y=given("y"), **_FILL),
    ]
    return panel([*layers, rows.layer()], width, rows.height)


# The parity, or None for today; a label; where it lies; and whether it is met there or only nearest.
Marked = tuple[str | None, str, Sequence["Stretch"], bool]


def _marked(table: SweepTable, today: AuditTable | None) -> Iterator[Marked]:
    if len(table.groups) < 2:
        return
    if today and (implied := today.implied_alpha):
        where = f"{'' if implied.explained else 'none; nearest '}{welfare_words.stretches(implied.ranges)}"
        yield None, f"Today's group totals: {where}", implied.ranges, implied.explained
    for key, found in table.parity_alpha.items():
        nearest = [] if found.closest is None else [(found.closest, found.closest)]
        where = welfare_words.alpha_cell(found) if nearest else "undefined"
        yield key, f"{PARITIES[key].title.capitalize()}: {where}", found.ranges or nearest, bool(found.ranges)


def _strip(marked: Sequence[Marked], ruler: Ruler, width: int) -> Spec:
    rows = Rows()
    nearest = " Hollow: the nearest." * any(ranges and not exact for _, _, ranges, exact in marked)
    rows.write(f"Where each holds.{nearest}", 0, width + 40, MUTED)
    rows.track(4)
    tracks: Data = []
    spans: Data = []
    for _, label, ranges, exact in marked:
        rows.write(label, 0, width + 20, INK)
        tracks.append({"y": rows.track(20)})
        spans += [
            tracks[-1]
            | {"x": width * ruler(max(low, ruler.low)), "end": width * ruler(min(high, ruler.high))}
            | {"fill": INK if exact else "white"}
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
