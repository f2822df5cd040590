"""Lay an outline out for a terminal. Users' text never becomes markup or an escape sequence."""

from collections.abc import Sequence
from io import StringIO

import rich.table
import rich.text
from rich import box
from rich.console import Console, Group, RenderableType
from rich.constrain import Constrain

from welfair._base.words import printable
from welfair._present.elements import Bullets, Code, Heading, Paragraph, Section, Table, Text, as_text

WIDTH = 80
_RULED_HEAD = box.Box(
    str(box.SIMPLE_HEAD).replace("\N{BOX DRAWINGS LIGHT HORIZONTAL}", "-"), ascii=True
)  # for any code page


def render(sections: Sequence[Section]) -> RenderableType:
    elements = list(as_text(sections))
    parts: list[RenderableType] = []
    for before, element in zip([None, *elements], elements):
        if before is not None and not isinstance(before, Heading):
            parts.append(_line(""))
        parts.append(_element(element))
    return Constrain(Group(*parts), WIDTH)


def text(sections: Sequence[Section]) -> str:
    page = StringIO()
    Console(file=page, width=WIDTH, color_system=None, force_jupyter=False).print(render(sections))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _element(element: Text) -> RenderableType:
    match element:
        case Heading():
            return _line(element.text, "bold")
        case Paragraph():
            return _line(element.text, "dim" if element.quiet else "")
        case Code():
            return _lines(element.text)
        case Bullets():
            grid = rich.table.Table.grid(rich.table.Column(width=2), rich.table.Column(overflow="fold"))
            for item in element.items:
                grid.add_row("-", _line(item))
            return grid
        case Table():
            return _table(element)


def _table(table: Table) -> RenderableType:
    rows = [[cell.text for cell in row] for row in table.rows]
    grid = rich.table.Table(box=_RULED_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for position, title in enumerate(table.header):
        # A number is never split. Words fold to make room, in the header too.
        widest = max((len(row[position]) for row in rows), default=0)
        is_words = position < table.labels
        fixed = not is_words and max(map(len, title.split("\n"))) <= widest
        grid.add_column(
            _lines(title), justify="left" if is_words else "right", no_wrap=fixed, overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(_line, row))
    return grid


def _line(text: str, style: str = "") -> rich.text.Text:
    return rich.text.Text(printable(text), style=style)


def _lines(text: str) -> rich.text.Text:
    return rich.text.Text("\n".join(map(printable, text.split("\n"))))
