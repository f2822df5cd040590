"""`welfair sweep`."""

from pathlib import Path

import welfair as wf
from welfair._base.files import check_target
from welfair._cli import flags
from welfair._cli.output import show, tell


def sweep(
    file: flags.File,
    /,
    *,
    group: list[str],
    capacity: str,
    qualified: str | None = None,
    alphas: str | None = None,
    plot: Path | None = None,
    json: flags.Json = False,
    utilities: flags.Utilities = None,
    comparing: flags.Comparing = None,
    reading: flags.Reading = None,
) -> None:
    """Show each group's fair rate across alpha, and the alphas at which each parity holds.

    For example:

        welfair sweep people.csv --group race --benefit gain --baseline income --capacity 25%

    Parameters
    ----------
    group
        The column or expression that gives the groups. Repeat for more, and for their intersection.
    capacity
        The number of places: 500, 25% or 0.25.
    qualified
        The rule for the true label.
    alphas
        The alphas to show, such as 0,0.5,inf. With --welfare NAME, values of that function's parameter.
    plot
        Draw the fair selection rates to this .png, .svg or .pdf file.
    """
    if plot:
        check_target(plot, Path(file).expanduser())
    others = flags.arguments(utilities, comparing, reading)
    result = wf.sweep(file, group=group, capacity=capacity, qualified=qualified, alphas=alphas, **others)
    if plot:
        from welfair._present.charts.style import save

        save(result.plot(), plot)
    show(result, json)
    if plot:
        tell(f"Wrote the chart to {plot}")
