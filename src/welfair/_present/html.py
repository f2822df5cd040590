"""Lay a document out as HTML. Templates escape everything."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from welfair._present.document import Document


@cache
def templates() -> Environment:
    return Environment(
        loader=PackageLoader("welfair._present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def fragment(document: Document) -> str:
    """For a notebook cell."""
    return templates().get_template("fragment.html").render(document=document)
