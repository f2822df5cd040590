"""Compare dates and times, and name their quarters and months."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import narwhals as nw

from welfair._base.errors import InputError
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.formula import Request

Compare = Callable[[Any, Any], nw.Expr]

# How each is written, which is also how it sorts.
PERIODS = {"quarter": ("2026-Q1", r"\d{4}-Q[1-4]"), "month": ("2026-03", r"\d{4}-(0[1-9]|1[0-2])")}


def is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", text))


def against_literal(columns: Columns, name: str, compare: Compare, text: str, request: Request) -> nw.Expr:
    """By day, unless both sides have a time. The literal's is read on the column's own clock."""
    try:
        literal = datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(f"{request}: {text} is no date. Write year-month-day.") from error
    timed = columns.moment(name) if ":" in text else None
    if timed is None:
        return compare(columns.day(name), nw.lit(literal.date()))
    moment, zone = timed
    if zone and columns.is_text(name):
        raise InputError(
            f'{request}: the times in "{name}" name their zones, and {text} has none. Give a bare date.'
        )
    return compare(
        (moment.dt.replace_time_zone(None) if zone else moment).dt.to_string("%Y-%m-%d %H:%M:%S"),
        nw.lit(str(literal)),
    )


def between_columns(columns: Columns, name: str, compare: Compare, other: str, request: Request) -> nw.Expr:
    """By day, unless both sides have a time."""
    left, right = columns.moment(name), columns.moment(other)
    if left is None or right is None:
        return compare(columns.day(name), columns.day(other))
    (first, first_zone), (second, second_zone) = left, right
    if first_zone == second_zone:
        return compare(first, second)
    if not (first_zone and second_zone):
        raise InputError(
            f'{request}: only one of "{name}" and "{other}" has a time zone. Give both one, or neither.'
        )
    return compare(first.dt.convert_time_zone(second_zone), second)


def period(day: nw.Expr, kind: str) -> nw.Expr:
    month = day.dt.month().cast(nw.Int32)
    if kind == "month":
        parts = [nw.lit("-"), month.cast(nw.String).str.zfill(2)]
    else:
        parts = [nw.lit("-Q"), ((month + 2) // 3).cast(nw.Int32).cast(nw.String)]
    return nw.concat_str(day.dt.year().cast(nw.String), *parts)
