"""What an audit has to say, as data. `_present.sentences` has the words for each code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from welfair._parity.gaps import Verdict
from welfair._parity.tally import Name

Topic = Literal["headline", "parity", "strata", "welfare"]


@dataclass(frozen=True)
class Finding:
    """One comparison: its groups, figures and verdict all come from the same test."""

    topic: Topic
    code: str
    by: Name = ()  # the table; empty for what concerns everyone
    group: Name = ()  # the one that it is about, or the lower of two
    reference: Name = ()  # the one that it is compared with
    figures: Mapping[str, Any] = field(default_factory=dict)


class Evidence(NamedTuple):
    """What a test over all of a table's groups shows."""

    verdict: Verdict
    groups: int
    widest: float  # the largest true gap that the data allow
