"""Leave out the rows that are not people: empty rows, repeats of the header, footnotes and totals."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import polars as pl

from welfair._spec.parts import Reading
from welfair._table.cells import stripped
from welfair._table.expressions.formula import Request, parse, positions
from welfair._table.formats import totals
from welfair._table.ledger import LeftOut, Reason
from welfair._table.source import ROW, Origin, Source, collect_polars, numbered, slot

_REMARK, _WORD = r": |\brows\b|^\W+$", r"\p{L}{3}"
_CREDIT = r"(?i)^(sources?|notes?): "  # whose commas can spread it over several cells


def needed(header: Sequence[str], requests: Sequence[Request]) -> list[str]:
    """The requested columns, and enough others to have the first and one more."""
    wanted = {0, *positions(header, requests)}
    return [slot(at) for at in sorted(wanted if len(wanted) > 1 else range(min(len(header), 2)))]


def people_only(header: Sequence[str], origin: Origin, rows: pl.DataFrame, cells: pl.LazyFrame) -> Source:
    """`rows` has the `needed` columns and `cells` has them all. Both have ROW.

    A row that is not a person's has a gap in any two columns, or starts with the header's first name. Only such
    rows are read in full.
    """
    first, last = stripped(slot(0)), stripped(rows.columns[-1])
    suspects = rows.filter((first == "") | (last == "") | (first == header[0]))[ROW]
    source = Source(header, numbered(rows), origin, lambda: collect_polars(cells.drop(ROW), origin.name))
    if suspects.is_empty():
        return source
    texts = [stripped(slot(at)) for at in range(len(header))]
    marks = cells.filter(pl.col(ROW).is_in(suspects.implode())).select(ROW, cells=pl.concat_list(texts))
    marks = marks.select(
        ROW,
        filled=len(header) - pl.col("cells").list.count_matches(""),
        repeat=pl.col("cells") == pl.lit(list(header)),
        text=pl.col("cells").list.join(""),
    )
    found = collect_polars(marks, origin.name)
    kinds: dict[Reason, pl.Series] = {
        "empty": found.filter(filled=0)[ROW],
        "repeated_header": found.filter("repeat")[ROW],
        "footnote": _footnotes(found.filter(~pl.col("repeat")), len(rows)),
    }
    for reason, numbers in kinds.items():
        source = _without(source, cells, reason, numbers)
    return source


def without_totals(
    source: Source,
    cells: pl.LazyFrame,
    requests: Sequence[Request],
    reading: Reading,
    *,
    may_be_labelled: bool = True,
) -> Source:
    if reading.keep_totals:
        return source
    by_role = {request.role: request for request in requests}
    formulas = [parse(by_role[role], source.header) for role in ("count", "selected") if role in by_role]
    counts = [source.header.index(each.column) for each in formulas if each.is_column]
    sums, doubts = totals.find(
        _kept(source, cells), source, counts, reading.decimal, may_be_labelled=may_be_labelled
    )
    return replace(_without(source, cells, "total", sums), doubts=doubts)


def _footnotes(marks: pl.DataFrame, rows: int) -> pl.Series:
    """Lone cells below the last fuller row, that read like a remark or are words after an empty row."""
    text = pl.col("text").str
    thin = marks.filter((pl.col("filled") <= 1) | text.contains(_CREDIT))
    closing = thin.filter(pl.col(ROW) + pl.int_range(pl.len()).reverse() == rows, len(thin) < rows)
    after_gap = (pl.col("filled") == 0).cum_sum() > 0
    return closing.filter(text.contains(_REMARK) | (after_gap & text.contains(_WORD)))[ROW]


def _without(source: Source, cells: pl.LazyFrame, reason: Reason, numbers: pl.Series) -> Source:
    if numbers.is_empty():
        return source
    rest = source.frame.to_native().filter(~pl.col(ROW).is_in(numbers.implode()))
    left_out = (*source.left_out, LeftOut(reason, len(numbers), numbers[0]))
    fewer = replace(source, frame=nw.from_native(rest), left_out=left_out)
    return replace(fewer, whole=lambda: collect_polars(_kept(fewer, cells).drop(ROW), source.origin.name))


def _kept(source: Source, cells: pl.LazyFrame) -> pl.LazyFrame:
    if not source.left_out:
        return cells
    return cells.join(source.frame.to_native().select(ROW), ROW, "semi", maintain_order="left")
