"""The look that every chart shares, and saving a chart as a picture."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from welfair._base.errors import InputError
from welfair._base.files import FilePath, replacing

# Okabe and Ito's palette, less the yellow that is lost on white. Dashes and shapes repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ([1, 0], [7, 4], [2, 3], [9, 3, 2, 3], [14, 4])
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
INK, MUTED, GRID = "#1f2328", "#57606a", "#e6e8eb"

CONFIG: dict[str, Any] = {
    "background": "white",
    "padding": 12,
    "view": {"stroke": None},
    "axis": {
        "gridColor": GRID,
        "labelColor": INK,
        "labelFontSize": 12,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelLimit": 400,
        "symbolSize": 500,
        "symbolStrokeWidth": 2.5,
    },
    "line": {"strokeWidth": 2.5},
    "text": {"color": INK, "fontSize": 12},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
    },
}
_FROM_SVG: dict[str, Callable[[str], bytes]] = {
    ".svg": str.encode,
    ".png": lambda svg: vl_convert.svg_to_png(svg, 2),
    ".pdf": vl_convert.svg_to_pdf,
}


def scale(names: Sequence[str], styles: Sequence[Any] = COLOURS) -> alt.Scale:
    """Give each name one of COLOURS, DASHES or SHAPES. Their lengths are coprime, so mixes repeat late."""
    return alt.Scale(domain=list(names), range=list(islice(cycle(styles), len(names))))


def lines(field: str, names: Sequence[str]) -> dict[str, Any]:
    """The encodings that tell lines apart by colour and dash, under one legend."""
    return {
        "color": alt.Color(f"{field}:N", scale=scale(names), title=None),
        "strokeDash": alt.StrokeDash(f"{field}:N", scale=scale(names, DASHES), title=None),
    }


def styled(chart: Any) -> Any:
    """A finished chart, with the shared look. It can no longer be layered or joined."""
    return chart.configure(**CONFIG)


def save(chart: Any, *paths: FilePath) -> None:
    """Write a chart to each path, as SVG, PNG or PDF by its ending."""
    kinds = [Path(path).suffix.lower() for path in paths]
    for path, kind in zip(paths, kinds):
        if kind not in _FROM_SVG:
            raise InputError(f'Cannot save a chart as "{path}". End the name in .svg, .png or .pdf.')
    with alt.data_transformers.disable_max_rows():
        svg = vl_convert.vegalite_to_svg(chart.to_dict())
    for path, kind in zip(paths, kinds):
        with replacing(path) as draft:
            draft.write_bytes(_FROM_SVG[kind](svg))
