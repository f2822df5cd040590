"""The parts of an outline. It holds plain text and values, and each medium lays it out and escapes it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from welfair._results.audit import AuditTable

Row = TypeVar("Row")


class Heading(NamedTuple):
    text: str
    minor: bool = False


class Paragraph(NamedTuple):
    text: str
    quiet: bool = False  # small print


class Bullets(NamedTuple):
    items: Sequence[str]


class Code(NamedTuple):
    text: str


class Cell(NamedTuple):
    value: Any
    format: Callable[[Any], str] = str

    @property
    def text(self) -> str:
        return self.format(self.value)


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str  # a newline is where a narrow medium may break it
    value: Callable[[Row], Any]
    format: Callable[[Any], str] = str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1  # how many leading columns hold words; the rest hold numbers

    @classmethod
    def of(cls, rows: Iterable[Row], columns: Sequence[Column[Row]], labels: int = 1) -> "Table":
        cells = [[Cell(column.value(row), column.format) for column in columns] for row in rows]
        return cls([column.title for column in columns], cells, labels)

    @classmethod
    def of_words(cls, header: Sequence[str], rows: Iterable[Sequence[str]], labels: int) -> "Table":
        return cls(header, [list(map(Cell, row)) for row in rows], labels)


class ParityCharts(NamedTuple):
    """A chart of each parity's rates."""

    table: AuditTable


class AlphaExplorer(NamedTuple):
    """The fair rates across alpha, with a slider."""

    table: int  # its position in the audit


class OnPage(NamedTuple):
    """What only a page has room for."""

    elements: Sequence["Text | ParityCharts | AlphaExplorer"]


Text = Heading | Paragraph | Bullets | Code | Table
Element = Text | OnPage


class Section(NamedTuple):
    title: str
    elements: Sequence[Element]
    anchor: str | None = None  # where the page's contents link to it
    link: str | None = None  # the words of that link


def as_text(sections: Iterable[Section]) -> Iterator[Text]:
    """The outline for a terminal or a notebook, one element after another."""
    for section in sections:
        shown = [element for element in section.elements if not isinstance(element, OnPage)]
        if section.title and shown:
            yield Heading(section.title)
        yield from shown
