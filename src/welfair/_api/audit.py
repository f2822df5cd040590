"""`welfair.audit` and its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from welfair._api.docs import documented
from welfair._api.result import Result
from welfair._api.sweep import Sweep
from welfair._base.files import FilePath, check_page, replacing
from welfair._present.elements import Section
from welfair._present.sections.audit import printed
from welfair._results.audit import AuditResult
from welfair._results.report import Provenance
from welfair._spec import kinds
from welfair._spec.commands import Reporting
from welfair._spec.options import command
from welfair._spec.parts import MIN_GROUP, TOLERANCE, WelfareName
from welfair._spec.verbs import AuditSpec
from welfair._verbs.audit import report, run
from welfair._verbs.sweep import ALPHAS

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True, repr=False, kw_only=True)
class Audit(Result, AuditResult):
    """What `audit` finds. Its attributes are the keys of its JSON, and `groups` and `parity` are tables of them.

    A pickle holds figures by group and nobody's row. It still prints, plots and writes its report.
    """

    _basis: run.Basis = field(compare=False)

    def sweep(self, alphas: Sequence[float] | None = None) -> Sweep:
        """The best selection across alpha, for these people and this number of places."""
        values = ALPHAS if alphas is None else kinds.parameters("alphas", alphas)
        return Sweep.of(report.sweeper(self, self._basis), values)

    def plot(self, metric: str = "selection_rate", table: int = 0) -> "alt.TopLevelMixin":
        """One of the report's charts: any rate by group, or `"fair_rate"` across alpha.

        `table` counts the group columns from 0, and their intersection comes last.
        """
        from welfair._present.charts import titled

        if metric == "fair_rate":
            return titled.fair_rate_chart(
                self, report.sweeper(self, self._basis).curves([0.0, math.inf]), table
            )
        return titled.rates_chart(self, metric, table)

    def to_html(self, path: FilePath | None = None, *, hide_below: int = 0) -> str:
        """One self-contained page, also written to `path` if given. `hide_below` withholds smaller groups."""
        from welfair._present.page.report import page

        options = Reporting(report="report.html", hide_below=hide_below)
        if path is not None:
            check_page(path, self.origin.path)
        figures = report.report(self, self._basis, self._provenance(options), options.hide_below)
        content = page(figures).encode(errors="replace")  # a file's name can hold bytes that are no text
        if path is not None:
            with replacing(path, self.origin.path) as draft:
                draft.write_bytes(content)
        return content.decode()

    def __getstate__(self) -> dict[str, Any]:
        """The path across alpha leaves the people behind, so first have it find what the report and a sweep show."""
        if report.across_alpha(self, self._basis):
            self.sweep().to_dict()
        return vars(self)

    def _outline(self) -> list[Section]:
        return printed(self)

    def _provenance(self, options: Reporting) -> Provenance:
        flags, digest = (*self.flags, *options.flags()), self.origin.sha256()
        if self.origin.path:
            changed = "unknown: the file has changed or moved since it was read"
            return Provenance(command("audit", self.origin.name, flags), digest or changed)
        if digest:
            return Provenance(command("audit", "-", flags), digest)
        in_memory = "none: the table was not read from a file. Save it as FILE to run the command"
        return Provenance(command("audit", "FILE", flags), in_memory)


@documented(AuditSpec)
def audit(
    data: Any,
    *,
    group: str | Sequence[str],
    decision: str | None = None,
    qualified: str | None = None,
    where: str | None = None,
    within: str | None = None,
    reference: str | Sequence[str] | Mapping[str, Any] | None = None,
    min_group: int = MIN_GROUP,
    unknown: str | Sequence[str] | None = None,
    count: str | None = None,
    selected: str | None = None,
    weight: str | None = None,
    benefit: str | float | None = None,
    baseline: str | float | None = None,
    score: str | None = None,
    gain: str | float | None = None,
    loss: str | float | None = None,
    calibrate: bool = False,
    alpha: float | str | None = None,
    welfare: WelfareName | None = None,
    tolerance: float = TOLERANCE,
    resamples: int = 0,
    ll144: bool = False,
    exclude_small: bool = False,
    require: str | Sequence[str] | None = None,
    seed: int = 0,
    missing: str | float | Sequence[str | float] | None = None,
    keep_totals: bool = False,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    earliest_year: int | None = None,
) -> Audit:
    """Compare groups on every parity metric and, given utilities, with the selection that does most good.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        If the data or an argument cannot be used.

    Examples
    --------
    >>> import welfair as wf
    >>> result = wf.audit(wf.loan_book(), group="ethnicity", decision="approved", qualified="repaid")
    >>> result.tables[0].parity["demographic_parity"].verdict
    'gap'
    """
    result, basis = run.audit(data, AuditSpec.of(locals()))
    return Audit(**vars(result), _basis=basis)
