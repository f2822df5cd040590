"""Results go to standard output; everything else goes to standard error."""

import json
import sys

from rich.console import Console

from welfair._present.terminal import printable
from welfair._result import Result


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    elif sys.stdout.isatty():
        Console().print(result)
    else:
        print(result)


def complain(message: str) -> None:
    tell(f"welfair: {message}")


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)
