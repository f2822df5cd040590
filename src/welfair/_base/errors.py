"""The one error that users see, and the pieces its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or an argument cannot be used. The message says what is wrong and what to do."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values: `"a", "b" and 3 more`."""
    items = list(values)
    shown = ", ".join(f'"{str(item)[:60]}"' for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """` Did you mean "x"?` where one of the choices is close, and otherwise nothing."""
    by_folded = {choice.lower(): choice for choice in choices}
    close = get_close_matches(wrong.lower(), by_folded, n=1)
    return f' Did you mean "{by_folded[close[0]]}"?' if close else ""


def persons(count: float) -> str:
    """`1 person` or `1,200 people`."""
    if count == 1:
        return "1 person"
    return f"{count:,.0f} people" if count >= 10 else f"{count:.2g} people"
