"""The number of places, given as a count or as a share of the people."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from welfair._base.errors import InputError
from welfair._base.words import persons

_FORMS = "Give a number of places (500), a percentage (25%) or a share below 1 (0.25)."


@dataclass(frozen=True)
class Capacity:
    amount: Fraction
    is_share: bool
    text: str  # as it was given

    @classmethod
    def parse(cls, given: object) -> "Capacity":
        """Decimal digits are read exactly, so that 0.29 of 100 people is 29."""
        text = str(given).strip()
        match = re.fullmatch(r"(\d*\.?\d+(?:e-\d\d?)?) ?(%?)", text)
        if not match or not Fraction(match[1]):
            raise _refusal(f'"{given}" is not a positive number in plain digits. {_FORMS}')
        digits, percent = match.groups()
        amount = Fraction(digits)
        if percent and amount > 100:
            raise _refusal(f'"{given}" is more than everyone. Give at most 100%.')
        if percent or amount < 1:
            return cls(amount / 100 if percent else amount, True, text)
        if amount == 1 and "." in digits:
            raise _refusal(f'"{given}" is ambiguous. Write 1 for one place, or 100% for everyone.')
        like_thousands = isinstance(given, str) and re.fullmatch(r"\d{1,3}\.000", digits)
        if amount.denominator > 1 or like_thousands:
            raise _refusal(f'"{given}" is not a plain whole number. {_FORMS}')
        return cls(amount, False, text)

    def places(self, people: float, *, weighted: bool = False) -> float:
        """A share of the people rounds down; a share of their survey weights is kept as it is."""
        if not self.is_share:
            if self.amount > people:
                raise _refusal(
                    f"{int(self.amount):,} is more than the {persons(people)} to choose from. "
                    f"Give at most {math.floor(people)}, or 100%."
                )
            return float(self.amount)
        share = self.amount * Fraction(people)
        places = float(share if weighted else math.floor(share))
        if not places:
            raise _refusal(
                f"{float(self.amount * 100):g}% of {persons(people)} rounds down to no place. "
                "Give a larger share or a number of places."
            )
        return places

    def __str__(self) -> str:
        return self.text


def _refusal(fault: str) -> InputError:
    return InputError(f"Capacity {fault}", "capacity")
