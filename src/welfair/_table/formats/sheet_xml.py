"""What an xlsx file says of a sheet besides its values: its extent, its hidden rows and its formulas."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from xml.etree import ElementTree

from welfair._base.errors import InputError

_ALWAYS_READ = 2_000_000  # cells in the rectangle around a sheet's values
_MOST_SPARSE = 50  # times the cells that hold a value, where that is more
_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')
_HIDDEN = re.compile(rb'row r="(\d+)"[^>]* hidden="(?:1|true)"')
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})\d+"([^>/]*)>\s*<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?\s*(?:<(?:\w+:)?v>([^<]*))?'
)


@dataclass(frozen=True)
class SheetXml:
    """Rows and columns count from 0."""

    name: str
    xml: bytes = b""  # none for another kind of workbook
    awaits_calculation: bool = False  # as its writer says

    def check_area(self) -> None:
        """The reader sets memory aside for the whole rectangle, so one stray cell could exhaust it."""
        filled = _FILLED.findall(self.xml)
        columns, rows = {column for column, _ in filled}, max((int(row) for _, row in filled), default=0)
        last = max(columns, key=_position, default=b"A")
        if (_position(last) + 1) * rows > max(_ALWAYS_READ, _MOST_SPARSE * len(filled)):
            raise InputError(
                f'The sheet "{self.name}" reaches to column {last.decode()} and row {rows:,}, yet is nearly empty. '
                "Delete the stray cells far from its table, or copy the table to a new workbook."
            )

    def hidden_rows(self) -> list[int]:
        return [int(row) - 1 for row in _HIDDEN.findall(self.xml)] if b' hidden="' in self.xml else []

    def uncalculated_columns(self) -> set[int]:
        """Programs that write a formula leave its result empty, or put 0 and ask for it to be calculated."""
        results = defaultdict(set)
        for column, attributes, result in (
            _FORMULA.findall(self.xml) if re.search(rb"f[>/ ]", self.xml) else ()
        ):
            results[_position(column)].add(result or (b"text" if b't="str"' in attributes else b""))
        return {
            column
            for column, found in results.items()
            if b"" in found or (self.awaits_calculation and found == {b"0"})
        }


def sheet_xml(archive: zipfile.ZipFile, name: str) -> SheetXml:
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        (sheet,) = (each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
        (link,) = (value for key, value in sheet.items() if key.endswith("}id"))
        (target,) = (each.get("Target", "") for each in links if each.get("Id") == link)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    except (KeyError, ValueError, ElementTree.ParseError):  # it is no xlsx file, or the reader will refuse it
        return SheetXml(name)
    return SheetXml(name, xml, any(each.get("fullCalcOnLoad") in ("1", "true") for each in book))


def _position(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
