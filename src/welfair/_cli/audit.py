"""`welfair audit` and `welfair demo`."""

from pathlib import Path

import welfair as wf
from welfair._base.errors import InputError
from welfair._base.files import check_page, replacing
from welfair._cli import flags
from welfair._cli.output import complain, show, tell


def audit(
    file: flags.File,
    /,
    *,
    group: list[str],
    decision: str | None = None,
    qualified: str | None = None,
    selected: str | None = None,
    within: str | None = None,
    ll144: bool = False,
    exclude_small: bool = False,
    require: flags.Many = None,
    report: Path | None = None,
    hide_below: int = 0,
    json: flags.Json = False,
    alpha: flags.Alpha = None,
    utilities: flags.Utilities = None,
    comparing: flags.Comparing = None,
    reading: flags.Reading = None,
) -> int:
    """Compare groups on every parity metric and, given utilities, with the allocation that does most good.

    A rule or expression is a column, column=value, or SQL such as "score >= 600". For example:

        welfair audit loans.csv --group sex --decision status=approved --qualified repaid

    Parameters
    ----------
    group
        The column or expression that gives the groups. Repeat for more, and for their intersection.
    decision
        The rule for who got the outcome that people want: approved, hired, released.
    qualified
        The rule for the true label: repaid, succeeded, did not reoffend.
    selected
        In place of --decision, for a table of totals: how many of --count were selected.
    within
        Also compare inside each value of this column, such as the department.
    ll144
        Add New York City's Local Law 144 tables; with --score, the scoring tables.
    exclude_small
        Leave categories under 2% out of the Local Law 144 ratios.
    require
        Exit with status 1 unless this holds in every table: "demographic_parity.ratio >= 0.8".
    report
        Also write a self-contained HTML report to this file.
    hide_below
        In the report, withhold the figures of groups with fewer people.
    """
    if report:
        check_page(report, Path(file).expanduser())
    elif hide_below:
        raise InputError("--hide-below withholds figures from the report. Add --report FILE.html.")
    result = wf.audit(
        file,
        group=group,
        decision=decision,
        qualified=qualified,
        selected=selected,
        within=within,
        ll144=ll144,
        exclude_small=exclude_small,
        require=require,
        alpha=alpha,
        **flags.arguments(utilities, comparing, reading),
    )
    if report:
        result.to_html(report, hide_below=hide_below)
    show(result, json)
    if report:
        tell(f"Wrote the report to {report}")
    if not result.passed:
        complain("a --require condition failed.")
    return int(not result.passed)


def demo(*, report: Path | None = None, output: Path | None = None) -> None:
    """Audit a built-in, synthetic loan book. It needs no file and no network.

    For example:

        welfair demo --report report.html

    Parameters
    ----------
    report
        Also write the full report to this HTML file.
    output
        Also save the loan book as this CSV file, to try the other commands on.
    """
    from welfair._api.demo import demo as run

    if report:
        check_page(report)
    if output:
        book = wf.loan_book().write_csv().encode()
        if (target := output.expanduser()).is_file() and target.read_bytes() != book:
            raise InputError(
                f'"{output}" holds other data, which the demo will not replace. Choose another name.'
            )
        with replacing(output) as draft:
            draft.write_bytes(book)
        tell(f"Wrote the loan book to {output}")
    result = run()
    if report:
        result.to_html(report)
    show(result, as_json=False)
    if report:
        print(f"\nWrote the full report to {report}")
