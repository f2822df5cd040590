"""A synthetic loan book, for trying welfair without a file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from welfair._api.audit import Audit, audit
from welfair._present.elements import Section
from welfair._present.sections.audit import brief
from welfair._results.report import Provenance
from welfair._spec.commands import Reporting
from welfair._spec.options import command
from welfair._table.source import Origin

ARGUMENTS: dict[str, Any] = {
    "group": "ethnicity",
    "decision": "approved",
    "qualified": "repaid",
    "score": "p_repay",
    "gain": "0.5 * amount",
    "loss": "0.3 * amount",
    "baseline": "income",
}


def loan_book(people: int = 6_000, seed: int = 0) -> pl.DataFrame:
    """Synthetic loan applications. A lender approves by a credit score that also rewards income.

    Unlike a real book, it knows whether rejected applicants would have repaid.

    >>> import welfair as wf
    >>> wf.loan_book().columns
    ['id', 'sex', 'ethnicity', 'income', 'amount', 'credit_score', 'p_repay', 'approved', 'repaid']
    """
    generator = np.random.default_rng(seed)
    minority = generator.random(people) < 0.3
    female = generator.random(people) < 0.48
    standing = generator.normal(-0.42 * minority - 0.06 * female, 0.45)
    income = np.round(52_000 * np.exp(standing).clip(0.3), -2)
    amount = np.round((3_000 + 0.1 * income) * generator.lognormal(0, 0.25, people), -2)
    reliability = generator.normal(0.9 + 0.7 * standing - 0.15 * minority, 1.2)
    p_repay = np.round(1 / (1 + np.exp(-reliability)), 3)
    credit_score = np.round(640 + 45 * reliability + 30 * standing + generator.normal(0, 25, people)).clip(
        300, 850
    )
    return pl.DataFrame(
        {
            "id": [f"{number:05d}" for number in range(1, people + 1)],
            "sex": np.where(female, "Female", "Male"),
            "ethnicity": np.where(minority, "Minority", "Majority"),
            "income": income.astype(int),
            "amount": amount.astype(int),
            "credit_score": credit_score.astype(int),
            "p_repay": p_repay,
            "approved": credit_score >= 670,
            "repaid": generator.random(people) < p_repay,
        }
    )


@dataclass(frozen=True, repr=False)
class Demo(Audit):
    """An audit that prints its findings alone, and how to do the same with a file."""

    def _outline(self) -> list[Section]:
        return brief(self, command("audit", "loans.csv", self.flags))

    def _provenance(self, options: Reporting) -> Provenance:
        return Provenance("welfair demo --report report.html", "none: the data is built in")


def demo() -> Demo:
    return Demo(**vars(replace(audit(loan_book(), **ARGUMENTS), origin=Origin("a synthetic loan book"))))
