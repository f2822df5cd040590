"""A verb's parameters are documented from its spec, so that the help for each is written once."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from welfair._base.mentions import as_keyword, spell
from welfair._spec.options import REQUIRED, Option, Spec

Verb = TypeVar("Verb", bound=Callable[..., object])
_DATA = """data : path, dict of arrays, or a pandas, Polars, PyArrow, DuckDB or Spark table
    A row for each person. It is never changed. A rule or expression, below, is a column's name, `column=value` or
    SQL such as "score >= 600"."""


def documented(spec: type[Spec]) -> Callable[[Verb], Verb]:
    """Fill in `{parameters}` in the function's docstring."""

    def fill_in(verb: Verb) -> Verb:
        entries = "\n".join([_DATA, *map(_entry, spec.options())])
        verb.__doc__ = inspect.cleandoc(verb.__doc__ or "").replace("{parameters}", entries)
        return verb

    return fill_in


def _entry(option: Option) -> str:
    head = f"{option.name} : {option.kind.title}"
    if option.default is not REQUIRED:
        head += ", optional" if option.default is None else f", default {option.default}"
    return f"{head}\n{textwrap.indent(textwrap.fill(spell(option.help, as_keyword), 100), '    ')}"
