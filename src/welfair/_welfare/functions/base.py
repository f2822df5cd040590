"""What a social welfare function must be able to do."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._welfare.people import People


class Welfare(ABC):
    """A way to rank allocations. Subclasses are frozen dataclasses whose one field, if any, is `parameter`."""

    name: ClassVar[str]  # as the user writes it, in NAME[:PARAMETER]
    parameter_name: ClassVar[str | None] = None
    uses_groups: ClassVar[bool] = (
        False  # if so, it takes people through `view`, and cut-offs depend on the group
    )
    measure: ClassVar[str] = "the utility that would be as good if everyone had it"  # what `value` means

    @abstractmethod
    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        """Each row's chance in the best selection of at most `places` people, or exactly so many if `fill`.

        Alike people get the same chance, and the order of the rows changes nothing.
        """

    @abstractmethod
    def value(self, people: People, chance: Floats) -> float:
        """The welfare of a selection, where a share `chance` of each row has its outcome."""

    def at(self, parameter: float) -> "Welfare":
        """The member of its family with this parameter. A function that takes none is its whole family."""
        return replace(self, parameter=parameter) if self.parameter_name else self  # type: ignore[type-var]

    def scan(self, people: People) -> Floats:
        """Rising values of the parameter that span the family's behaviour on these people."""
        return np.zeros(1)

    def view(self, people: People, group_of_block: Ints) -> People:
        """The people as this function sees them: with a block for each group, if it uses groups."""
        return replace(people, block=group_of_block[people.blocks]) if self.uses_groups else people

    def check(self, people: People) -> None:  # noqa: B027
        """Refuse people on whom the function does not behave as its algorithm assumes."""

    @property
    def needs_positive(self) -> bool:
        """Whether every utility must be above zero."""
        return False

    def __str__(self) -> str:
        return f"{self.name}:{vars(self)['parameter']:g}" if self.parameter_name else self.name
