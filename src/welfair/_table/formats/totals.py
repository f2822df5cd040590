"""Find totals rows. A word such as Total can be a person's answer, so a row goes only if its numbers add up."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from welfair._base import threads
from welfair._base.arrays import Bools, Floats
from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._table.cells import stripped
from welfair._table.expressions.formula import quoted
from welfair._table.source import ROW, Doubt, Source, collect_polars, slot

_WORDS = r"(?:sub-?|grand )?totals?|sum|summe|(?:ins)?gesamt|totale"
_HINTS = "all|alle|both|combined|everyone|overall"
_BARE = rf"(?i)^\W*(?:{_WORDS})\W*$"
_WORDED = rf"{_BARE}|^\W*(?:sub-?|grand )?totals?\W|\s(?:sub-?)?total\W*$"
_BARE_OR_HINT = rf"{_BARE}|^\W*(?:{_HINTS})\W*$"
_ANY_LABEL = rf"{_WORDED}|^\W*(?:{_HINTS}|all .*)\W*$"
_AVERAGE = r"(?i)^\W*(?:overall|average|mean)\W*$"  # a common answer, so it counts only in the first column
_EXACT, _ROUGH = 1e-9, 0.1  # shares of a sum
_MOST_MARGINS = 7  # times that a table of three keys counts everyone again
_CHUNK = 1 << 22  # bytes
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def is_like_total(label: str) -> bool:
    return bool(re.fullmatch(rf"(?i){_WORDS}|all|everyone|overall", label))


def is_bare_total(label: object) -> bool:
    return bool(re.fullmatch(_BARE, str(label)))


def doubted(what: str, without: str, where: str | None) -> InputError:
    """`without` is the rule that leaves it out, which joins the user's own `where`."""
    rule = f"({where}) AND {without}" if where else without
    return InputError(
        f"{what}. To leave it out, give {arg('where', rule)}. If it stands for people, add {arg('keep_totals', True)}."
    )


def rule_without(title: str, labels: Sequence[str], *, has_blanks: bool) -> str:
    """It keeps the people whose cell is blank."""
    column = f"coalesce({quoted(title)}, '')" if has_blanks else quoted(title)
    literals = ["'" + label.replace("'", "''") + "'" for label in labels]
    return f"{column} != {literals[0]}" if len(labels) == 1 else f"{column} NOT IN ({', '.join(literals)})"


def may_be_labelled(content: bytes) -> bool:
    """Whether a text has one of the words anywhere. One search of it all is far quicker than one of each cell."""
    words = rf"(?i-u)total|gesamt|\b(?:sum|summe|{_HINTS}|average|mean)\b"

    def search(rows: slice) -> bool:
        chunk = content[rows.start : rows.stop + len(" combined ")]
        return bool(pl.Series([chunk.decode("latin-1")]).str.contains(words).item())

    return any(threads.each(search, threads.slices(len(content), _CHUNK)))


def find(
    cells: pl.LazyFrame, source: Source, counts: Sequence[int], decimal: str | None, *, may_be_labelled: bool
) -> tuple[pl.Series, tuple[Doubt, ...]]:
    """The numbers of the rows that are totals, and the rows that may be. `cells` has ROW and every column.

    `counts` are the columns of people and of the selected. If there are any, each must add up. Otherwise any one
    column may, and a word such as All is only an answer.
    """
    name, label = source.origin.name, _ANY_LABEL if counts else _WORDED
    labels = _labels(cells if may_be_labelled else cells.clear(), label, name)
    ends_unlabelled = _ends_unlabelled(source)
    if labels.is_empty() and not ends_unlabelled:
        return labels[ROW], ()

    table = collect_polars(cells, name)

    def having(pattern: str) -> Bools:
        return table[ROW].is_in(labels.filter(pl.col("cell").str.contains(pattern))[ROW].implode()).to_numpy()

    labelled, worded, bare = having(label), having(_WORDED), having(_BARE)
    plain, averages = having(_BARE_OR_HINT) & labelled, np.zeros(len(table), bool)
    if table[slot(0)].dtype in _TEXT:
        averages = table.select(stripped(slot(0)).str.contains(_AVERAGE)).to_series().to_numpy()
    last, others = np.arange(len(table)) == len(table) - 1, ~averages | labelled
    columns = [table[slot(at)] for at in counts or range(len(source.header))]
    amounts = [each[others] for each in _amounts(columns, labelled | last, decimal)]

    def adds_up(rows: Bools, within: float = _EXACT) -> bool:
        is_exact_count = bool(counts) and within == _EXACT
        tested = amounts[:1] if counts and not is_exact_count else amounts
        fits = (_is_sum(each, rows[others], within, stands_out=not is_exact_count) for each in tested)
        is_possible = amounts and rows.any() and (others & ~rows).sum() >= 2
        return bool(is_possible and (all(fits) if counts else any(fits)))

    candidates = [labelled, worded, plain, bare, labelled & last, last & ends_unlabelled]
    sums = next(filter(adds_up, candidates), last & False)
    few = (each for each in (worded, plain) if 3 * each.sum() <= len(table))
    doubtful = [next((each for each in few if adds_up(each, _ROUGH)), last & False)]
    doubtful += [each & last for each in (bare, averages) if each.sum() == 1 and len(table) > 2]
    doubtful.append(averages & (sums.any() and averages.sum() == 1))
    return table[ROW].filter(sums), tuple(_doubts(table, np.any(doubtful, axis=0) & ~sums, source.header))


