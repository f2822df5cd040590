"""Everything that an audit's report shows, so that laying it out computes nothing."""

from dataclasses import dataclass

from welfair._results.audit import AuditResult
from welfair._results.sweep import ByAlpha, SweepRates


@dataclass(frozen=True)
class Withheld:
    below: int  # people
    small: int  # rows that are withheld for their size
    covering: int  # larger rows that are withheld since they would give those away
    totals: bool  # whether they are withheld too. If so, `people` counts only the groups shown


@dataclass(frozen=True)
class AcrossAlpha:
    curves: SweepRates  # at enough alphas to draw
    stops: SweepRates  # at the slider's
    welfare: ByAlpha  # at each stop
    start: float  # the audit's own alpha


@dataclass(frozen=True)
class Provenance:
    command: str
    sha256: str  # of the input, or why there is none


@dataclass(frozen=True)
class Report:
    audit: AuditResult  # as it may be published
    provenance: Provenance
    withheld: Withheld | None
    across_alpha: AcrossAlpha | None
