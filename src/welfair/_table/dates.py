"""Days and times that are written as text."""

import re
from datetime import UTC, datetime

import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec.parts import Reading
from welfair._table.cells import present, refuse

_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"]
_FORMATS += ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"]
_SUGGESTED = [*(form.replace("%Y", "%y") for form in _FORMATS[2:]), "%y-%m-%d", "%Y%m%d", "%d%b%Y"]
_ANY_TIME = r"[ t]\d\d?:\d\d.*$"
_TIME = (
    r"[ t](?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))? ?(?<half>am|pm)? ?"
    r"(?<zone>z|utc|(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)


def days(cells: pl.Series, rows: pl.Series, reading: Reading) -> pl.Series:
    """Read a text column in the one format that fits all of it. A time of day is passed over."""
    text = present(cells).str.replace(_ANY_TIME, "")
    distinct = text.drop_nulls().unique()
    given = reading.date_format and re.sub("[ T]%[HIRT].*", "", reading.date_format)
    try:
        read = {form: _read(distinct, form) for form in ([given] if given else _FORMATS)}
    except pl.exceptions.PolarsError as error:
        raise InputError(f'Cannot use {arg("date_format", given)}. Write one like "%d/%m/%Y".') from error
    best = min(read, key=lambda form: read[form].null_count())
    found = _read(text, best)
    if read[best].has_nulls():
        bad = text.is_not_null() & found.is_null()
        raise refuse(cells, rows, bad, "dates", _remedy(distinct))
    if rivals := [form for form in read if not read[form].has_nulls() and not read[form].equals(read[best])]:
        raise InputError(
            f'Column "{cells.name}" is ambiguous: in "{cells.drop_nulls()[0]}" either the day or the month '
            f"could come first. Say which with {arg('date_format', best)} or {arg('date_format', rivals[0])}."
        )
    return _in_century(found, cells, reading.earliest_year) if re.search("%[yDx]", best) else found


def moments(cells: pl.Series, rows: pl.Series, reading: Reading) -> pl.Series:
    """The same with the time of day, which is midnight if none is written. Times that name a zone are in UTC."""
    text = present(cells)
    parts = text.str.extract_groups(_TIME).struct.unnest()
    zoned = parts["zone"].is_not_null()
    bad = (text.str.contains(_ANY_TIME) & parts["hour"].is_null()) | (
        text.is_not_null() & ~zoned & zoned.any()
    )
    if bad.any():
        raise refuse(cells, rows, bad, "times such as 17:30, all with an offset from UTC or none")

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "pm"))
    offset = (60 * number("zone_hour") + number("zone_minute")) * pl.when(sign="-").then(-1).otherwise(1)
    seconds = 60 * (60 * hour + number("minute") - offset) + number("second")
    elapsed = parts.select(pl.duration(microseconds=(1e6 * seconds).round().cast(pl.Int64))).to_series()
    return (days(cells, rows, reading).cast(pl.Datetime) + elapsed).dt.replace_time_zone(
        "UTC" if zoned.any() else None
    )


def _read(text: pl.Series, form: str) -> pl.Series:
    """%Y would take 62 for a year too."""
    found = text.str.to_date(form, strict=False)
    return pl.select(pl.when(found.dt.year().is_between(1000, 9999)).then(found)).to_series()


def _remedy(distinct: pl.Series) -> str | None:
    fitting = [
        arg("date_format", form) for form in (*_FORMATS, *_SUGGESTED) if not _read(distinct, form).has_nulls()
    ]
    return f"Give their format: {' or '.join(fitting[:2])}." if fitting else None


def _in_century(found: pl.Series, cells: pl.Series, earliest: int | None) -> pl.Series:
    """Two digits are read as 1969 to 2068, which is safe only if that puts no date in the future."""
    if earliest is not None:
        day = pl.col("day").dt
        first = pl.date((day.year() - earliest) % 100 + earliest, day.month(), 1)
        return found.to_frame("day").select(first + pl.duration(days=day.day() - 1)).to_series()
    future = cells.filter(found > datetime.now(UTC).date())
    if len(future):
        raise InputError(
            f'Column "{cells.name}" is ambiguous: "{future[0]}" could be in this century or the last. Give the first '
            f"year that a date can be in, such as {arg('earliest_year', 1930)}."
        )
    return found
