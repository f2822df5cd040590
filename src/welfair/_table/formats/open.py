"""Open whatever can be brought into memory."""

import os
from collections.abc import Sequence
from typing import Any

from welfair._spec.parts import Reading
from welfair._table.expressions.formula import Request
from welfair._table.formats.files import open_file
from welfair._table.formats.frames import open_frame
from welfair._table.source import Source


def open_source(data: Any, requests: Sequence[Request], reading: Reading) -> Source:
    if isinstance(data, str | os.PathLike):
        return open_file(os.fspath(data), requests, reading)
    return open_frame(data, requests, reading)
