"""Find the engine for the user's data."""

from typing import Any

from welfair._engines.interface import Engine
from welfair._engines.memory.engine import MemoryEngine
from welfair._engines.remote.engine import RemoteEngine
from welfair._spec.parts import TableSpec
from welfair._table.formats.open import open_source
from welfair._table.prepare import requests


def open_engine(data: Any, spec: TableSpec) -> Engine:
    if RemoteEngine.holds(data):
        return RemoteEngine(data)
    return MemoryEngine(open_source(data, requests(spec), spec))
