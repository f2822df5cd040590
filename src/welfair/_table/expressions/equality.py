"""Which of a column's values are a given one, or a yes."""

import re
from collections.abc import Callable
from typing import Any, Literal

import narwhals as nw

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import listing, suggestion
from welfair._table.cells import MISSING, YES_NO, as_number, fold, plain_case
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.formula import Request

# What to do about a text that the column never holds, whatever rows are kept. It is usually a typing slip.
IfAbsent = Literal["refuse", "note", "allow"]


def equals(
    columns: Columns, name: str, literal: str, request: Request, if_absent: IfAbsent = "refuse"
) -> nw.Expr:
    """Compare as numbers where both sides are numbers, so that 1 finds 1.0 and true, and otherwise as text."""
    is_code = columns.is_text(name) and re.match(r"0\d", literal.strip())  # 007 is not 7
    value, wanted = None if is_code else as_number(literal), fold(literal)
    if not columns.is_text(name) and not columns.dtype(name).is_temporal():
        value = YES_NO.get(wanted) if value is None else value
    if value is not None:
        try:
            return columns.number(name) == columns.literal(name, value, request)
        except InputError:
            if wanted not in columns.spellings(name).values():
                raise
    folded = columns.spellings(name)
    if wanted in YES_NO and set(folded.values()) <= {*YES_NO, *MISSING}:
        answers = {value: YES_NO.get(text) == YES_NO[wanted] for value, text in folded.items()}
    else:
        answers = {value: text == wanted for value, text in folded.items()}
    return _matching(columns, name, literal, answers, request, if_absent)


def like(columns: Columns, name: str, pattern: str, request: Request, if_absent: IfAbsent) -> nw.Expr:
    fits_folded, fits = _wildcards(fold(pattern)), _wildcards(plain_case(pattern))
    answers = {
        value: bool(fits_folded(text) or fits(plain_case(str(value))))
        for value, text in columns.spellings(name).items()
    }
    return _matching(columns, name, pattern, answers, request, if_absent)


def yes_no(columns: Columns, name: str, request: Request) -> nw.Expr:
    column, dtype = columns.raw(name), columns.dtype(name)
    if dtype == nw.Boolean:
        return column
    if dtype.is_numeric():
        ends = {"low": column.min(), "high": column.max()}
        if not dtype.is_integer():
            ends["between"] = ((column > 0) & (column < 1)).cast(nw.Int8).max() * 2
        if set(columns.figures(**ends)) <= {0, 1, None}:
            return column == 1
    folded = columns.kept_spellings(name)
    if dtype.is_numeric() or not set(folded.values()) <= {*YES_NO, *MISSING}:
        raise _not_yes_no(request, name, folded)
    answers = {value: bool(YES_NO[text]) for value, text in folded.items() if text in YES_NO}
    return _among(column, answers, len(folded))


def _wildcards(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Each part between two % takes the first place that it fits, so that nothing is tried twice."""
    first, *others = (re.escape(part).replace("_", ".") for part in pattern.split("%"))
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    return re.compile(first + middle + (f".*{others[-1]}" if others else "")).fullmatch


def _matching(
    columns: Columns, name: str, literal: str, answers: dict[Any, bool], request: Request, if_absent: IfAbsent
) -> nw.Expr:
    if not any(answers.values()) and if_absent != "allow" and not columns.is_code(literal):
        held = sorted({str(value).strip() for value in answers} - {""})
        absent = f'column "{name}" never holds "{literal}".{suggestion(literal, held[:1000])}'
        if if_absent == "refuse":
            raise InputError(f"{request}: {absent} It holds {listing(held) or 'nothing'}.")
        columns.note(Note(f"Under {request}, {absent}", "value_absent", column=name, values=[literal]))
    if if_absent == "refuse" and columns.is_code(literal):
        raise InputError(
            f'{request}: {arg("missing")} has made "{literal}" a missing value. Test it with IS NULL.'
        )
    # NA can be a region, but as an outcome it is no rejection.
    unknown, folded = MISSING if request.role in ("decision", "qualified") else [""], columns.spellings(name)
    known = {value: answer for value, answer in answers.items() if answer or folded[value] not in unknown}
    return _among(columns.raw(name), known, len(answers))


def _among(column: nw.Expr, answers: dict[Any, bool], distinct: int) -> nw.Expr:
    """Missing for whichever of the column's `distinct` values have no answer."""

    def one_of(values: list[Any]) -> nw.Expr:
        if len(values) == 1:
            return column == nw.lit(values[0])
        return column.is_in(values) if values else column.is_null() & nw.lit(False)

    yes = one_of([value for value, answer in answers.items() if answer])
    if len(answers) == distinct and any(answers.values()):
        return yes
    return nw.when(one_of(list(answers))).then(yes)


def _not_yes_no(request: Request, name: str, folded: dict[Any, str]) -> InputError:
    shown = [f"{value:g}" if isinstance(value, float) else str(value).strip() for value in folded]
    example = arg(request.role, f"{name}={shown[-1] if as_number(shown[-1]) is not None else shown[0]}")
    if len(shown) > 2 and all(as_number(value) is not None for value in shown[:100]):
        middle = sorted(shown[:100], key=float)[min(len(shown), 100) // 2]
        example = f"{arg(request.role, f'{name} >= {middle}')} or {example}"
    others = [text for text, key in zip(shown, folded.values()) if key not in (*YES_NO, *MISSING)]
    code = f" If {listing(others)} means no answer, add {arg('missing', others[0])}." if others else ""
    return InputError(
        f'{request}: column "{name}" must hold true/false, 1/0 or yes/no, but holds {listing(shown)}. '
        f"Say which values are the good outcome, in a form such as {example}."
        + (code if len(others) == 1 and len(shown) > 2 else "")
    )
