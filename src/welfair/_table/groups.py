"""From the raw values of a group column to the names of its groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from welfair._base.errors import listing
from welfair._parity.tally import MOST_GROUPS, Grouping, too_many_groups
from welfair._table.cells import MISSING, fold
from welfair._table.formats.totals import is_like_total

_LIKE_MISSING = {*MISSING, "none", "unknown", "missing", "declined", "undisclosed", "not specified", "?", "-"}
_LIKE_MISSING |= {"not stated", "not given", "prefer not to say", "decline to state", "refused", "."}


@dataclass(frozen=True)
class Naming:
    grouping: Grouping
    codes: Mapping[Any, int]  # for each raw value that names a group
    seen: frozenset[str]  # every folded spelling
    notes: tuple[str, ...]


def name_groups(name: str, people: Mapping[Any, float], unknown: Collection[str]) -> Naming:
    """Spellings that fold alike are one group, which goes by the commonest of them."""
    if len(people) > 5 * MOST_GROUPS:
        raise too_many_groups(name)
    labels = {value: label(value) for value in people if value is not None}
    folded = {value: fold(text) for value, text in labels.items()}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, key in folded.items():
        if key and key not in unknown:
            spellings[key][labels[value]] += int(people[value])
    if len(spellings) > MOST_GROUPS:
        raise too_many_groups(name)
    keys = sorted(spellings, key=_natural)
    names = [
        min(spellings[key].items(), key=lambda item: (-item[1], item[0].strip()))[0].strip() for key in keys
    ]
    position = {key: at for at, key in enumerate(keys)}

    notes = []
    if joined := [sorted(spellings[key]) for key in keys if len(spellings[key]) > 1]:
        more = f", and likewise in {len(joined) - 1:,} more" if len(joined) > 1 else ""
        notes.append(f'In "{name}", the spellings {listing(joined[0])} were joined into one group{more}.')
    if doubtful := [text for key, text in zip(keys, names) if key in _LIKE_MISSING]:
        counted = "is counted as a group" if len(doubtful) == 1 else "are counted as groups"
        notes.append(
            f'In "{name}", {listing(doubtful)} {counted}. '
            f'If that means the group is not known, add --unknown "{doubtful[0]}".'
        )
    if summed := [text for text in names if is_like_total(text)]:
        notes.append(
            f'In "{name}", {listing(summed)} is counted as a group. If its rows are totals, leave them out with '
            "--where, or everyone is counted twice."
        )
    if len(keys) >= 10 and len(keys) > sum(people.values()) / 2:
        notes.append(f'Nearly everyone has their own "{name}", so it looks like an identifier, not a group.')
    codes = {value: position[key] for value, key in folded.items() if key in position}
    return Naming(Grouping(name, names), codes, frozenset(folded.values()), tuple(notes))


def label(value: Any) -> str:
    """The same name whether a file or a typed table held the value."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _natural(key: str) -> list[tuple[int, str]]:
    """Alphabetical order, with 9 before 10."""
    return [(len(part), part) if at % 2 else (0, part) for at, part in enumerate(re.split(r"(\d+)", key))]
