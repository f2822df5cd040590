"""What each command does with its arguments. A docstring here is the command's help.

Each imports its verb when it runs, so that `welfair --help` does not wait for NumPy and Polars.
"""

from typing import Any

from welfair._base.errors import InputError, concerning
from welfair._base.files import check_page, check_target, located, replacing
from welfair._cli.flags import Arguments, command
from welfair._cli.output import complain, show, tell
from welfair._spec.commands import (
    AuditCommand,
    DemoCommand,
    FileCommand,
    ModelCommand,
    PaperCommand,
    SweepCommand,
)
from welfair._spec.options import Spec
from welfair._spec.verbs import AuditSpec, SelectSpec, SweepSpec


def demo(arguments: Arguments) -> None:
    """Audit a built-in, synthetic loan book. It needs no file and no network.

    For example:

        welfair demo --report report.html
    """
    from welfair._api.demo import demo, loan_book

    options = DemoCommand.of(arguments)
    if options.report:
        check_page(options.report)
    if options.output:
        book, target = loan_book().write_csv().encode(), located(options.output)
        if target.is_file() and target.read_bytes() != book:
            message = (
                f'"{options.output}" holds other data, which the demo will not replace. Choose another name.'
            )
            raise InputError(message, "output")
        with replacing(target) as draft:
            draft.write_bytes(book)
        tell(f"Wrote the loan book to {options.output}")
    result = demo()
    if options.report:
        result.to_html(options.report)
    show(result, as_json=False)
    if options.report:
        print(f"\nWrote the full report to {options.report}")


def audit(arguments: Arguments) -> int:
    """Compare groups on every parity metric and, given utilities, with the selection that does most good.

    A rule or expression is a column, column=value, or SQL such as "score >= 600". The exit status is 1 if a
    --require condition fails. For example:

        welfair audit loans.csv --group sex --decision status=approved --qualified repaid
    """
    from welfair._api.audit import audit

    options = AuditCommand.of(arguments)
    if options.report:
        with concerning("report"):
            check_page(options.report, located(options.file))
    result = audit(options.file, **_keywords(AuditSpec, arguments))
    if options.report:
        result.to_html(options.report, hide_below=options.hide_below)
    show(result, options.json)
    if options.report:
        tell(f"Wrote the report to {options.report}")
    failed = dict.fromkeys(check.condition for check in result.checks or () if not check.passed)
    for condition in failed:
        complain(f'--require "{condition}" failed.')
    return 1 if failed else 0


def select(arguments: Arguments) -> None:
    """Choose the people whose selection maximises social welfare.

    An expression is a column or SQL such as "0.9 * p - 0.4 * (1 - p)". For example:

        welfair select people.csv --benefit gain --baseline income --capacity 25% --output chosen.csv
    """
    from welfair._api.select import select

    options = FileCommand.of(arguments)
    show(select(options.file, **_keywords(SelectSpec, arguments)), options.json)
    if arguments.get("output"):
        tell(f"Wrote the selection to {arguments['output']}")


def sweep(arguments: Arguments) -> None:
    """Show each group's fair rate across alpha, and the alphas at which each parity holds.

    For example:

        welfair sweep people.csv --group race --benefit gain --baseline income --capacity 25%
    """
    from welfair._api.sweep import sweep

    options = SweepCommand.of(arguments)
    if options.plot:
        with concerning("plot"):
            check_target(options.plot, located(options.file))
    result = sweep(options.file, **_keywords(SweepSpec, arguments))
    if options.plot:
        from welfair._present.charts.style import save

        save(result.plot(), options.plot)
    show(result, options.json)
    if options.plot:
        tell(f"Wrote the chart to {options.plot}")


def model(arguments: Arguments) -> None:
    """Find the fair selection rates of a population described by its groups, with no individual data.

    For example:

        welfair model --scenario 1 --capacity 60%
    """
    from welfair._paper.model.population import Population
    from welfair._paper.model.scenarios import CALIBRATED, scenario

    options = ModelCommand.of(arguments)
    if options.scenario is None:
        population = Population.read(str(options.file))
    else:
        population = scenario(options.scenario, options.baselines or CALIBRATED[0])
    show(population.solve(str(options.capacity), options.alpha), options.json)
    if options.scenario and not options.baselines:
        tell("The paper omits its baselines; these are calibrated. --baselines sets others.")


def paper(arguments: Arguments) -> None:
    """Rebuild the paper's nine figures, and test each of its findings.

    For example:

        welfair paper --output figures
    """
    from welfair._paper.rebuild import rebuild

    options = PaperCommand.of(arguments)
    show(rebuild(options.output), as_json=False)
    tell(f'Wrote the figures and findings to "{options.output}".')


def _keywords(spec: type[Spec], arguments: Arguments) -> dict[str, Any]:
    """For the public function. What was not given is None, which the spec takes for its default."""
    return {option.name: arguments.get(option.name) for option in spec.options()}


COMMANDS = (
    command(demo, DemoCommand),
    command(audit, AuditSpec, AuditCommand),
    command(select, SelectSpec, FileCommand),
    command(sweep, SweepSpec, SweepCommand),
    command(model, ModelCommand),
    command(paper, PaperCommand),
)
