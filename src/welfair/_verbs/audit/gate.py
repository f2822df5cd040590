"""Conditions for a pipeline, such as `demographic_parity.ratio >= 0.8`. What is undefined fails."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from welfair._base.errors import InputError, listing, suggestion
from welfair._parity.gaps import Verdict
from welfair._parity.metrics import PARITIES
from welfair._parity.table import ParityTable
from welfair._parity.tally import Name
from welfair._table.expressions.columns import as_number

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_FIGURES = [
    f"{parity}.{scope}{figure}"
    for scope in ("", "large_groups.")
    for parity in PARITIES
    for figure in ("difference", "ratio", "p_value", "verdict")
] + ["welfare.achieved"]


@dataclass(frozen=True)
class Check:
    condition: str
    by: Name  # the table; empty for the welfare
    value: float | str | None
    passed: bool
    reason: str | None = None


@dataclass(frozen=True)
class Condition:
    text: str
    path: Sequence[str]
    sign: str
    bound: float | str

    @classmethod
    def parse(cls, text: str, labelled: bool, utilities: bool) -> "Condition":
        match = re.fullmatch(
            rf"([\w.]+) *({'|'.join(_OPERATORS)}) *['\"]?([\w.+%-]+)['\"]?", text.strip().lower()
        )
        if not match:
            raise InputError(
                f'Cannot read --require "{text}". Write one like "demographic_parity.ratio >= 0.8".'
            )
        figure, sign, word = match.groups()
        if figure not in _FIGURES:
            raise InputError(
                f'--require "{text}": there is no "{figure}".{suggestion(figure, _FIGURES)} Name a parity '
                f"({', '.join(PARITIES)}) and its difference, ratio, p_value or verdict."
            )
        path = figure.split(".")
        if path[0] != "demographic_parity" and not (utilities if path[0] == "welfare" else labelled):
            needs = "--benefit and --baseline" if path[0] == "welfare" else "--qualified"
            raise InputError(f'--require "{text}" needs {needs}. Add that, or require something else.')
        if path[-1] == "verdict":
            if word not in get_args(Verdict) or sign[-1] != "=" or sign[0] in "<>":
                raise InputError(
                    f'--require "{text}": a verdict is == or != one of {listing(get_args(Verdict))}.'
                )
            return cls(text, path, sign, word)
        if (bound := as_number(re.sub("%$", "e-2", word))) is None or bound > 1:
            raise InputError(f'--require "{text}": compare with a number up to 1, such as 0.8 for 80%.')
        return cls(text, path, sign, bound)

    def checks(self, tables: Sequence[ParityTable], welfare: Any) -> list[Check]:
        holders: Mapping[Name, Any] = {(): welfare}
        if self.path[0] != "welfare":
            gaps = {table.by: table.parity[self.path[0]] for table in tables}
            holders = {
                by: gap.large_groups if "large_groups" in self.path else gap for by, gap in gaps.items()
            }
        return [self._check(by, holder) for by, holder in holders.items()]

    def _check(self, by: Name, holder: Any) -> Check:
        value = getattr(holder, self.path[-1])
        if value in (None, "undefined"):
            return Check(self.text, by, None, False, holder.reason)
        value = round(value, 14) if isinstance(value, float) and value > 1e-3 else value  # sums of weights
        return Check(self.text, by, value, bool(_OPERATORS[self.sign](value, self.bound)))
