"""Translate parsed SQL, so that it means the same in every engine. What is not listed here is refused.

Each computed part becomes a column of its own, once, so the cost is linear in the expression's length.
"""

import operator
import re
from collections.abc import Callable, Iterator

import narwhals as nw
from sqlglot import exp

from welfair._base.errors import InputError
from welfair._table.cells import YES_NO, as_number, fold
from welfair._table.expressions import times
from welfair._table.expressions.arithmetic import OPERATIONS, beyond_rounding, rounded
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.equality import IfAbsent, equals, like, yes_no
from welfair._table.expressions.formula import Formula, column_name

Translation = Callable[[exp.Expr], nw.Expr]

_COMPARISONS: dict[type, times.Compare] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}
_MIRROR: dict[type, type] = {exp.LT: exp.GT, exp.GT: exp.LT, exp.LTE: exp.GTE, exp.GTE: exp.LTE}
_SUPPORTED = (
    "Use + - * / %, comparisons, AND, OR, NOT, IN, BETWEEN, LIKE, IS NULL, CASE, abs, round, floor, ceil, "
    "sqrt, power, exp, ln, log10, least, greatest, coalesce, nullif, and the year, quarter or month of a column."
)
_DEEPEST, _MOST_STEPS = 60, 300


class Translator:
    def __init__(self, columns: Columns, formula: Formula) -> None:
        self.columns, self.formula, self.request = columns, formula, formula.request
        self._steps: dict[int, nw.Expr] = {}  # by the identity of the node
        if formula.sql and max(node.depth for node in formula.sql.walk()) > _DEEPEST:
            raise InputError(f"{self.request.role} is nested over {_DEEPEST} deep. Compute a column instead.")

    def natural(self, node: exp.Expr) -> nw.Expr:
        """Whatever the expression is: a condition, a text or a number."""
        node = node.unnest()
        if _is_condition(node):
            return self.boolean(node)
        if name := self._name(node):
            return self.columns.raw(name)
        try:
            return self._text(node) if _is_text(node) else self.number(node)
        except InputError as error:
            if (
                error.argument == "decimal"
                or not _outcomes(node)
                or not all(map(self._name, _outcomes(node)))
            ):
                raise
        return self._text(node)  # a choice among columns that hold no numbers

    def boolean(self, node: exp.Expr, if_absent: IfAbsent = "refuse") -> nw.Expr:
        node = node.unnest()
        if name := self._name(node):
            return yes_no(self.columns, name, self.request)
        match node:
            case exp.Boolean():
                return nw.lit(bool(node.this))
            case exp.Literal() if fold(node.name) in YES_NO:
                return nw.lit(bool(YES_NO[fold(node.name)]))
            case exp.And():
                return self.boolean(node.left) & self.boolean(node.right)
            case exp.Or():
                return self.boolean(node.left) | self.boolean(node.right)
            case exp.Not():
                return ~self.boolean(node.this, "note")
            case exp.Case() | exp.If() | exp.Coalesce():
                return self._chosen(node, self.boolean, nw.Boolean())
            case exp.Between() if not node.args.get("symmetric"):
                low, high = node.args["low"], node.args["high"]
                return self._compare(exp.GTE, node.this, low) & self._compare(exp.LTE, node.this, high)
            case exp.In() if node.expressions:
                each = [self._compare(exp.EQ, node.this, item, if_absent) for item in node.expressions]
                return nw.any_horizontal(each, ignore_nulls=False)
            case exp.Is() | exp.Like() | exp.ILike():
                return ~self._test(node, "note") if node.args.get("negate") else self._test(node, if_absent)
            case _ if type(node) in _COMPARISONS:
                is_negative = isinstance(node, exp.NEQ)
                return self._compare(
                    type(node), node.this, node.expression, "note" if is_negative else if_absent
                )
        if node.key in OPERATIONS or isinstance(node, exp.Literal):
            raise InputError(f'{self.request} is not a yes/no rule. Compare it: "{node.sql()} > 0".')
        raise self._unsupported(node)

    def number(self, node: exp.Expr) -> nw.Expr:
        node = node.unnest()
        if name := self._name(node):
            return self.columns.number(name)
        if (value := _constant(node)) is not None:
            return nw.lit(value, nw.Float64())
        if id(node) not in self._steps:
            computed = self._computed(node)
            if len(self._steps) >= _MOST_STEPS:
                raise InputError(
                    f"{self.request.role} has over {_MOST_STEPS} operations. Compute a column instead."
                )
            self._steps[id(node)] = self.columns.step(computed).fill_nan(None)
        return self._steps[id(node)]

    def _computed(self, node: exp.Expr) -> nw.Expr:
        if _is_condition(node):
            return self.boolean(node).cast(nw.Float64)
        if isinstance(node, exp.Case | exp.If):
            return self._chosen(node, self.number, nw.Float64())
        if isinstance(node, exp.Round) and (digits := node.args.get("decimals", exp.convert(0))).is_int:
            return rounded(self.number(node.this), digits.to_py())
        if isinstance(node, exp.Cast) and node.to.is_type("double", "float"):
            return self.number(node.this)
        if isinstance(node, exp.Year):
            return self._day(node).dt.year().cast(nw.Float64)
        if node.key not in OPERATIONS:
            raise self._unsupported(node)
        operands = [self.number(operand) for operand in node.iter_expressions()]
        try:
            value = OPERATIONS[node.key](*operands)
        except TypeError:  # such as log(x), whose base differs from one SQL to the next
            raise self._unsupported(node) from None
        # A benefit's sign decides whether selection helps, so a difference in it is a comparison of gain and loss.
        is_compared = self.request.role == "benefit" and isinstance(node, exp.Add | exp.Sub)
        return beyond_rounding(value, operands) if is_compared else value

    def _text(self, node: exp.Expr) -> nw.Expr:
        node = _bare(node)
        if name := self._name(node):
            return self.columns.text(name)
        if isinstance(node, exp.Literal):
            return nw.lit(node.name)
        if node.key in times.PERIODS:
            return times.period(self._day(node), node.key)
        if _outcomes(node):
            return self._chosen(node, self._text, nw.String())
        raise self._unsupported(node)

    def _day(self, call: exp.Expr) -> nw.Expr:
        if name := self._name(call.this.unnest()):
            return self.columns.day(name)
        raise self._unsupported(call)

    def _test(self, node: exp.Expr, if_absent: IfAbsent) -> nw.Expr:
        name = self._name(_bare(node.this))
        if not isinstance(node, exp.Is):
            if not name or not node.expression.is_string:
                raise self._unsupported(node)
            return like(self.columns, name, node.expression.name, self.request, if_absent)
        if isinstance(node.expression, exp.Boolean):
            return (self.boolean(node.this) == bool(node.expression.this)).fill_null(False)
        if not isinstance(node.expression, exp.Null):
            raise self._unsupported(node)
        return self.columns.is_missing(name) if name else self.natural(node.this).is_null()

    def _compare(
        self, kind: type, left: exp.Expr, right: exp.Expr, if_absent: IfAbsent = "refuse"
    ) -> nw.Expr:
        if type(left) in _COMPARISONS:
            raise InputError(f"{self.request} chains comparisons. Join them with AND, or use BETWEEN.")
        left, right = _bare(left), _bare(right)
        name, other = self._name(left), self._name(right)
        if (other and not name) or (left.is_string and not right.is_string):
            return self._compare(_MIRROR.get(kind, kind), right, left, if_absent)
        if left.key in times.PERIODS or (right.is_string and as_number(right.name) is None):
            return self._compare_with_text(kind, left, right, if_absent)
        if name and other:
            return self._compare_columns(kind, name, other)
        compare, value = _COMPARISONS[kind], _constant(right)
        if name and kind in (exp.EQ, exp.NEQ) and isinstance(right, exp.Literal):
            return compare(equals(self.columns, name, right.name, self.request, if_absent), True)
        if name and value is not None:
            return compare(self.columns.number(name), self.columns.literal(name, value, self.request))
        # 29 / 50 * 100 is 58, whatever floating point makes of it.
        terms = [self.number(term) for side in (left, right) for term in _terms(side)]
        return compare(beyond_rounding(self.number(left) - self.number(right), terms).fill_nan(None), 0)

    def _compare_with_text(self, kind: type, left: exp.Expr, right: exp.Expr, if_absent: IfAbsent) -> nw.Expr:
        compare, is_equality, name, text = (
            _COMPARISONS[kind],
            kind in (exp.EQ, exp.NEQ),
            self._name(left),
            right.name,
        )
        if left.key in times.PERIODS:
            example, form = times.PERIODS[left.key]
            if right.key != left.key and not (right.is_string and re.fullmatch(form, text.upper())):
                raise InputError(
                    f"{self.request}: a {left.key} keeps its year. Compare it with one like '{example}'."
                )
            return compare(self._text(left), self._text(right).str.to_uppercase())
        if outcomes := _outcomes(left):
            is_stated = any(each.is_string and fold(each.name) == fold(text) for each in outcomes)
            in_several = sum(bool(self._name(each)) for each in outcomes) > 1
            absent = "allow" if is_stated else "note" if in_several else if_absent
            return self._chosen(
                left, lambda outcome: self._compare(kind, outcome, right, absent), nw.Boolean()
            )
        if name and times.is_date(text):
            return times.against_literal(self.columns, name, compare, text, self.request)
        if name and is_equality:
            return compare(equals(self.columns, name, text, self.request, if_absent), True)
        if isinstance(left, exp.Literal) and (
            is_equality or (times.is_date(left.name) and times.is_date(text))
        ):
            one, two = (str(YES_NO.get(folded, folded)) for folded in (fold(left.name), fold(text)))
            return compare(nw.lit(one), nw.lit(two))
        raise InputError(
            f"{self.request}: compare text with a column, by = or IN. Write a date as '2025-01-31', "
            "or use month(COLUMN)."
        )

    def _compare_columns(self, kind: type, name: str, other: str) -> nw.Expr:
        """As numbers, or else as dates, or else as text."""
        columns, compare = self.columns, _COMPARISONS[kind]
        try:
            return compare(columns.number(name), columns.number(other))
        except InputError as not_numbers:
            is_temporal = any(columns.dtype(side).is_temporal() for side in (name, other))
            try:
                return times.between_columns(columns, name, compare, other, self.request)
            except InputError as not_dates:
                if is_temporal or not_dates.argument in ("date_format", "earliest_year"):
                    raise
            if kind not in (exp.EQ, exp.NEQ) or not_numbers.argument == "decimal":
                raise
        return compare(*(columns.text(side).str.to_lowercase() for side in (name, other)))

    def _chosen(self, node: exp.Expr, value: Translation, dtype: nw.dtypes.DType) -> nw.Expr:
        """The value of the first outcome of CASE, if or coalesce whose condition holds."""

        def outcome(branch: exp.Expr | None) -> nw.Expr:
            return nw.lit(None, dtype) if branch is None or isinstance(branch, exp.Null) else value(branch)

        if isinstance(node, exp.Coalesce):
            return nw.coalesce([self._if_present(each, outcome(each)) for each in _outcomes(node)])
        subject = node.this if isinstance(node, exp.Case) else None
        branches = node.args.get("ifs", [node])
        tests = [
            self._compare(exp.EQ, subject, each.this) if subject else self.boolean(each.this)
            for each in branches
        ]
        tests = [
            self.columns.step(test) if each.this.find(exp.If) else test for test, each in zip(tests, branches)
        ]
        # Unlike in standard SQL, ELSE does not take the people for whom a condition is unknown.
        known = ~nw.any_horizontal((test.is_null() for test in tests), ignore_nulls=True)
        result: nw.Expr = nw.when(known).then(outcome(node.args.get("default") or node.args.get("false")))
        for test, branch in zip(tests[::-1], branches[::-1]):
            result = nw.when(test).then(outcome(branch.args["true"])).otherwise(result)
        return result

    def _if_present(self, node: exp.Expr, value: nw.Expr) -> nw.Expr:
        name = self._name(_bare(node))
        return nw.when(~self.columns.is_missing(name)).then(value) if name else value

    def _name(self, node: exp.Expr) -> str | None:
        return self.formula.columns[column_name(node)] if isinstance(node, exp.Column) else None

    def _unsupported(self, node: exp.Expr) -> InputError:
        return InputError(f"{self.request}: cannot compute {node.sql()} here. {_SUPPORTED}")


