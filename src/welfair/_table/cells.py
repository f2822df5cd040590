"""What the text in a cell means: a name, a yes or no, a number, or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import polars as pl

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import counted, listing

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null"]
YES_NO = {"1": 1, "true": 1, "yes": 1, "y": 1, "t": 1, "0": 0, "false": 0, "no": 0, "n": 0, "f": 0}
LONGEST_CELL = 10_000  # characters, of one that names a group or that a rule compares

# A typed number of this form gets a fourth decimal when it joins a column of text, so that it stays what it is.
LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"

_CURRENCY = r"\p{Sc}|\b(?:usd|eur|gbp|chf)\b"
_LONGEST_NUMBER = 40  # characters


def plain_case(text: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").split())


def fold(text: str) -> str:
    """The same, and whatever their closing full stop or .0."""
    folded = plain_case(text)
    return re.sub(r"(?<=\d)\.0*$|(?<=\w)\.$", "", folded) if "." in folded else folded


def stripped(name: str) -> pl.Expr:
    """A column as text without its outer spaces, and empty where it is missing."""
    return pl.col(name).cast(pl.String).str.strip_chars(" \t\r\n\xa0\ufeff").fill_null("")


def as_number(text: str) -> float | None:
    """The value of a plain number that a float can hold exactly enough to compare."""
    plain = re.fullmatch(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)(e[+-]?\d+)?", text.strip().lower())
    return float(plain[0]) if plain and math.isfinite(float(plain[0])) else None


def check_lengths(name: str, values: Iterable[object]) -> None:
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    if longest > LONGEST_CELL:
        raise InputError(
            f'"{name}" has a cell of {longest:,} characters, and the limit for a group or a compared text is '
            f"{LONGEST_CELL:,}. Shorten it, or look for a stray quote."
        )


def typed(column: pl.Series) -> pl.Series:
    """Text as numbers, if every cell would read the same as one. 007 and 1.50 stay text."""
    if column.dtype == pl.String:
        for dtype in (pl.Int64, pl.Float64):
            values = column.cast(dtype, strict=False)
            same = values.cast(pl.String).str.strip_suffix(".0").eq_missing(column.str.strip_suffix(".0"))
            if same.all() and values.cast(pl.Float64).is_finite().all():
                return values
    return column


def refuse(
    cells: pl.Series, rows: pl.Series, bad: pl.Series, wanted: str, remedy: str | None = None
) -> InputError:
    found, numbers = cells.filter(bad).unique(maintain_order=True), rows.filter(bad)
    code = "Correct those cells."
    if len(found[0]) <= _LONGEST_NUMBER:
        code = (
            f"If that means no value, add {arg('missing', found[0].strip())}. Otherwise correct those cells."
        )
    return InputError(
        f'Column "{cells.name}" must hold {wanted}, but holds {listing(found, 4)} in {counted(len(numbers), "row")} '
        f"(first at row {numbers[0]:,}). {remedy or code}"
    )


def has_decimal_commas(sample: Sequence[str]) -> bool:
    return _shows_decimals(sample, ",")


def has_unclear_points(sample: Sequence[str], *, semicolons: bool) -> bool:
    """Whether some cell has a decimal comma, or semicolons part the fields and no cell has a decimal point."""
    return has_decimal_commas(sample) or (semicolons and not _shows_decimals(sample, "."))


def _shows_decimals(sample: Sequence[str], mark: str) -> bool:
    number = re.compile(rf"\W*(\d+(\D\d{{3}})*[{mark}](\d\d?|\d{{4,}})|0[{mark}]\d+)\W*")
    return any(mark in cell and len(cell) <= _LONGEST_NUMBER and number.fullmatch(cell) for cell in sample)


def numbers(
    cells: pl.Series, rows: pl.Series, decimal: str | None, points_unclear: bool
) -> tuple[pl.Series, bool]:
    """Read a text column with one decimal mark throughout. Also says if they were percentages, now fractions."""
    if decimal == "." or not (decimal or points_unclear):
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain, False
    text = present(cells)
    if text.drop_nulls().is_in(list(YES_NO)).all():
        return text.replace_strict(YES_NO, default=None, return_dtype=pl.Float64), False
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
        raise refuse(cells, rows, ~fits[best], "numbers")
    doubtful = text.str.contains("[.,]" if points_unclear else ",")
    if len(fits) == 2 and all(fit.all() for fit in fits.values()) and doubtful.any():
        raise InputError(
            f'Column "{cells.name}" is ambiguous: in "{cells.filter(doubtful)[0]}" (row '
            f"{rows.filter(doubtful)[0]:,}) the mark could start the decimals or group the thousands. "
            f"Name the decimal mark with {arg('decimal', '.')} or {arg('decimal', ',')}."
        )
    text = text.str.replace_all(f"[ '\u2019{',' if best == '.' else '.'}]", "").str.replace(",", ".")
    if not percent.any():
        return text.cast(pl.Float64), False
    values = (text + "e-2").cast(pl.Float64, strict=False)
    if (bare := (~percent & (values != 0)) | (values.is_null() & text.is_not_null())).any():
        raise refuse(cells, rows, bare, "percentages throughout", "Write every cell with % or none.")
    return values, True


def present(cells: pl.Series) -> pl.Series:
    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return text.set(text.is_in(MISSING).fill_null(False), None)


def _number(mark: str) -> str:
    group = "[ '\u2019,]" if mark == "." else "[ '\u2019.]"
    whole = (
        rf"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{group}[0-9]{{3}}|[0-9]+)"
    )
    return rf"^[+-]?(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?)$"
