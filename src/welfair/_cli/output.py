"""Results go to standard output; everything else goes to standard error."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from welfair._base.progress import Advance, display
from welfair._base.words import printable

if TYPE_CHECKING:
    from welfair._api.result import Result


def show(result: "Result", as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    elif sys.stdout.isatty():
        Console().print(result.__rich__())
    else:
        print(result)


def complain(message: str) -> None:
    tell(f"welfair: {message}")


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show_progress() -> None:
    """From now on, draw a bar on standard error while long work runs, if that is a terminal."""
    if not sys.stderr.isatty():
        return
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def bar(title: str, total: float | None) -> Iterator[Advance]:
        if bars.tasks:  # part of a longer task, which has the bar
            yield lambda _: None
            return
        task = bars.add_task(title, total=total)
        try:
            with bars:
                yield lambda done: bars.advance(task, done)
        finally:
            bars.remove_task(task)

    display.set(bar)
