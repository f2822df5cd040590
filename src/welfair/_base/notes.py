"""Something about the data that a reader should know before trusting the figures."""

from typing import Any, Self


class Note(str):
    """A sentence, as results show it, that keeps its code and figures so that no program need parse it.

    >>> note = Note("There is no label for 3 people.", "unlabelled", people=3)
    >>> note.code, note.figures
    ('unlabelled', {'people': 3})
    """

    code: str
    figures: dict[str, Any]

    def __new__(cls, text: str, code: str, /, **figures: Any) -> Self:
        note = super().__new__(cls, text)
        note.code, note.figures = code, figures
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.code
