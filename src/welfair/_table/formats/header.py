"""The header is the line that holds the columns which the user named."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._table.cells import fold
from welfair._table.expressions.formula import Request, parse
from welfair._table.source import Origin

HEADER_WITHIN = 100  # lines
MOST_COLUMNS = 20_000

Place = TypeVar("Place")


def find_header(
    lines: Iterable[tuple[Place, Sequence[str | None]]], requests: Sequence[Request], origin: Origin
) -> list[tuple[Place, list[str]]]:
    """The lines that hold every requested column, widest first. Without one, the likeliest line's error."""
    candidates = [(place, [(cell or "").strip() for cell in cells]) for place, cells in lines]
    candidates = sorted(
        (line for line in candidates if any(line[1])), key=lambda line: -sum(map(bool, line[1]))
    )
    if not candidates:
        raise InputError(f'"{origin.name}" is empty. Give a table with a header and a row for each person.')
    check_width(len(candidates[0][1]), origin)
    # Most lines can be ruled out without parsing anything.
    asked = fold(" ".join(request.text for request in requests))
    likely = [line for line in candidates if any(cell and fold(cell) in asked for cell in line[1])]
    found, failures = [], []
    for line in likely or candidates[:1]:
        errors = []
        for request in requests:
            try:
                parse(request, line[1])
            except InputError as error:
                errors.append(error)
        if errors:
            failures.append(errors)
        else:
            found.append(line)
    if found:
        return found
    likeliest = min(failures, key=len)[0]
    if any(re.fullmatch(r"[-+\d.,]+", cell) for cell in candidates[0][1]) and len(failures[0]) == len(
        requests
    ):
        raise likeliest.adding(f"If the file has no header, name its columns with {arg('columns', 'a,b,c')}.")
    raise likeliest


def named_header(lines: Sequence[tuple[Place, Sequence[str]]], names: Sequence[str], origin: Origin) -> Place:
    """Where a table with no header starts: at the first line with a cell for each name."""
    widest = max((len(cells) for _, cells in lines), default=0)
    for place, cells in lines:
        if len(cells) == len(names) and any(cells):
            return place
    raise InputError(
        f'{arg("columns")} has {len(names):,} names, and the rows of "{origin.name}" have {widest:,} cells. '
        f"Name every column, or give {arg('separator')}."
    )


def check_width(columns: int, origin: Origin) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"There are {columns:,} columns in {origin.name}, and the limit is {MOST_COLUMNS:,}. Keep those that "
            "the rules name."
        )
