"""The program itself: its commands, its errors and its exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from welfair._base.errors import InputError
from welfair._base.mentions import as_flag
from welfair._base.version import VERSION
from welfair._base.words import listing
from welfair._cli.commands import COMMANDS
from welfair._cli.output import complain, show_progress

app = App(
    name="welfair",
    version=VERSION,
    help="Audit yes/no decisions for group fairness, and find the selection that maximises social welfare."
    "\n\nStart with: welfair demo",
    help_format="markdown",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for command in COMMANDS:
    app.command(command)


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0 done, 1 a condition failed, 2 bad input or usage."""
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except InputError as error:
        complain(error.spelled(as_flag))
    except UnusedCliTokensError as error:
        complain(
            f"Unexpected {listing(error.unused_tokens or [])}. Put quotes around a rule, and repeat a flag for "
            "each of its values, as in --group race --group sex."
        )
    except CycloptsError as error:
        complain(f"{error} See --help.")
    except KeyboardInterrupt:
        complain("stopped.")
        return 130
    return 2


def main() -> None:
    gc.set_threshold(500_000)  # importing makes many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stdout is None:
        complain("Standard output is closed. Send it to a file or a terminal.")
        sys.exit(2)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no draft is left behind
    show_progress()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141  # the reader, such as `head`, has seen enough
        if not isinstance(error, BrokenPipeError):
            complain(f"Cannot write the result: {error.strerror}. Send standard output somewhere else.")
            status = 2
    gc.freeze()  # nothing needs collecting on the way out
    sys.exit(status)
