"""Numbers and names as people read them. An undefined number is never shown as a figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from welfair._base.tolerances import NOBODY
from welfair._parity.comparisons import FOUR_FIFTHS, Estimate

UNDEFINED = "n/a"


class _Sized(Protocol):
    @property
    def people(self) -> float: ...


Row = TypeVar("Row", bound=_Sized)


def largest(rows: Sequence[Row], most: int) -> list[Row]:
    """The groups to show where there is no room for all, in their own order."""
    by_size = sorted(range(len(rows)), key=lambda at: -rows[at].people)
    return [rows[at] for at in sorted(by_size[:most])]


def percent(rate: float | None, digits: int = 1) -> str:
    """With more digits where it would otherwise read as nobody."""
    if rate is None or math.isnan(rate):
        return UNDEFINED
    while NOBODY < rate < 0.5 / 10 ** (digits + 2):
        digits += 1
    return f"{rate:z.{digits}%}"


def fraction(rate: Estimate) -> str:
    return f"{percent(rate.value)} ({count(rate.numerator)} of {count(rate.denominator)})"


def points(difference: float | None) -> str:
    """A difference of rates, in percentage points."""
    return UNDEFINED if difference is None or math.isnan(difference) else f"{100 * difference:z.1f}"


def decimal(value: float | None, digits: int = 2) -> str:
    return UNDEFINED if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def count(value: float) -> str:
    """People or places, which a lottery or a weight can make fractional."""
    if NOBODY < abs(value) < 1:
        return f"{value:.2g}"
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.1f}".removesuffix(".0")


def amount(value: float | None, digits: int = 5) -> str:
    """A utility, on whatever scale the user chose."""
    if value is None or math.isnan(value):
        return UNDEFINED
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:z,.{digits}g}"


def alpha(value: float) -> str:
    if value == math.inf:
        return "infinity"
    return f"{value:,.2f}".rstrip("0").rstrip(".") if value >= 0.1 else f"{value:.2g}"


def alpha_interval(low: float, high: float) -> str:
    return alpha(low) if alpha(low) == alpha(high) else f"{alpha(low)} to {alpha(high)}"


def p_value(p: float | None) -> str:
    return UNDEFINED if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def group_name(group: Sequence[str | None]) -> str:
    return " / ".join("(unknown)" if part is None else part for part in group)


def name(by: Sequence[str], group: Sequence[str | None]) -> str:
    """A group in a sentence, where a bare code or yes/no needs its column beside it."""

    def part(column: str, label: str | None) -> str:
        if label is None:
            return f"unknown {column}"
        bare = (
            len(label) < 2
            or label.lower() in ("true", "false", "yes", "no")
            or not any(map(str.isalpha, label))
        )
        return f'"{column}: {label}"' if bare else label

    return " / ".join(map(part, by, group))


def ratio(value: float | None, digits: int = 2) -> str:
    """With as many digits as it takes not to show a ratio below four-fifths as 0.80."""
    while value is not None and value < FOUR_FIFTHS <= round(value, digits):
        digits += 1
    return decimal(value, digits)


def series(items: Iterable[str], most: int = 4) -> str:
    """`a, b and c`, cut short where there are many."""
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
