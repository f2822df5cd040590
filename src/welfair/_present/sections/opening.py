"""What stands under the title of every result."""

from welfair._present.elements import Element, Paragraph
from welfair._present.sentences.ledger import ledger
from welfair._table.ledger import Rows


def under_title(rows: Rows, terms: str) -> list[Element]:
    """Rows that were left out get a paragraph of their own, before the rules and assumptions."""
    if rows.left_out:
        return [Paragraph(ledger(rows)), Paragraph(terms, quiet=True)]
    return [Paragraph(f"{terms} {ledger(rows)}", quiet=True)]
