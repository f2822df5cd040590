"""Lay a document out as HTML. Templates escape everything."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from welfair._present.elements import Document
from welfair._present.terminal import printable


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("welfair._present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A control character in a name could turn the figures after it back to front.
    environment.filters["printable"] = printable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(values)


def fragment(document: Document) -> str:
    """For a notebook cell."""
    return render("fragment.html", document=document)
