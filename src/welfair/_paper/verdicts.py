"""The verdicts on the paper's findings, for a terminal and as Markdown."""

from collections.abc import Sequence

from welfair._paper.model.scenarios import CALIBRATED
from welfair._paper.study import SHAPES
from welfair._paper.trials import Trial, TriedClaim
from welfair._present import formats
from welfair._present.elements import Bullets, Paragraph, Section, Table

_PAIRS = [f"({first:g}, {second:g})" for first, second in CALIBRATED]
_OTHERS = {name: beta for name, beta in SHAPES.items() if beta}
_METHOD = (
    "The paper omits its baselines, so each finding is tried on three calibrated (nonprotected, protected) "
    f"pairs: {formats.series(_PAIRS)}. Each pair is fitted to the paper's demographic parity at alpha 0.833, "
    "so that number is an input and not a finding. Non-uniform benefits keep each group's range and are "
    + " or ".join(f"{name}, as beta{beta}," for name, beta in _OTHERS.items())
    + " in every group."
)


def outline(findings: Sequence[TriedClaim]) -> list[Section]:
    failures = [
        f"{f.number}. {f.claim} On baselines {pair}: {trial.evidence}."
        for f in findings
        for pair, trial in _failures(f)[:1]
    ]
    rows = [[str(f.number), f.claim, str(f.section), _tally(f.under("uniform"))] for f in findings]
    table = Table.of_words(["", "Finding, as tested", "Section", "Holds on"], rows, labels=2)
    return [
        Section(_summary(findings), [table]),
        Section("Where they fail", [Bullets(failures)] if failures else []),
        Section("", [Paragraph(_METHOD, quiet=True)]),
    ]


def markdown(findings: Sequence[TriedClaim]) -> str:
    header = [
        "",
        "Section",
        "Finding, as tested",
        *_PAIRS,
        *(f"{name.capitalize()}: holds on" for name in _OTHERS),
    ]
    rows = [
        [
            str(f.number),
            str(f.section),
            f.claim,
            *(f"{'holds' if t.holds else '**fails**'}: {t.evidence}" for t in f.under("uniform")),
            *(_tally(f.under(name)) for name in _OTHERS),
        ]
        for f in findings
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
    return (
        f"# The paper's findings\n\n{_summary(findings)}.\n\n{_METHOD} A setting is a scenario at a capacity, "
        "and lists run over capacities of 25%, 60% and 80% unless they say otherwise. "
        f"`findings.csv` has the evidence for every trial.\n\n{table}\n"
    )


def _summary(findings: Sequence[TriedClaim]) -> str:
    holding = sum(not _failures(finding) for finding in findings)
    return f"{holding} of {len(findings)} findings hold on every pair of baselines"


def _failures(finding: TriedClaim) -> list[tuple[str, Trial]]:
    return [(pair, trial) for pair, trial in zip(_PAIRS, finding.under("uniform")) if not trial.holds]


def _tally(trials: Sequence[Trial]) -> str:
    return f"{sum(trial.holds for trial in trials)} of {len(trials)}" if trials else formats.UNDEFINED