def _constant(node: exp.Expr) -> float | None:
    if isinstance(node, exp.Neg) and (value := _constant(node.this)) is not None:
        return -value
    return as_number(node.name) if isinstance(node, exp.Literal) else None


def _terms(node: exp.Expr) -> Iterator[exp.Expr]:
    """What a side of a comparison adds and subtracts."""
    node = node.unnest()
    if isinstance(node, exp.Add | exp.Sub):
        yield from (*_terms(node.left), *_terms(node.right))
    else:
        yield node


def _outcomes(node: exp.Expr) -> list[exp.Expr]:
    """Of CASE, if or coalesce; of anything else, none."""
    if isinstance(node, exp.Coalesce):
        return list(node.iter_expressions())
    if not isinstance(node, exp.Case | exp.If):
        return []
    otherwise = node.args.get("default") or node.args.get("false")
    return [branch.args["true"] for branch in node.args.get("ifs", [node])] + (
        [otherwise] if otherwise else []
    )


def _is_condition(node: exp.Expr) -> bool:
    return isinstance(node, exp.Predicate | exp.Connector | exp.Not | exp.Boolean)


def _is_text(node: exp.Expr) -> bool:
    node = _bare(node)
    return node.is_string or node.key in times.PERIODS or any(map(_is_text, _outcomes(node)))


def _bare(node: exp.Expr) -> exp.Expr:
    """Text is always compared without case or outer spaces, and a date is written as text, so these change nothing."""
    while (isinstance(node, exp.Paren | exp.Lower | exp.Upper | exp.Trim) and not node.expression) or (
        isinstance(node, exp.Cast) and node.this.is_string and node.to.is_type("date", "timestamp")
    ):
        node = node.this
    return node
