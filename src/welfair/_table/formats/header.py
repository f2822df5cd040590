"""The header is the line that holds the columns which the user named."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from welfair._base.errors import InputError
from welfair._table.cells import fold
from welfair._table.expressions.formula import Request, parse
from welfair._table.source import Origin

HEADER_WITHIN = 100  # lines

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
    if not found:
        raise min(failures, key=len)[0]
    return found
