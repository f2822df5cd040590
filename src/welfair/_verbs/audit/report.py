"""The figures that an audit's report, its charts and its sweep need beyond the audit's own."""

import math

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._results.audit import AuditResult
from welfair._results.report import AcrossAlpha, Provenance, Report
from welfair._verbs.audit.run import Basis
from welfair._verbs.audit.withhold import withhold
from welfair._verbs.sweep import Sweeper

# Few, since each one costs a selection and its welfare.
_STOPS = (*(tenths / 10 for tenths in range(16)), 1.75, 2, 2.5, 3, 4, 5, 10, math.inf)


def report(audit: AuditResult, basis: Basis, provenance: Provenance, hide_below: int) -> Report:
    published = withhold(audit, basis, hide_below)
    return Report(
        published.audit, provenance, published.withheld, across_alpha(published.audit, published.basis)
    )


def sweeper(audit: AuditResult, basis: Basis) -> Sweeper:
    if not (basis.path and audit.utilities and audit.rows):
        raise InputError(
            f"Alpha needs positive utilities. Give the audit {arg('benefit')} and {arg('baseline')}."
        )
    found = [table.parity_alpha or {} for table in audit.tables]
    return Sweeper(basis.path, basis.tables, audit.rows, audit.utilities, audit.rules, audit.notes, found)


def across_alpha(audit: AuditResult, basis: Basis) -> AcrossAlpha | None:
    """The slider stops at round alphas, at the audit's own, and where demographic parity holds."""
    if not (audit.welfare and basis.path):
        return None
    start = 1.0 if audit.welfare.alpha is None else audit.welfare.alpha
    found = [table.parity_alpha["demographic_parity"] for table in audit.tables if table.parity_alpha]
    parities = [round(each.closest, 2) for each in found if each.ranges and each.closest is not None]
    stops, sweep = sorted({*_STOPS, *parities, start}), sweeper(audit, basis)
    return AcrossAlpha(sweep.curves(stops), sweep.rates(stops), sweep.welfare(stops), start)
