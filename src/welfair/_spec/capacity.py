"""The number of places, given as a count or as a share of the people."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from welfair._base.errors import InputError, persons

_FORMS = "Give a number of places (500), a percentage (25%) or a share below 1 (0.25)."


@dataclass(frozen=True)
class Capacity:
    amount: Fraction
    is_share: bool

    @classmethod
    def parse(cls, given: int | float | str) -> "Capacity":
        """Decimal digits are read exactly, so that 0.29 of 100 people is 29."""
        match = re.fullmatch(r"(\d*\.?\d+(?:e-\d\d?)?) ?(%?)", str(given).strip())
        if not match or not (amount := Fraction(match[1])):
            raise InputError(f'Capacity "{given}" is not a positive number in plain digits. {_FORMS}')
        if match[2]:
            if amount > 100:
                raise InputError(f'Capacity "{given}" is more than everyone. Give at most 100%.')
            return cls(amount / 100, True)
        if amount < 1:
            return cls(amount, True)
        if amount == 1 and "." in match[1]:
            raise InputError(f'Capacity "{given}" is ambiguous. Write 1 for one place, or 100% for everyone.')
        if amount.denominator > 1 or (isinstance(given, str) and re.fullmatch(r"\d{1,3}\.000", match[1])):
            raise InputError(f'Capacity "{given}" is not a plain whole number. {_FORMS}')
        return cls(amount, False)

    def places(self, people: float, *, weighted: bool = False) -> float:
        """A share of the people rounds down; a share of their survey weights is kept as it is."""
        if not self.is_share:
            if self.amount > people:
                raise InputError(
                    f"Capacity {int(self.amount):,} is more than the {persons(people)} to choose from. "
                    f"Give at most {math.floor(people)}, or 100%."
                )
            return float(self.amount)
        share = self.amount * Fraction(people)
        places = float(share if weighted else math.floor(share))
        if not places:
            raise InputError(
                f"Capacity {float(self.amount * 100):g}% of {persons(people)} rounds down to no place. "
                "Give a larger share or a number of places."
            )
        return places
