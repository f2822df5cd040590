"""What a social welfare function must be able to do."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

from welfair._base.arrays import Floats, Ints
from welfair._welfare.people import People


class Welfare(ABC):
    """A way to rank allocations. Subclasses are frozen dataclasses whose one field, if any, is `parameter`."""

    name: ClassVar[str]  # as in --welfare NAME[:PARAMETER]
    parameter_name: ClassVar[str | None] = None
    uses_groups: ClassVar[bool] = False  # if so, `People.group` holds the groups and cut-offs depend on them
    measure: ClassVar[str] = "the utility that would be as good if everyone had it"  # what `value` means

    @abstractmethod
    def choose(self, people: People, places: float, *, fill: bool) -> Floats:
        """Each row's chance in the best selection of at most `places` people, or exactly so many if `fill`.

        Alike people get the same chance, and the order of the rows changes nothing.
        """

    @abstractmethod
    def value(self, people: People, chance: Floats) -> float:
        """The welfare of a selection, where a share `chance` of each row has its outcome."""

    @classmethod
    def scan(cls, people: People) -> Floats:
        """Rising values of the parameter that span the function's behaviour on these people."""
        raise NotImplementedError(f"{cls.name} has no parameter")

    def view(self, people: People, groups: Ints) -> People:
        """People in blocks as this function sees them. `groups` gives the group of each block."""
        return replace(people, group=groups[people.group]) if self.uses_groups else people

    def check(self, people: People) -> None:  # noqa: B027
        """Refuse people on whom the function does not behave as its algorithm assumes."""

    @property
    def needs_positive(self) -> bool:
        """Whether every utility must be above zero."""
        return False

    def __str__(self) -> str:
        return f"{self.name}:{vars(self)['parameter']:g}" if self.parameter_name else self.name
