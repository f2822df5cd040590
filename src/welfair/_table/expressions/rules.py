"""Turn a formula into an expression that any engine can run. The SQL parser is slow to import, so it waits for SQL."""

import operator

import narwhals as nw

from welfair._base.notes import Note
from welfair._base.words import listing
from welfair._table.cells import MISSING, YES_NO, as_number, fold
from welfair._table.expressions import times
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.equality import equals, yes_no
from welfair._table.expressions.formula import Formula


def rule(columns: Columns, formula: Formula) -> nw.Expr:
    """True, false or missing for each person."""
    if formula.sql is not None:
        from welfair._table.expressions.sql import Translator

        answer, node = Translator(columns, formula).boolean(formula.sql), formula.sql
        if node.key == "eq" and node.this.key == "column" and node.expression.is_string:
            _note_other_values(columns, formula, node.expression.name)
        return answer
    if formula.value is None:
        return yes_no(columns, formula.column, formula.request)
    if columns.dtype(formula.column) == nw.Datetime and times.is_date(formula.value):
        return times.against_literal(columns, formula.column, operator.eq, formula.value, formula.request)
    answer = equals(columns, formula.column, formula.value, formula.request)
    _note_other_values(columns, formula, formula.value)
    return answer


def number(columns: Columns, formula: Formula) -> nw.Expr:
    if formula.sql is not None:
        from welfair._table.expressions.sql import Translator

        return Translator(columns, formula).number(formula.sql)
    return columns.number(formula.column) if formula.is_column else rule(columns, formula).cast(nw.Float64)


def utility(columns: Columns, formula: Formula) -> nw.Expr:
    """A number for which NaN will be refused anyway, so that a column of floats can be used as it is, with no copy."""
    if formula.is_column and columns.is_plain_float(formula.column):
        return nw.col(columns.slot(formula.column))
    return number(columns, formula)


def category(columns: Columns, formula: Formula) -> nw.Expr:
    """What to group by."""
    if formula.sql is not None:
        from welfair._table.expressions.sql import Translator

        return Translator(columns, formula).natural(formula.sql)
    return columns.raw(formula.column) if formula.is_column else rule(columns, formula)


def _note_other_values(columns: Columns, formula: Formula, wanted: str) -> None:
    """Pending or withdrawn cases would otherwise pass for rejections unseen."""
    if formula.request.role not in ("decision", "qualified") or not columns.is_text(formula.column):
        return
    others = {key: value.strip() for value, key in columns.spellings(formula.column).items()}
    shown = [text for key, text in others.items() if key not in (fold(wanted), *MISSING)]
    if len(shown) > 1 and not all(as_number(text) is not None or fold(text) in YES_NO for text in shown):
        text = f"Under {formula.request}, the values {listing(shown)} all count as no, unless --where leaves them out."
        columns.note(Note(text, "other_values_are_no", rule=formula.request.text, values=shown))
