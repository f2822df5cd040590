"""What every result can do: become JSON, and print in a terminal or a notebook."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rich.console import RenderableType

    from welfair._present.elements import Document

SCHEMA = 1


def plain(value: Any) -> Any:
    """Strict JSON values: NaN becomes None and infinity "inf".

    A dataclass field is left out if it is private, or if it defaults to None and is None, which means
    that nobody asked for it. A field that is None and has no such default is undefined, and stays.
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {
            field.name: plain(item)
            for field in fields(value)
            if field.name[0] != "_" and not ((item := getattr(value, field.name)) is None is field.default)
        }
    return [plain(item) for item in value]


class Result(ABC):
    """The base of the frozen results. Declare subclasses with `repr=False`, so that they print as here."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"schema": SCHEMA, **plain(self)}

    @abstractmethod
    def _document(self) -> Document: ...

    def __rich__(self) -> RenderableType:
        from welfair._present import terminal

        return terminal.render(self._document())

    def __repr__(self) -> str:
        from welfair._present import terminal

        return terminal.text(self._document())

    def _repr_html_(self) -> str:
        from welfair._present import html

        return html.fragment(self._document())
