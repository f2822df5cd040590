"""A result as headings, paragraphs and tables of plain text, which any medium can then lay out."""

from collections.abc import Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    quiet: bool = False  # small print


class Bullets(NamedTuple):
    items: Sequence[str]


class Code(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # how many leading columns hold words; the rest hold numbers


Block = Heading | Paragraph | Bullets | Code | Table
Document = list[Block]
