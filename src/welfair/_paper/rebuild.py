"""Rebuild the paper: its figures, and a verdict on each of its findings."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from welfair._api.result import Result
from welfair._base.errors import InputError
from welfair._base.files import FilePath, located, replacing
from welfair._paper import charts, verdicts
from welfair._paper.figures import figures
from welfair._paper.study import Study
from welfair._paper.trials import TriedClaim, try_claims
from welfair._present.charts import style
from welfair._present.elements import Section


@dataclass(frozen=True, repr=False)
class Paper(Result):
    findings: tuple[TriedClaim, ...]

    def _outline(self) -> list[Section]:
        return verdicts.outline(self.findings)


def rebuild(output: FilePath) -> Paper:
    """Write the figures and the findings to a folder."""
    folder = located(output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'Cannot make the folder "{output}": {error.strerror}. Choose another.') from error
    study = Study()
    for number, figure in figures(study).items():
        chart = charts.chart(number, figure, study.baselines)
        style.save(chart, *(folder / f"figure-{number}.{kind}" for kind in ("svg", "png")))
        _write(figure.data.write_csv(float_precision=6), folder / f"figure-{number}.csv")
    paper = Paper(try_claims())
    rows = [
        (f.number, f.section, f.claim, trial.benefits, *trial.baselines, trial.holds, trial.evidence)
        for f in paper.findings
        for trial in f.trials
    ]
    baselines = "nonprotected_baseline", "protected_baseline"
    columns = ["finding", "section", "claim", "benefits", *baselines, "holds", "evidence"]
    _write(pl.DataFrame(rows, columns, orient="row").write_csv(), folder / "findings.csv")
    _write(verdicts.markdown(paper.findings), folder / "findings.md")
    return paper


def _write(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