def _labels(cells: pl.LazyFrame, label: str, name: str) -> pl.DataFrame:
    """Each `cell` that could label a total or an average, with its ROW."""
    schema = cells.collect_schema()
    texts = [pl.col(column).cast(pl.String) for column, kind in schema.items() if kind in _TEXT]
    if not texts:
        return pl.DataFrame(schema={ROW: schema[ROW], "cell": pl.String})
    each = cells.select(ROW, cell=pl.concat_list(texts)).explode("cell")
    return collect_polars(each.filter(pl.col("cell").str.contains(f"{label}|{_AVERAGE}")), name)


def _ends_unlabelled(source: Source) -> bool:
    """A closing row of sums often leaves empty the first column, which all the others fill."""
    rows: pl.LazyFrame = source.frame.to_native()
    if slot(0) not in rows.collect_schema() or not isinstance(rows.collect_schema()[slot(0)], _TEXT):
        return False
    blank = rows.select(stripped(slot(0)) == "")
    name = source.origin.name
    return bool(
        collect_polars(blank.tail(1), name).to_series().any()
        and collect_polars(blank.sum(), name).item() == 1
    )


def _amounts(columns: Sequence[pl.Series], marked: Bools, decimal: str | None) -> Iterator[Floats]:
    """Each column that has a number in a marked row, whatever its currency sign and separators."""
    grouping = r"[\s'\p{Sc}.]" if decimal == "," else r"[\s'\p{Sc},]"
    for column in columns:
        if column.dtype.is_numeric():
            numbers = column.cast(pl.Float64)
        elif column.dtype == pl.String and column.filter(marked).str.contains(r"^\W*\d").any():
            numbers = (
                column.str.replace_all(grouping, "").str.replace(",", ".").cast(pl.Float64, strict=False)
            )
        else:
            continue
        yield np.nan_to_num(numbers.to_numpy(), posinf=0, neginf=0)


def _is_sum(column: Floats, rows: Bools, within: float, *, stands_out: bool) -> bool:
    """Whether these rows sum the others. To stand out, they all have a figure, and one has the largest.

    Each may sum the rows since the one before it, or up to the next, or all of them. Or together they may count
    everyone a whole number of times, as the margins of a table do.
    """
    claimed = column[rows]
    if stands_out and not (claimed.all() and np.abs(claimed).max() > np.abs(column[~rows]).max()):
        return False
    running = np.cumsum(np.where(rows, 0, column))
    stretches, everything = np.diff(running[rows], prepend=0, append=running[-1]), running[-1]
    sums = [stretches[:-1], stretches[1:], np.full(len(claimed), everything)]
    margins = everything * np.arange(1, _MOST_MARGINS + 1)
    each = np.isclose(claimed, sums, within, 0).any(axis=0).all()
    return bool(each or np.isclose(claimed.sum(), margins, within, 0).any())


def _doubts(table: pl.DataFrame, doubtful: Bools, header: Sequence[str]) -> Iterator[Doubt]:
    rows = table.filter(doubtful)
    for position, title in enumerate(header if len(rows) else ()):
        name = slot(position)
        if rows[name].dtype not in _TEXT:
            continue
        labels = rows[name].cast(pl.String).str.strip_chars()
        is_label = labels.str.contains(f"{_ANY_LABEL}|{_AVERAGE}")
        if is_label.any():
            has_blanks = table.select((stripped(name) == "").any()).item()
            without = rule_without(title, sorted(set(labels.filter(is_label))), has_blanks=has_blanks)
            yield Doubt(rows[ROW].filter(is_label).to_list(), without)
