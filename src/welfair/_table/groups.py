"""From the raw values of a group column to the names of its groups, and from a name to its group."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.notes import Note
from welfair._base.words import as_text, listing, suggestion
from welfair._parity.tally import MOST_GROUPS, Grouping, too_many_groups
from welfair._table.cells import MISSING, check_lengths, fold
from welfair._table.formats.totals import is_like_total

_LIKE_MISSING = {*MISSING, "none", "unknown", "missing", "declined", "undisclosed", "not specified", "?", "-"}
_LIKE_MISSING |= {"not stated", "not given", "prefer not to say", "decline to state", "refused", "."}
_MOST_SPELLINGS = 5 * MOST_GROUPS


@dataclass(frozen=True)
class Naming:
    grouping: Grouping
    codes: Mapping[Any, int]  # for each raw value that names a group
    seen: frozenset[str]  # every folded spelling
    notes: tuple[Note, ...]


def people_by_value(totals: Iterable[tuple[Any, Any]]) -> Counter[Any]:
    """From rows of a raw value and a number of people, which may be missing."""
    people: Counter[Any] = Counter()
    for value, size in totals:
        people[value] += size or 0
    return people


def name_groups(name: str, people: Mapping[Any, float], unknown: Collection[str]) -> Naming:
    """Spellings that fold alike are one group, which goes by the commonest of them."""
    if len(people) > _MOST_SPELLINGS:
        raise too_many_groups(name)
    check_lengths(name, people)
    folded = {value: fold(as_text(value)) for value in people if value is not None}
    unknown = {fold(text) for text in unknown}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, key in folded.items():
        if key and key not in unknown:
            spellings[key][as_text(value)] += int(people[value])
    if len(spellings) > MOST_GROUPS:
        raise too_many_groups(name)
    in_order = {key: spellings[key] for key in sorted(spellings, key=_natural)}
    position = {key: at for at, key in enumerate(in_order)}
    return Naming(
        Grouping(name, [_commonest(each) for each in in_order.values()]),
        codes={value: position[key] for value, key in folded.items() if key in position},
        seen=frozenset(folded.values()),
        notes=tuple(_notes(name, in_order, sum(people.values()))),
    )


def references(given: Sequence[str], groupings: Sequence[Grouping]) -> dict[str, str]:
    """From each `COL=VALUE` to a grouping's name and the label of its reference group."""
    if not given:
        return {}
    groups = {
        (fold(each.name), fold(label)): (each.name, label) for each in groupings for label in each.labels
    }
    chosen = {}
    for text in given:
        # A column such as "age >= 40" has an equals sign of its own, and a lone column need not be named.
        readings = [(fold(text[:at]), fold(text[at + 1 :])) for at, mark in enumerate(text) if mark == "="]
        if len(groupings) == 1:
            readings.append((fold(groupings[0].name), fold(text)))
        found = [groups[reading] for reading in readings if reading in groups]
        if not found:
            known = [f"{by}={label}" for by, label in groups.values()]
            raise InputError(
                f"{arg('reference', text)} names no group.{suggestion(text, known[:1000])} "
                f"Give one of {listing(known)}."
            )
        by, label = found[0]
        if by in chosen:
            raise InputError(f'{arg("reference")} names two groups of "{by}". Give one.')
        chosen[by] = label
    return chosen


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda text: (-spellings[text], text.strip())).strip()


def _notes(name: str, groups: Mapping[str, Counter[str]], people: float) -> Iterator[Note]:
    joined = [sorted(spellings) for spellings in groups.values() if len(spellings) > 1]
    if joined:
        more = f", and likewise in {len(joined) - 1:,} more" if len(joined) > 1 else ""
        text = f'In "{name}", the spellings {listing(joined[0])} were joined into one group{more}.'
        yield Note(text, "spellings_joined", column=name, values=joined)
    doubtful = [_commonest(spellings) for key, spellings in groups.items() if key in _LIKE_MISSING]
    if doubtful:
        counted = "is counted as a group" if len(doubtful) == 1 else "are counted as groups"
        text = (
            f'In "{name}", {listing(doubtful)} {counted}. '
            f'If that means the group is not known, add --unknown "{doubtful[0]}".'
        )
        yield Note(text, "group_like_unknown", column=name, values=doubtful)
    summed = list(filter(is_like_total, map(_commonest, groups.values())))
    if summed:
        text = (
            f'In "{name}", {listing(summed)} is counted as a group. If its rows are totals, leave them out with '
            "--where, or everyone is counted twice."
        )
        yield Note(text, "group_like_total", column=name, values=summed)
    if len(groups) >= 10 and len(groups) > people / 2:
        text = f'Nearly everyone has their own "{name}", so it looks like an identifier, not a group.'
        yield Note(text, "group_like_identifier", column=name)


def _natural(key: str) -> list[tuple[int, str]]:
    """Alphabetical order, with 9 before 10."""
    return [(len(part), part) if at % 2 else (0, part) for at, part in enumerate(re.split(r"(\d+)", key))]
