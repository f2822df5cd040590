"""When two values are the same."""

import re

import narwhals as nw

from welfair._base.errors import InputError
from welfair._table.cells import YES_NO, fold
from welfair._table.expressions.columns import Columns, as_number
from welfair._table.expressions.formula import Request


def equals(columns: Columns, name: str, literal: str, request: Request) -> nw.Expr:
    """Compare as numbers where both sides are numbers, so that 1 finds 1.0 and true, and otherwise as text."""
    is_code = columns.is_text(name) and re.match(r"0\d", literal.strip())  # 007 is not 7
    value = None if is_code else as_number(literal)
    if not columns.is_text(name) and not columns.dtype(name).is_temporal():
        value = YES_NO.get(fold(literal)) if value is None else value
    if value is not None:
        try:
            return columns.number(name) == columns.literal(name, value, request)
        except InputError:
            if not any(fold(str(held)) == fold(literal) for held in columns.spellings(name)):
                raise
    return columns.matches(name, literal, request)


def cancelled(value: nw.Expr, size: nw.Expr) -> nw.Expr:
    """0 where the value is only the rounding that is left when terms of this size cancel."""
    return nw.when(value.abs() < 1e-15 * size).then(0.0).otherwise(value)
