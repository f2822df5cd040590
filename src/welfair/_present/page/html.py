"""Lay an outline out as HTML. Templates escape everything."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from welfair._base.words import printable
from welfair._present.elements import Section, as_text


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("welfair._present.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A control character in a name could turn the figures after it back to front.
    environment.filters["printable"] = printable
    environment.filters["kind"] = lambda element: type(element).__name__
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(values)


def fragment(sections: Sequence[Section]) -> str:
    """For a notebook cell."""
    return render("fragment.html", elements=as_text(sections))
