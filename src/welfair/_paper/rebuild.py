"""Rebuild the paper: its figures, and a verdict on each of its findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from welfair._base.errors import InputError
from welfair._base.files import FilePath, replacing
from welfair._paper import charts as paper_charts
from welfair._paper import verdicts as words
from welfair._paper.claims import CLAIMS
from welfair._paper.figures import figures
from welfair._paper.model.scenarios import CALIBRATED
from welfair._paper.study import SHAPES, Study
from welfair._present.charts import style
from welfair._present.elements import Document
from welfair._results.plain import Result


@dataclass(frozen=True)
class Trial:
    baselines: tuple[float, float]
    benefits: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Finding:
    number: int
    section: int
    claim: str
    trials: tuple[Trial, ...]

    def under(self, benefits: str) -> list[Trial]:
        """One trial for each calibrated pair of baselines."""
        return [trial for trial in self.trials if trial.benefits == benefits]


@dataclass(frozen=True, repr=False)
class Paper(Result):
    findings: tuple[Finding, ...]

    def _document(self) -> Document:
        return words.document(self)


def rebuild(output: FilePath) -> Paper:
    """Write the figures and the findings to a folder."""
    folder = Path(output).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'Cannot make the folder "{output}": {error.strerror}. Choose another.') from error
    study = Study()
    for number, figure in figures(study).items():
        chart = paper_charts.chart(number, figure, study.baselines)
        style.save(chart, *(folder / f"figure-{number}.{kind}" for kind in ("svg", "png")))
        _write(figure.data.write_csv(float_precision=6), folder / f"figure-{number}.csv")
    paper = Paper(findings())
    rows = [
        (f.number, f.section, f.claim, trial.benefits, *trial.baselines, trial.holds, trial.evidence)
        for f in paper.findings
        for trial in f.trials
    ]
    baselines = "nonprotected_baseline", "protected_baseline"
    columns = ["finding", "section", "claim", "benefits", *baselines, "holds", "evidence"]
    _write(pl.DataFrame(rows, columns, orient="row").write_csv(), folder / "findings.csv")
    _write(words.markdown(paper), folder / "findings.md")
    return paper


def findings() -> tuple[Finding, ...]:
    studies = [Study(baselines, shape) for shape in SHAPES for baselines in CALIBRATED]
    found = [
        Finding(number, section, text, tuple(Trial(s.baselines, s.shape, *test(s)) for s in studies))
        for number, (section, text, test) in enumerate(CLAIMS, 1)
    ]
    return (*found, _same_if_not_uniform(found))


def _same_if_not_uniform(found: Sequence[Finding]) -> Finding:
    """Section 4's remark, which the paper does not test."""
    trials = []
    for index, pair in enumerate(CALIBRATED):
        changes = []
        for shape in SHAPES:
            changed = [f for f in found if f.under(shape)[index].holds != f.under("uniform")[index].holds]
            if changed:
                changes.append(f"{shape} benefits change {', '.join(str(f.number) for f in changed)}")
        trials.append(Trial(pair, "uniform", not changes, "; ".join(changes) or "no verdict changes"))
    claim = "Non-uniform benefits give the same qualitative results: no verdict above changes."
    return Finding(len(found) + 1, 4, claim, tuple(trials))


def _write(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
