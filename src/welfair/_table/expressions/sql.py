"""Translate parsed SQL, so that it means the same in every engine. What is not listed here is refused."""

import operator
import re
from collections.abc import Callable
from datetime import date
from functools import reduce
from typing import Any

import narwhals as nw
from sqlglot import exp

from welfair._base.errors import InputError
from welfair._table.expressions.columns import Columns, as_number
from welfair._table.expressions.equality import cancelled, equals
from welfair._table.expressions.formula import Formula, column_name

_COMPARISONS: dict[type, Callable[[Any, Any], nw.Expr]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}
# Outside its domain each function gives a missing value, where engines would differ.
_ARITHMETIC: dict[type, Callable[..., nw.Expr]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: lambda x, y: x / nw.when(y != 0).then(y),
    exp.Mod: lambda x, y: _sign(x) * (x.abs() % nw.when(y != 0).then(y.abs())),
    exp.Pow: operator.pow,
    exp.Neg: lambda x: 0 - x,
    exp.Abs: lambda x: x.abs(),
    exp.Exp: lambda x: x.exp(),
    exp.Ln: lambda x: nw.when(x > 0).then(x).log(),
    exp.Log: lambda base, x: nw.when(x > 0).then(x).log() / base.log(),
    exp.Sqrt: lambda x: nw.when(x >= 0).then(x).sqrt(),
    exp.Floor: lambda x: x.floor(),
    exp.Ceil: lambda x: x.ceil(),
    exp.Nullif: lambda x, y: nw.when((x != y).fill_null(True)).then(x),
    exp.Coalesce: lambda *xs: nw.coalesce(*xs),
    exp.Greatest: lambda *xs: reduce(lambda x, y: nw.when(x >= y).then(x).otherwise(y + 0 * x), xs),
    exp.Least: lambda *xs: reduce(lambda x, y: nw.when(x <= y).then(x).otherwise(y + 0 * x), xs),
}
_SUPPORTED = (
    "Use + - * / %, comparisons, AND, OR, NOT, IN, BETWEEN, LIKE, IS NULL, CASE, abs, round, floor, ceil, "
    "sqrt, power, exp, ln, log10, least, greatest, coalesce and nullif."
)
_DEEPEST = 60


