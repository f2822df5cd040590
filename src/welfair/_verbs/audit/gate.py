"""Conditions for a pipeline, such as `demographic_parity.ratio >= 0.8`. What is undefined fails."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._base.words import listing, suggestion
from welfair._parity.gaps import Parity, Verdict
from welfair._parity.metrics import PARITIES
from welfair._parity.table import ParityTable
from welfair._parity.tally import Name
from welfair._results.audit import Check
from welfair._spec.verbs import AuditSpec
from welfair._table.cells import as_number
from welfair._welfare.assessment.loss import WelfareSummary

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(rf"([\w.]+) *({'|'.join(_OPERATORS)}) *['\"]?([\w.+%-]+)['\"]?")
# Sums of weights carry rounding, so a figure is compared to so many decimals, unless it is as small as a p-value.
_DECIMALS, _ROUNDED_FROM = 14, 1e-3


@dataclass(frozen=True)
class Condition:
    text: str
    subject: str  # a parity, or "welfare"
    large_groups: bool
    figure: str
    sign: str
    bound: float | str

    @classmethod
    def parse(cls, text: str, spec: AuditSpec) -> "Condition":
        given = arg("require", text)
        match = _CONDITION.fullmatch(text.strip().lower())
        if not match:
            raise InputError(f'Cannot read {given}. Write one like "demographic_parity.ratio >= 0.8".')
        path, sign, word = match.groups()
        if path not in _paths():
            raise InputError(
                f'{given}: there is no "{path}".{suggestion(path, _paths())} Name a parity '
                f"({', '.join(PARITIES)}) and its difference, ratio, p_value or verdict."
            )
        subject, *scope, figure = path.split(".")
        remedy = "Add that, or require something else."
        if subject == "welfare" and not spec.has_utilities:
            raise InputError(f"{given} needs {arg('benefit')} and {arg('baseline')}. {remedy}")
        if subject != "welfare" and PARITIES[subject].needs_labels and spec.qualified is None:
            raise InputError(f"{given} needs {arg('qualified')}. {remedy}")
        if figure == "verdict":
            if word not in get_args(Verdict) or sign not in ("=", "==", "!="):
                raise InputError(f"{given}: a verdict is == or != one of {listing(get_args(Verdict))}.")
            return cls(text, subject, bool(scope), figure, sign, word)
        bound = as_number(re.sub("%$", "e-2", word))
        if bound is None or bound > 1:
            raise InputError(f"{given}: compare with a number up to 1, such as 0.8 for 80%.")
        return cls(text, subject, bool(scope), figure, sign, bound)

    def checks(self, tables: Sequence[ParityTable], welfare: WelfareSummary | None) -> list[Check]:
        if self.subject == "welfare":
            return [self._check((), welfare)]
        gaps = {table.by: table.parity[self.subject] for table in tables}
        return [self._check(by, gap.large_groups if self.large_groups else gap) for by, gap in gaps.items()]

    def _check(self, by: Name, holder: Parity | WelfareSummary | None) -> Check:
        assert holder
        value = getattr(holder, self.figure)
        if value in (None, "undefined"):
            return Check(self.text, by, None, False, holder.reason)
        if isinstance(value, float) and value > _ROUNDED_FROM:
            value = round(value, _DECIMALS)
        return Check(self.text, by, value, bool(_OPERATORS[self.sign](value, self.bound)))


def _paths() -> list[str]:
    of_parities = [
        f"{parity}.{scope}{figure}"
        for scope in ("", "large_groups.")
        for parity in PARITIES
        for figure in ("difference", "ratio", "p_value", "verdict")
    ]
    return [*of_parities, "welfare.achieved"]
