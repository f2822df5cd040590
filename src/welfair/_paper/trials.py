"""Each of the paper's claims, tried on every pair of baselines and shape of benefits."""

from collections.abc import Sequence
from dataclasses import dataclass

from welfair._paper.claims import CLAIMS
from welfair._paper.model.scenarios import CALIBRATED
from welfair._paper.study import SHAPES, Study


@dataclass(frozen=True)
class Trial:
    baselines: tuple[float, float]
    benefits: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class TriedClaim:
    number: int
    section: int
    claim: str
    trials: tuple[Trial, ...]

    def under(self, benefits: str) -> list[Trial]:
        """One trial for each calibrated pair of baselines."""
        return [trial for trial in self.trials if trial.benefits == benefits]


def try_claims() -> tuple[TriedClaim, ...]:
    studies = [Study(baselines, shape) for shape in SHAPES for baselines in CALIBRATED]
    found = [
        TriedClaim(number, section, text, tuple(Trial(s.baselines, s.shape, *test(s)) for s in studies))
        for number, (section, text, test) in enumerate(CLAIMS, 1)
    ]
    return (*found, _same_if_not_uniform(found))


def _same_if_not_uniform(found: Sequence[TriedClaim]) -> TriedClaim:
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
    return TriedClaim(len(found) + 1, 4, claim, tuple(trials))
