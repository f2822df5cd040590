"""What the text in a cell means: a name, a yes or no, a number, a date, or nothing."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import listing, persons

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null"]
YES_NO = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0}

# A typed number of this form gets a fourth decimal when it joins a column of text, so that it stays what it is.
LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"

_CURRENCY = r"\p{Sc}|\b(?:usd|eur|gbp|chf)\b"
_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"]
_DATES += ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"]


def plain_case(text: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").split())


def fold(text: str) -> str:
    """The same, and whatever their closing full stop or .0."""
    folded = plain_case(text)
    return re.sub(r"(?<=\d)\.0*$|(?<=\w)\.$", "", folded) if "." in folded else folded


def refuse(cells: pl.Series, rows: pl.Series, bad: pl.Series, wanted: str, remedy: str) -> InputError:
    first = rows.filter(bad)[0]
    return InputError(
        f'Column "{cells.name}" must hold {wanted}, but holds '
        f"{listing(cells.filter(bad).unique(maintain_order=True), 4)} for {persons(len(rows.filter(bad)))} "
        f"(first at row {first:,}). {remedy}"
    )


def has_unclear_points(sample: Iterable[Iterable[object]], semicolons: bool) -> bool:
    """Whether some cell has a decimal comma, or semicolons part the fields and no cell has a decimal point."""
    cells = "\n".join(str(cell) for row in sample for cell in row)

    def shows(mark: str) -> bool:
        return bool(re.search(rf"(?m)^\W*(\d+(\D\d{{3}})*[{mark}](\d\d?|\d{{4,}})|0[{mark}]\d+)\W*$", cells))

    return shows(",") or (semicolons and not shows("."))


def numbers(cells: pl.Series, rows: pl.Series, decimal: str | None, points_unclear: bool) -> pl.Series:
    """Read a text column with one decimal mark throughout. A percentage becomes a fraction."""
    if decimal == "." or not (decimal or points_unclear):
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain
    text = _present(cells)
    if text.drop_nulls().is_in(list(YES_NO)).all():
        return text.replace_strict(YES_NO, default=None, return_dtype=pl.Float64)
    if len(signs := text.str.extract(f"({_CURRENCY})").drop_nulls().unique().sort()) > 1:
        raise InputError(f'Column "{cells.name}" mixes the currencies {listing(signs)}. Convert it to one.')
    percent = text.str.ends_with("%")
    text = (
        text.str.replace(_CURRENCY + "|%$", "")
        .str.replace("[\u2212\u2013]", "-")
        .str.strip_chars()
        .str.replace(r"^\(\s*(.*?)\s*\)$|^(.+)-$|^-\s+(.+)", "-${1}${2}${3}")
    )
    fits = {mark: text.str.contains(_number(mark)) for mark in decimal or ".,"}
    best = max(fits, key=lambda mark: fits[mark].sum())
    if not fits[best].all():
        raise refuse(cells, rows, ~fits[best], "numbers", "Correct those cells, or leave them empty.")
    doubtful = text.str.contains("[.,]" if points_unclear else ",")
    if len(fits) == 2 and all(fit.all() for fit in fits.values()) and doubtful.any():
        raise InputError(
            f'Column "{cells.name}" is ambiguous: in "{cells.filter(doubtful)[0]}" (row '
            f"{rows.filter(doubtful)[0]:,}) the mark could start the decimals or group the thousands. "
            f"Name the decimal mark with {arg('decimal', '.')} or {arg('decimal', ',')}."
        )
    text = text.str.replace_all(f"[ '\u2019{',' if best == '.' else '.'}]", "").str.replace(",", ".")
    if not percent.any():
        return text.cast(pl.Float64)
    values = (text + "e-2").cast(pl.Float64, strict=False)
    if (bare := (~percent & (values != 0)) | (values.is_null() & text.is_not_null())).any():
        raise refuse(cells, rows, bare, "percentages throughout", "Write every cell with % or none.")
    return values


def dates(cells: pl.Series, rows: pl.Series, date_format: str | None) -> pl.Series:
    """Read a text column as days, in the one format that fits all of it."""
    text = _present(cells).str.replace(r"[ t]\d\d?:\d\d.*$", "")
    distinct = text.drop_nulls().unique()
    try:
        read = {form: distinct.str.to_date(form, strict=False) for form in [date_format] if form}
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f'Cannot use {arg("date_format", date_format)}. Write one like "%d/%m/%Y".'
        ) from error
    read = read or {form: distinct.str.to_date(form, strict=False) for form in _DATES}
    misfits = {form: (days.dt.year().fill_null(0) < 1000).sum() for form, days in read.items()}
    best = min(misfits, key=misfits.__getitem__)
    days = text.str.to_date(best, strict=False)
    if misfits[best]:
        bad = text.is_not_null() & (days.dt.year().fill_null(0) < 1000)
        raise refuse(
            cells,
            rows,
            bad,
            "dates",
            f"Correct them, or give their format, such as {arg('date_format', '%d/%m/%y')}.",
        )
    if rivals := [form for form in read if not misfits[form] and not read[form].equals(read[best])]:
        raise InputError(
            f'Column "{cells.name}" is ambiguous: in "{cells.drop_nulls()[0]}" either the day or the month '
            f"could come first. Say which with {arg('date_format', best)} or {arg('date_format', rivals[0])}."
        )
    return days


def _present(cells: pl.Series) -> pl.Series:
    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return text.set(text.is_in(MISSING).fill_null(False), None)


def _number(mark: str) -> str:
    group = "[ '\u2019,]" if mark == "." else "[ '\u2019.]"
    whole = (
        rf"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{group}[0-9]{{3}}|[0-9]+)"
    )
    return rf"^[+-]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?)$"
