"""The user's table, whatever holds it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import narwhals as nw
import polars as pl

from welfair._base.errors import InputError
from welfair._base.notes import Note
from welfair._table.ledger import LeftOut

Frame = nw.LazyFrame[Any]
ROW = "__row"  # counts from 1, below the header; DuckDB and Spark have no row order, and no such column


def slot(position: int) -> str:
    """Inside welfair a column goes by its position, since users' names can repeat or look like patterns."""
    return f"__{position}"


@dataclass(frozen=True)
class Origin:
    """Where the table came from, for the record. It holds none of its content."""

    name: str
    path: Path | None = None
    _digest: str | None = field(default=None, repr=False)
    _stamp: tuple[int, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, path: Path) -> "Origin":
        return cls(path.resolve().name, path.resolve(), None, _stamp(path))

    @classmethod
    def of_stream(cls, content: bytes) -> "Origin":
        return cls("standard input", None, hashlib.sha256(content).hexdigest())

    def has_changed(self) -> bool:
        return bool(self.path and (not self.path.exists() or _stamp(self.path) != self._stamp))

    def sha256(self) -> str | None:
        """None for a table in memory, and for a file that has changed since it was read."""
        if not self.path or self.has_changed():
            return self._digest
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
    return tuple(time for part in parts(path) for time in (part.stat().st_mtime_ns, part.stat().st_ctime_ns))


class Layout(NamedTuple):
    """How a text file was written, so that its output can be written alike."""

    separator: str
    decimal_comma: bool
    byte_order_mark: bool


class Doubt(NamedTuple):
    """Rows that look like totals but do not add up."""

    rows: Sequence[int]
    without: str  # the rule that leaves them out


@dataclass(frozen=True)
class Source:
    header: Sequence[str]
    frame: Frame  # at least the requested columns, each under its slot
    origin: Origin
    whole: Callable[[], pl.DataFrame] | None = None  # reads every column, where they can come into memory
    notes: tuple[Note, ...] = ()
    points_unclear: bool = False  # the file gives reason to think that 1.234 may be over a thousand
    layout: Layout | None = None  # of delimited text, which has no types
    left_out: tuple[LeftOut, ...] = ()  # the rows that are not people, which `frame` and `whole` lack
    doubts: tuple[Doubt, ...] = ()
    is_scanned: bool = False  # its file is read again for each query
    native: Any = None  # the caller's pandas or PyArrow table


def numbered(frame: pl.DataFrame | pl.LazyFrame) -> Frame:
    rows = frame.lazy()
    return nw.from_native(rows if ROW in rows.collect_schema() else rows.with_row_index(ROW, 1))


def first_rows(query: Frame, rows: int) -> Frame:
    """Any so many, in any engine."""
    limited: Frame = nw.from_native(query.to_native().limit(rows))
    return limited


def unreadable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return InputError(
        f'Cannot read "{name}": {cause}. Check that it is whole, and that its extension matches its format.'
    )


def collect_polars(query: pl.LazyFrame, name: str, *, streaming: bool = True) -> pl.DataFrame:
    """Streaming keeps memory low; without it, a column that is only passed along is not copied."""
    try:
        return query.collect(engine="streaming" if streaming else "in-memory")
    except (pl.exceptions.PolarsError, OSError) as error:
        raise unreadable(name, error) from error
