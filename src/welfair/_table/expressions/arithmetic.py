"""Arithmetic in float64 that every engine does alike, and the one allowance that comparisons make for it."""

import operator
from collections.abc import Callable, Sequence

import narwhals as nw

ALLOWANCE = 1e-14  # of the largest term. It covers the rounding of some dozens of operations


def beyond_rounding(difference: nw.Expr, terms: Sequence[nw.Expr]) -> nw.Expr:
    """A difference between sums of these terms, or 0 where it is within the allowance."""
    largest = nw.max_horizontal(term.abs() for term in terms)
    return nw.when(difference.abs() < ALLOWANCE * largest).then(0.0).otherwise(difference)


def rounded(x: nw.Expr, digits: int) -> nw.Expr:
    """Halves go outwards, as in a spreadsheet, even where a float holds one as slightly less."""
    unit = 10.0 ** max(min(digits, 15), -15)
    return _sign(x) * _divided((x.abs() * (unit * (1 + 4e-16)) + 0.5).floor(), nw.lit(unit, nw.Float64()))


def _divided(x: nw.Expr, y: nw.Expr) -> nw.Expr:
    return x / _divisor(x, y)


def _remainder(x: nw.Expr, y: nw.Expr) -> nw.Expr:
    return _sign(x) * (x.abs() % _divisor(x, y.abs()))


def _divisor(x: nw.Expr, y: nw.Expr) -> nw.Expr:
    """With a value for each row, since Polars would multiply by a constant's inverse, and 49 / 49 be under 1."""
    return nw.when(y != 0).then(y + 0 * _sign(x))


def _sign(x: nw.Expr) -> nw.Expr:
    return 1 - 2 * (x < 0).cast(nw.Float64)


def _logarithm(x: nw.Expr) -> nw.Expr:
    return nw.when(x > 0).then(x).log()


def _if_all_known(extreme: Callable[..., nw.Expr]) -> Callable[..., nw.Expr]:
    return lambda *xs: nw.when(~nw.any_horizontal((x.is_null() for x in xs), ignore_nulls=True)).then(
        extreme(*xs)
    )


# By SQLGlot's name for each. Outside its domain a function gives a missing value, where engines would differ.
OPERATIONS: dict[str, Callable[..., nw.Expr]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divided,
    "mod": _remainder,
    "pow": operator.pow,
    "neg": lambda x: 0 - x,
    "abs": lambda x: x.abs(),
    "exp": lambda x: x.exp(),
    "ln": _logarithm,
    "log": lambda base, x: _divided(_logarithm(x), _logarithm(base)),
    "sqrt": lambda x: nw.when(x >= 0).then(x).sqrt(),
    "floor": lambda x: x.floor(),
    "ceil": lambda x: x.ceil(),
    "nullif": lambda x, y: nw.when((x != y).fill_null(True)).then(x),
    "coalesce": lambda *xs: nw.coalesce(*xs),
    "greatest": _if_all_known(nw.max_horizontal),
    "least": _if_all_known(nw.min_horizontal),
}
