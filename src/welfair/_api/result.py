"""What every result can do: become JSON, and print in a terminal or a notebook."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

from welfair._present.elements import Section
from welfair._results.plain import SCHEMA, plain

if TYPE_CHECKING:
    from rich.console import RenderableType


class Result(ABC):
    """Declare a subclass with `repr=False`, and this base first, so that it prints as here.

    Rich, Jinja and Altair are slow to import, so each waits for the first method that needs it.
    """

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"schema": SCHEMA, **plain(self)}

    def __copy__(self) -> Self:
        """It is frozen, so it serves as its own copy, and keeps the people that a pickle would leave out."""
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @abstractmethod
    def _outline(self) -> list[Section]: ...

    def __rich__(self) -> "RenderableType":
        from welfair._present import terminal

        return terminal.render(self._outline())

    def __repr__(self) -> str:
        from welfair._present import terminal

        return terminal.text(self._outline())

    def _repr_html_(self) -> str:
        from welfair._present.page import html

        return html.fragment(self._outline())
