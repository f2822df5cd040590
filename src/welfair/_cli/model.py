"""`welfair model` and `welfair paper`."""

from pathlib import Path

from welfair._base.errors import InputError
from welfair._cli.output import show, tell


def model(
    population: Path | None = None,
    /,
    *,
    capacity: str,
    scenario: int | None = None,
    baselines: tuple[float, float] | None = None,
    alpha: str = "1",
    json: bool = False,
) -> None:
    """Find the fair selection rates of a population described by its groups, with no individual data.

    For example:

        welfair model --scenario 1 --capacity 60%

    Parameters
    ----------
    population
        A TOML file with a `[groups.NAME]` table for each group: share, baseline, benefit and, optionally,
        qualified.
    capacity
        The share of everyone to select, such as 60% or 0.6.
    scenario
        One of the paper's populations (1, 2 or 3), in place of a file.
    baselines
        The scenario's nonprotected and protected baselines, in place of the calibrated 1.202 and 0.6.
    alpha
        The weight on the worst off, from 0 (total utility) to inf.
    json
        Print one JSON object.
    """
    from welfair._paper import model as _model

    if population is not None and scenario is None:
        if baselines:
            raise InputError("--baselines is for --scenario. Set each group's baseline in the file instead.")
        people = _model.Population.read(population)
    elif scenario is not None and population is None:
        people = _model.scenario(scenario, baselines) if baselines else _model.scenario(scenario)
    else:
        raise InputError("Give either a population file or --scenario 1, 2 or 3.")
    show(people.solve(capacity, alpha), json)
    if scenario and not baselines:
        tell("The paper omits its baselines; these are calibrated. --baselines sets others.")


def paper(*, output: Path) -> None:
    """Rebuild the paper's nine figures, and test each of its findings.

    For example:

        welfair paper --output figures

    Parameters
    ----------
    output
        The folder for the figures (SVG, PNG and CSV) and the findings (Markdown and CSV). It is created
        if need be.
    """
    from welfair._paper.rebuild import rebuild

    show(rebuild(output), as_json=False)
    tell(f'Wrote the figures and findings to "{output}".')
