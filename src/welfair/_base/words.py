"""The pieces that messages and sentences share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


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


def counted(number: int, noun: str) -> str:
    """`1 row` or `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_text(value: object) -> str:
    """The same text whether a file or a typed table held the value: 1 for 1.0, and true for True."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey, or that turn text back to front."""
    controls = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda match: match[0].encode("unicode_escape").decode(), text)
