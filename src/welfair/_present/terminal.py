"""Lay a document out for a terminal. Users' text never becomes markup or an escape sequence."""

import re
from io import StringIO

from rich import box, table
from rich.console import Console, Group, RenderableType
from rich.constrain import Constrain
from rich.text import Text

from welfair._present.elements import Block, Bullets, Code, Document, Heading, Paragraph

WIDTH = 80


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    controls = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda match: match[0].encode("unicode_escape").decode(), text)


def render(document: Document) -> RenderableType:
    parts: list[RenderableType] = []
    for before, block in zip([None, *document], document):
        if before is not None and not isinstance(before, Heading):
            parts.append(Text())
        parts.append(_block(block))
    return Constrain(Group(*parts), WIDTH)


def text(document: Document) -> str:
    page = StringIO()
    Console(file=page, width=WIDTH, color_system=None, force_jupyter=False).print(render(document))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _block(block: Block) -> RenderableType:
    if isinstance(block, Heading):
        return Text(printable(block.text), style="bold")
    if isinstance(block, Paragraph):
        return Text(printable(block.text), style="dim" if block.quiet else "")
    if isinstance(block, Code):
        return Text("\n".join(map(printable, block.text.split("\n"))))
    if isinstance(block, Bullets):
        grid = table.Table.grid(table.Column(width=2), table.Column(overflow="fold"))
        for item in block.items:
            grid.add_row("-", Text(printable(item)))
        return grid
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for position, title in enumerate(block.header):
        lines = Text("\n".join(map(printable, title.split("\n"))))
        # A number is never split. Words fold to make room, in the header too.
        widest = max((len(row[position]) for row in block.rows), default=0)
        is_words = position < block.labels
        fixed = not is_words and max(map(len, title.split("\n"))) <= widest
        grid.add_column(lines, justify="left" if is_words else "right", no_wrap=fixed, overflow="fold")
    for row in block.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid
