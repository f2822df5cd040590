"""The parts that charts share, as plain Vega-Lite. A name stands above its row and wraps, to fit a phone."""

import textwrap
from collections.abc import Sequence
from typing import Any

from welfair._base.words import printable

MOST_GROUPS = 60  # in one chart
LINE = 15  # pixels from one line of text to the next
_LETTER = 6.2  # pixels, generously
_MOST_LINES = 4
Chart = dict[str, Any]
Data = list[dict[str, Any]]


def wrap(text: str, width: float) -> list[str]:
    """Too long a text loses its middle, since names that begin alike differ at the end."""
    lines = textwrap.wrap(printable(text), max(int(width / _LETTER), 10)) or [""]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 2], "…", lines[-1]]


def layer(data: Data, mark: str, look: Chart, **encoding: Any) -> Chart:
    return {"data": {"values": data}, "mark": {"type": mark, **look}, "encoding": encoding}


def panel(layers: Sequence[Chart], width: float, height: float) -> Chart:
    return {"layer": list(layers), "width": width, "height": max(height, 1)}


def given(field: str, kind: str = "quantitative") -> Chart:
    """An encoding whose data is already in pixels, or is the colour or shape itself."""
    return {"field": field, "type": kind, "scale": None}


class Rows:
    """Text laid out from the top down, in pixels."""

    def __init__(self) -> None:
        self.height = 0.0
        self._texts: Data = []

    def write(self, text: str, x: float, width: float, colour: str, beside: str = "") -> float:
        """Add a text. Return the middle of its first line, or of a last one with room for `beside`."""
        first, lines = self.height + LINE / 2, wrap(text, width)
        for line in lines:
            self._texts.append({"text": line, "x": x, "y": self.height + LINE / 2, "colour": colour})
            self.height += LINE
        if not beside:
            return first
        if _LETTER * len(lines[-1] + beside) > width:
            self.height += LINE
        return self.height - LINE / 2

    def track(self, height: float) -> float:
        """Leave room for marks under the last text, and return where they go."""
        self.height += height
        return self.height - height + 8

    def layer(self) -> Chart:
        return texts(self._texts, align="left")


def texts(data: Data, **look: Any) -> Chart:
    place = {"x": given("x"), "y": given("y"), "color": given("colour", "nominal")}
    return layer(data, "text", look, text={"field": "text", "type": "nominal"}, **place)
