"""Say that long work is under way. Nothing is shown unless a display is switched on, as the command line does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]
display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def progress(task: str, total: float | None = None) -> Iterator[Advance]:
    if show := display.get():
        with show(task, total) as advance:
            yield advance
    else:
        yield lambda _: None
