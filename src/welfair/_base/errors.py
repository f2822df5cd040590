"""The one error that users see."""

from collections.abc import Iterator
from contextlib import contextmanager

from welfair._base.mentions import Spelling, as_keyword, first_mentioned, spell


class InputError(ValueError):
    """The data or an argument cannot be used. The message says what is wrong and what to do.

    `argument` is the name of the argument to change, or None if the fault is in the data alone.
    """

    def __init__(self, message: str, argument: str | None = None) -> None:
        super().__init__(spell(message, as_keyword))
        self.argument = argument or first_mentioned(message)
        self._message = message

    def adding(self, remedy: str) -> "InputError":
        return InputError(f"{self._message} {remedy}", self.argument)

    def spelled(self, spelling: Spelling) -> str:
        """The message, with its arguments as some front end other than Python writes them."""
        return spell(self._message, spelling)


@contextmanager
def concerning(argument: str) -> Iterator[None]:
    """An error from within that names no argument is about this one."""
    try:
        yield
    except InputError as error:
        error.argument = error.argument or argument
        raise
