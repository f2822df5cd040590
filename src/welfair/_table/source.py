"""The user's table, whatever holds it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError, listing
from welfair._table.cells import fold
from welfair._table.expressions.formula import Formula, Request, parse

Frame = nw.LazyFrame[Any]
ROW = "__row"  # counts from 1, below the header; engines have no row order, and no such column


def slot(position: int) -> str:
    """Inside welfair a column goes by its position, since users' names can repeat or look like patterns."""
    return f"__{position}"


def positions(header: Sequence[str], requests: Sequence[Request]) -> list[int]:
    """Where the requested columns are, counting every copy of a repeated name."""
    used = {column for request in requests for column in parse(request, header).columns.values()}
    return [position for position, name in enumerate(header) if name in used] or [0]


@dataclass(frozen=True)
class Origin:
    """Where the table came from, for the record."""

    name: str
    path: Path | None = None
    _content: bytes | None = field(default=None, repr=False)
    _stamp: tuple[int, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, path: Path) -> "Origin":
        return cls(path.resolve().name, path.resolve(), None, _stamp(path))

    def sha256(self) -> str | None:
        """None for a table in memory, and for a file that has changed since it was read."""
        if self._content is not None:
            return hashlib.sha256(self._content).hexdigest()
        if not self.path or not self.path.exists() or _stamp(self.path) != self._stamp:
            return None
        digest = hashlib.sha256()
        for part in parts(self.path):
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()


def parts(path: Path) -> list[Path]:
    """The file itself, or the Parquet files of a folder, less those that their writer hid."""
    if not path.is_dir():
        return [path]
    found = (
        part for part in path.rglob("*") if part.suffix.lower() in (".parquet", ".pq") and part.is_file()
    )
    return sorted(part for part in found if all(name[0] not in "._" for name in part.relative_to(path).parts))


def _stamp(path: Path) -> tuple[int, ...]:
    return tuple(part.stat().st_mtime_ns for part in parts(path))


@dataclass(frozen=True)
class Source:
    header: Sequence[str]
    frame: Frame  # at least the requested columns, each under its slot
    whole: Callable[[], pl.DataFrame] | None  # every column, for the output; None where an engine holds them
    origin: Origin
    notes: tuple[str, ...] = ()
    points_unclear: bool = False  # the file gives reason to think that 1.234 may be over a thousand
    all_text: bool = False  # the format has no types
    steady: bool = True  # each read gives the rows in the same order

    def formula(self, request: Request) -> Formula:
        formula = parse(request, self.header)
        for spelled in formula.columns.keys() - set(self.header):
            if len(alike := {name: None for name in self.header if fold(name) == fold(spelled)}) > 1:
                raise InputError(
                    f'{request}: "{spelled}" could be the column {listing(alike)}. Spell one exactly.'
                )
        return formula


def numbered(frame: pl.DataFrame | pl.LazyFrame) -> Frame:
    rows = frame.lazy()
    return nw.from_native(rows if ROW in rows.collect_schema() else rows.with_row_index(ROW, 1))
