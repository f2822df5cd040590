"""Tell which form a rule or expression has, and which columns it uses. No data is read here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from welfair._base.errors import InputError, concerning
from welfair._base.mentions import arg
from welfair._base.words import listing, suggestion
from welfair._table.cells import fold

if TYPE_CHECKING:
    from sqlglot import exp

LONGEST = 5_000  # characters
_NAMED = re.compile(r"""(?i)\s(?P<as>as)\s++(?P<name>"[^"]+"|'[^']+'|\w[\w +-]*+)\s*$""")


@dataclass(frozen=True)
class Request:
    """What the user wrote, and for which argument."""

    role: str
    text: str

    def __str__(self) -> str:
        return f'{self.role} "{self.text}"'


@dataclass(frozen=True)
class Formula:
    """A column, `column=value`, or SQL."""

    request: Request
    columns: dict[str, str]  # from the user's spelling to the header's
    value: str | None = None
    sql: exp.Expr | None = None
    name: str | None = None  # given by AS

    @property
    def column(self) -> str:
        return next(iter(self.columns.values()))

    @property
    def is_column(self) -> bool:
        return self.value is None and self.sql is None


def find(name: str, header: Sequence[str]) -> str | None:
    if name in header:
        return name
    folded = fold(name)
    return next((column for column in header if folded and fold(column) == folded), None)


def resolve(request: Request, header: Sequence[str]) -> Formula:
    """`parse`, where the header is known to be the table's own, so that a name must fit only one column."""
    formula = parse(request, header)
    for spelled in formula.columns.keys() - set(header):
        alike = dict.fromkeys(name for name in header if fold(name) == fold(spelled))
        if len(alike) > 1:
            message = f'{request}: "{spelled}" could be the column {listing(alike)}. Spell one exactly.'
            raise InputError(message, request.role)
    return formula


def positions(header: Sequence[str], requests: Sequence[Request]) -> list[int]:
    """Where the requested columns are, counting every copy of a repeated name."""
    used = {column for request in requests for column in parse(request, header).columns.values()}
    return [position for position, name in enumerate(header) if name in used] or [0]


def parse(request: Request, header: Sequence[str]) -> Formula:
    with concerning(request.role):
        if not request.text.strip() or len(request.text) > LONGEST:
            raise InputError(
                f"{arg(request.role)} must be a column or an expression of 1 to {LONGEST:,} characters."
            )
        named = _NAMED.search(request.text)
        if not named or find(request.text, header):
            return _parse(request, request.text, header)
        formula = _parse(request, request.text[: named.start()], header)
        if formula.value is not None and named["as"] != "AS":  # as in status=Hired as intern
            return _parse(request, request.text, header)
        return replace(formula, name=named["name"].strip().strip("\"'"))


def quoted(name: str) -> str:
    """A column's name as SQL needs it."""
    from sqlglot import exp

    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and isinstance(_tree(name), exp.Column)
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def _parse(request: Request, text: str, header: Sequence[str]) -> Formula:
    if column := find(text, header):
        return Formula(request, {text: column})
    left, equals, value = (part.strip() for part in text.partition("="))
    if equals and (column := find(left, header)) and _is_plain(value, header):
        return Formula(request, {left: column}, value)
    tree = _tree(text)
    names = _names(tree) if tree else []
    columns = {name: column for name in names if (column := find(name, header))}
    if tree and len(columns) == len(set(names)):
        return Formula(request, columns, sql=tree)
    if tree:
        missing = next(name for name in names if name not in columns)
    elif re.fullmatch(r"[^\W\d][\w ]*", left) and not any(find(word, header) for word in left.split()):
        missing = left
    else:
        raise InputError(
            f"Cannot read {request}. Write a column's name, column=value, or one SQL expression with an "
            "operator between every two terms, such as 0.9 * p. In SQL, put text in 'single quotes' and a "
            f'column name with spaces in "double quotes". The columns are {listing(header, 30)}.'
        )
    hint = suggestion(missing, header) or (" Text goes in 'single quotes'." if columns else "")
    for name in header:
        if missing.lower() in re.split(r"\W+", name.lower()) and name.lower() in text.lower():
            rule = re.sub(re.escape(name), quoted(name).replace("\\", "\\\\"), text, flags=re.IGNORECASE)
            hint = f" Put the name in double quotes: {arg(request.role, rule)}."
    raise InputError(
        f'{request}: there is no column "{missing}".{hint} The columns are {listing(header, 30)}.'
    )


def column_name(node: exp.Column) -> str:
    """SQL reads `credit.score` as a table and a column; here it is one name."""
    return ".".join(part.name for part in node.parts)


def _is_plain(value: str, header: Sequence[str]) -> bool:
    """`Black or African American`, `25 - 45` and `>50K` are plain values; `1 AND b=2` and `b + 1` are not."""
    if re.fullmatch(r"[\w.]+", value):
        return True
    if not value or re.search(r"""^['"=]|\b(and|or)\b.*([=<>]|\b(is|in|like)\b)""", value, re.IGNORECASE):
        return False
    names = _names(tree) if re.search(r"[^\W\d]", value) and (tree := _tree(value)) else []
    return not names or not all(find(name, header) for name in names)


@lru_cache(maxsize=256)
def _tree(text: str) -> exp.Expr | None:
    """None unless all of the text is one expression. An alias or a comment would hide part of it."""
    from sqlglot import errors, exp, parse_one

    try:
        tree = parse_one(text, into=exp.Condition)
    except (errors.SqlglotError, RecursionError):
        return None
    hidden = tree.find(exp.Alias, exp.Block, exp.Query) or any(node.comments for node in tree.walk())
    return None if hidden else tree


def _names(tree: exp.Expr) -> list[str]:
    from sqlglot import exp

    return [column_name(node) for node in tree.find_all(exp.Column, bfs=False)]
