"""The options that only the command line has. In Python, a result's methods do the same."""

from dataclasses import dataclass
from functools import partial

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._spec import kinds
from welfair._spec.capacity import Capacity
from welfair._spec.options import REQUIRED, Spec, Topic, option

_output = partial(option, topic=Topic.OUTPUT)


@dataclass(frozen=True, kw_only=True)
class Printing(Spec):
    json: bool = _output(kinds.SWITCH, "Print one JSON object.", False)


@dataclass(frozen=True, kw_only=True)
class FileCommand(Printing):
    file: str = option(
        kinds.PATH,
        "CSV or other delimited text, a workbook, Parquet, Feather, JSON, Stata, SPSS or SAS; any of them in a zip or "
        "gzip; or - for standard input.",
        REQUIRED,
    )


@dataclass(frozen=True, kw_only=True)
class Reporting(Spec):
    report: str | None = _output(kinds.PATH, "Also write a self-contained HTML report to this file.")
    hide_below: int = _output(
        kinds.WHOLE_NUMBER, "In the report, withhold the figures of groups with fewer people.", 0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hide_below and not self.report:
            raise InputError(
                f"{arg('hide_below')} withholds figures from the report. Add {arg('report', 'FILE.html')}."
            )


@dataclass(frozen=True, kw_only=True)
class AuditCommand(Reporting, FileCommand):
    pass


@dataclass(frozen=True, kw_only=True)
class SweepCommand(FileCommand):
    plot: str | None = _output(kinds.PATH, "Draw the fair selection rates to this .png, .svg or .pdf file.")


@dataclass(frozen=True, kw_only=True)
class DemoCommand(Spec):
    report: str | None = _output(kinds.PATH, "Also write the full report to this HTML file.")
    output: str | None = _output(
        kinds.PATH, "Also save the loan book as this CSV file, to try the other commands on."
    )


@dataclass(frozen=True, kw_only=True)
class ModelCommand(Printing):
    file: str | None = option(
        kinds.PATH,
        "A TOML file with a `[groups.NAME]` table for each group: share, baseline, benefit and, optionally, "
        "qualified.",
    )
    capacity: Capacity = option(
        kinds.CAPACITY, "The share of everyone to select, such as 60% or 0.6.", REQUIRED
    )
    scenario: int | None = option(
        kinds.WHOLE_NUMBER, "One of the paper's populations (1, 2 or 3), in place of a file."
    )
    baselines: tuple[float, float] | None = option(
        kinds.TWO_NUMBERS,
        "The scenario's nonprotected and protected baselines, in place of the calibrated 1.202 and 0.6.",
    )
    alpha: float = option(kinds.PARAMETER, "The weight on the worst off, from 0 (total utility) to inf.", 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.file is None) == (self.scenario is None):
            raise InputError(f"Give either a population file or {arg('scenario')} 1, 2 or 3.")
        if self.file and self.baselines:
            raise InputError(
                f"{arg('baselines')} is for {arg('scenario')}. Set each group's baseline in the file instead."
            )


@dataclass(frozen=True, kw_only=True)
class PaperCommand(Spec):
    output: str = _output(
        kinds.PATH,
        "The folder for the figures (SVG, PNG and CSV) and the findings (Markdown and CSV). It is created if "
        "need be.",
        REQUIRED,
    )