class Translator:
    def __init__(self, columns: Columns, formula: Formula) -> None:
        self.columns, self.formula, self.request = columns, formula, formula.request
        if formula.sql and max(node.depth for node in formula.sql.walk()) > _DEEPEST:
            raise InputError(f"{self.request.role} is nested over {_DEEPEST} deep. Compute a column instead.")

    def natural(self, node: exp.Expr) -> nw.Expr:
        """Whatever the expression is: a condition, a text or a number."""
        node = node.unnest()
        if _is_condition(node):
            return self.boolean(node)
        if name := self._name(node):
            return self.columns.raw(name)
        branches = [
            *(branch.args["true"] for branch in node.find_all(exp.If)),
            *node.args.get("expressions", []),
            *filter(None, [node.args.get("default"), node.args.get("false")]),
        ]
        if node.is_string or any(branch.is_string for branch in branches):
            return self._text(node)
        return self._value(node).fill_nan(None)

    def boolean(self, node: exp.Expr) -> nw.Expr:
        node = node.unnest()
        if name := self._name(node):
            return self.columns.yes_no(name, self.request)
        match node:
            case exp.Boolean() | exp.Literal(is_int=True, name="0" | "1"):
                return nw.lit(bool(node.to_py()))
            case exp.And():
                return self.boolean(node.left) & self.boolean(node.right)
            case exp.Or():
                return self.boolean(node.left) | self.boolean(node.right)
            case exp.Not():
                return ~self.boolean(node.this)
            case exp.Case() | exp.If():
                return self._cases(node, self.boolean, nw.Boolean())
            case exp.Between() if not node.args.get("symmetric"):
                low, high = node.args["low"], node.args["high"]
                return self._compare(exp.GTE, node.this, low) & self._compare(exp.LTE, node.this, high)
            case exp.In() if node.expressions:
                return nw.any_horizontal(
                    (self._compare(exp.EQ, node.this, item) for item in node.expressions), ignore_nulls=False
                )
            case exp.Is() | exp.Like() | exp.ILike():
                return ~self._test(node) if node.args.get("negate") else self._test(node)
            case _ if type(node) in _COMPARISONS:
                return self._compare(type(node), node.this, node.expression)
        if type(node) in _ARITHMETIC or isinstance(node, exp.Literal):
            raise InputError(f'{self.request} is not a yes/no rule. Compare it: "{node.sql()} > 0".')
        raise self._unsupported(node)

    def number(self, node: exp.Expr) -> nw.Expr:
        value = self._value(node)
        return cancelled(value, self._size(node)) if node.find(exp.Add, exp.Sub) else value

    def _size(self, node: exp.Expr) -> nw.Expr:
        """What the value's rounding error is in proportion to: its size if nothing in it cancelled."""
        node = node.unnest()
        if isinstance(node, exp.Add | exp.Sub | exp.Mul):
            left, right = self._size(node.left), self._size(node.right)
            return left * right if isinstance(node, exp.Mul) else left + right
        if isinstance(node, exp.Div):
            return _ARITHMETIC[exp.Div](self._size(node.left), self._value(node.right).abs())
        single = (name := self._name(node)) and self.columns.dtype(name) == nw.Float32
        return self._value(node).abs() * 1e8 if single else self._value(node).abs()

    def _value(self, node: exp.Expr) -> nw.Expr:
        node = node.unnest()
        if name := self._name(node):
            return self.columns.number(name)
        if isinstance(node, exp.Literal) and (value := as_number(node.name)) is not None:
            return nw.lit(value, nw.Float64())
        if _is_condition(node):
            return self.boolean(node).cast(nw.Float64)
        if isinstance(node, exp.Case | exp.If):
            return self._cases(node, self._value, nw.Float64())
        if isinstance(node, exp.Round) and (digits := node.args.get("decimals", exp.convert(0))).is_int:
            x, unit = self._value(node.this), 10.0 ** max(min(digits.to_py(), 15), -15)
            return _sign(x) * (x.abs() * (unit * (1 + 4e-16)) + 0.5).floor() / unit  # halves go outwards
        if isinstance(node, exp.Cast) and node.to.is_type("double", "float"):
            return self._value(node.this)
        if type(node) not in _ARITHMETIC:
            raise self._unsupported(node)
        operands = [self._value(operand) for operand in node.iter_expressions()]
        try:
            return _ARITHMETIC[type(node)](*operands)
        except TypeError:  # such as log(x), whose base differs from one SQL to the next
            raise self._unsupported(node) from None

    def _text(self, node: exp.Expr) -> nw.Expr:
        node = _bare(node)
        if name := self._name(node):
            return self.columns.text(name)
        if isinstance(node, exp.Literal):
            return nw.lit(node.name)
        if isinstance(node, exp.Case | exp.If):
            return self._cases(node, self._text, nw.String())
        if isinstance(node, exp.Coalesce):
            return nw.coalesce(*map(self._text, node.iter_expressions()))
        raise self._unsupported(node)

    def _test(self, node: exp.Expr) -> nw.Expr:
        name = self._name(_bare(node.this))
        if not isinstance(node, exp.Is):
            if not name or not node.expression.is_string:
                raise self._unsupported(node)
            return self.columns.matches(name, node.expression.name, self.request, like=True)
        if isinstance(node.expression, exp.Boolean):
            return (self.boolean(node.this) == bool(node.expression.this)).fill_null(False)
        if not name or not self.columns.is_text(name):
            return self.natural(node.this).is_null()
        try:
            return self.columns.number(name).is_null()
        except InputError:
            return self.columns.text(name).is_null()

    def _compare(self, kind: type, left: exp.Expr, right: exp.Expr) -> nw.Expr:
        if type(left) in _COMPARISONS:
            raise InputError(f"{self.request} chains comparisons. Join them with AND, or use BETWEEN.")
        compare, is_equality = _COMPARISONS[kind], kind in (exp.EQ, exp.NEQ)
        left, right = _bare(left), _bare(right)
        name, other = self._name(left), self._name(right)
        if other and not name:
            mirror: dict[type, type] = {exp.LT: exp.GT, exp.GT: exp.LT, exp.LTE: exp.GTE, exp.GTE: exp.LTE}
            return self._compare(mirror.get(kind, kind), right, left)
        if name and (day := self._day(right)):
            return compare(self.columns.day(name), nw.lit(day))
        if name and is_equality and isinstance(right, exp.Literal):
            return compare(equals(self.columns, name, right.name, self.request), True)
        if right.is_string and as_number(right.name) is None:
            raise InputError(
                f"{self.request}: compare text with a column, by = or IN. Write a date as '2025-01-31'."
            )
        if name and right.is_number:
            value = float(right.to_py())
            return compare(self.columns.number(name), self.columns.literal(name, value, self.request))
        try:
            if name and other:
                return compare(self._value(left), self._value(right))
            # 29 / 50 * 100 is 58, whatever floating point makes of it.
            apart = cancelled(self._value(left) - self._value(right), self._size(left) + self._size(right))
            return compare(apart.fill_nan(None), 0)
        except InputError:
            if not (name and other):
                raise
        try:
            return compare(self.columns.day(name), self.columns.day(other))
        except InputError:
            if not is_equality or any(
                self.columns.dtype(side) in (nw.Date, nw.Datetime) for side in (name, other)
            ):
                raise
        return compare(*(self.columns.text(side).str.to_lowercase() for side in (name, other)))

    def _day(self, node: exp.Expr) -> date | None:
        node = node.this if isinstance(node, exp.Cast) and node.to.is_type("date") else node
        if not (node.is_string and re.fullmatch(r"\d{4}-\d\d-\d\d", node.name)):
            return None
        try:
            return date.fromisoformat(node.name)
        except ValueError as error:
            raise InputError(f"{self.request}: {node.name} is no date. Write year-month-day.") from error

    def _cases(self, node: exp.Expr, value: Callable[[exp.Expr], nw.Expr], dtype: nw.dtypes.DType) -> nw.Expr:
        def outcome(branch: exp.Expr | None) -> nw.Expr:
            return nw.lit(None, dtype) if branch is None or isinstance(branch, exp.Null) else value(branch)

        subject = node.this if isinstance(node, exp.Case) else None
        branches = node.args.get("ifs", [node])
        tests = [
            self._compare(exp.EQ, subject, b.this) if subject else self.boolean(b.this) for b in branches
        ]
        # Unlike in standard SQL, ELSE does not take the people for whom a condition is unknown.
        known = ~nw.any_horizontal((test.is_null() for test in tests), ignore_nulls=True)
        result: nw.Expr = nw.when(known).then(outcome(node.args.get("default") or node.args.get("false")))
        for test, branch in zip(tests[::-1], branches[::-1]):
            result = nw.when(test).then(outcome(branch.args["true"])).otherwise(result)
        return result

    def _name(self, node: exp.Expr) -> str | None:
        return self.formula.columns[column_name(node)] if isinstance(node, exp.Column) else None

    def _unsupported(self, node: exp.Expr) -> InputError:
        return InputError(f"{self.request}: cannot compute {node.sql()} here. {_SUPPORTED}")


def _sign(x: nw.Expr) -> nw.Expr:
    return 1 - 2 * (x < 0).cast(nw.Float64)


def _is_condition(node: exp.Expr) -> bool:
    return isinstance(node, exp.Predicate | exp.Connector | exp.Not | exp.Boolean)


def _bare(node: exp.Expr) -> exp.Expr:
    """Text is always compared without case or outer spaces, so these wrappers change nothing."""
    while isinstance(node, exp.Paren | exp.Lower | exp.Upper | exp.Trim) and not node.expression:
        node = node.this
    return node
