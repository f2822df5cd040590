"""One table, opened for one job: the user's arguments resolved into checked columns, and counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from welfair._base.errors import InputError, listing, suggestion
from welfair._engines.remote import dialect as engines
from welfair._parity.tally import MISSING, NO, YES, Tally, distinct_rows, too_many_groups
from welfair._table.cells import Reading, fold
from welfair._table.expressions import rules
from welfair._table.expressions.columns import Columns
from welfair._table.expressions.formula import Formula, Request
from welfair._table.formats.frames import open_table
from welfair._table.groups import Naming, label, name_groups

_MOST_COMBINATIONS = 1_000_000  # of raw group values, decision and label


def as_list(given: Any) -> list[str]:
    """One argument or several."""
    if given is None:
        return []
    if np.ndim(given) == 1 and hasattr(given, "value_counts") and not hasattr(given, "nlevels"):
        raise InputError('Name columns of the data, such as group="sex", rather than passing their values.')
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return [label(item) for item in given] if many else [label(given)]


class Dataset:
    """`roles` maps an argument's name, such as decision, to what the user wrote for it."""

    def __init__(self, data: Any, reading: Reading, group: Any = None, **roles: Any) -> None:
        for role, text in roles.items():
            if not isinstance(text, str | int | float | np.number | None):
                raise InputError(
                    f"{role} must be a column's name or an expression, not a {type(text).__name__}."
                )
        groups = [Request("group", text) for text in as_list(group)]
        if len(groups) > 8:
            raise InputError(
                f"{len(groups):,} groups were named, and the limit is 8. Give the columns' names."
            )
        others = {role: Request(role, label(text)) for role, text in roles.items() if text is not None}
        self.source = open_table(data, [*groups, *others.values()], reading)
        self.columns = Columns(self.source, reading)
        self.formulas = {role: self.source.formula(request) for role, request in others.items()}
        self.groups = [self.source.formula(request) for request in groups]
        if len({_title(formula) for formula in self.groups}) < len(groups):
            raise InputError("The same --group is given twice. Give each once.")
        self.keys = [*self.groups, *filter(None, [self.formulas.get("within")])]
        self.namings: list[Naming] = []
        if "where" in self:
            self.columns.keep(self.rule("where"))

    def __contains__(self, role: str) -> bool:
        return role in self.formulas

    @property
    def notes(self) -> list[str]:
        return [*self.columns.notes, *(note for naming in self.namings for note in naming.notes)]

    def rule(self, role: str) -> nw.Expr:
        return rules.rule(self.columns, self.formulas[role])

    def number(self, role: str) -> nw.Expr:
        return rules.number(self.columns, self.formulas[role])

    def amount(self, role: str) -> nw.Expr:
        """A number that will be checked to be finite, so that a column can be used as it is, with no copy."""
        formula = self.formulas[role]
        if formula.is_column and self.columns.dtype(formula.column) == nw.Float64:
            return nw.col(self.columns.slot(formula.column))
        return self.number(role)

    def size(self, *, weighted: bool = True) -> nw.Expr:
        """How many people a row stands for."""
        size = nw.col("__count") if "count" in self else nw.lit(1.0, nw.Float64())
        return size * nw.col("__weight") if weighted and "weight" in self else size

    def prepare(self, **expressions: nw.Expr) -> None:
        """Add columns to the frame, each named `__` and its key."""
        self.columns.frame = self.columns.frame.with_columns(**{f"__{k}": e for k, e in expressions.items()})

    def require(self, role: str, good: nw.Expr, fault: str, remedy: str) -> None:
        self.columns.require(self.formulas[role], ~good.fill_null(False), fault, remedy)

    def empty(self) -> InputError:
        if "where" in self and self.columns.collect(self.source.frame.select(nw.len())).item():
            return InputError(f"{self.formulas['where'].request} keeps nobody. Loosen it or leave it out.")
        return InputError("The table is empty. Give one with a row for each person.")

    def resolve(self) -> None:
        """Prepare `__key0`..., `__decision`, `__qualified`, `__count` and `__weight`, where they were named."""
        prepared = {f"key{at}": rules.category(self.columns, key) for at, key in enumerate(self.keys)}
        prepared |= {role: self.rule(role) for role in ("decision", "qualified") if role in self}
        prepared |= {role: self.number(role) for role in ("count", "selected", "weight") if role in self}
        if prepared:
            self.prepare(**prepared)
        for role in ("count", "selected"):
            if role in self:
                value = nw.col(f"__{role}")
                good = value.is_between(0, 1e15) & (value == value.floor())
                remedy = "Correct those cells." + " For survey weights, use --weight." * (role == "count")
                self.require(role, good, "is missing or not a whole number of people", remedy)
        if "selected" in self:
            fits = nw.col("__selected") <= nw.col("__count")
            self.require("selected", fits, "is more than --count", "Check that the two are not swapped.")
        if "weight" in self:
            good = nw.col("__weight").is_between(0, 1e100)
            self.require("weight", good, "is missing or negative", "Give each person a weight of 0 or more.")
            self.columns.keep(nw.col("__weight") > 0)
        if "count" in self:
            self.columns.keep(nw.col("__count") > 0)

    def tally(self, unknown: Sequence[str] = (), decision: nw.Expr | None = None) -> Tally:
        """Count everyone in one pass. Where no decision was named, they are all counted as rejected."""
        keys = [f"__key{at}" for at in range(len(self.keys))]
        frame = (
            self.columns.frame if decision is None else self.columns.frame.with_columns(__decision=decision)
        )
        decided, by_count = (
            "decision" in self or decision is not None,
            "selected" in self and decision is None,
        )
        outcomes = ["__decision"] * decided + ["__qualified"] * ("qualified" in self)

        # The sums of weight to the powers 0, 1 and 2, over everyone and over those counted as selected.
        sizes = [self.size(weighted=False), *[nw.col("__selected")] * by_count]
        powers = range(3 if "weight" in self else 1)
        terms = {
            f"__sum{part}{power}": size * nw.col("__weight") ** power if power else size
            for part, size in enumerate(sizes)
            for power in powers
        }
        if "count" in self or "weight" in self:
            frame, sums = frame.with_columns(**terms), [nw.col(name).sum() for name in terms]
        else:
            sums = [nw.len()]
        with engines.watched(frame, "Counting people") as watched:
            grouped = watched.group_by(*keys, *outcomes).agg(*sums)
            table = self.columns.collect(engines.limit(grouped, _MOST_COMBINATIONS + 1))
        if len(table) > _MOST_COMBINATIONS:
            raise too_many_groups(" and ".join(map(_title, self.keys)))
        if table.is_empty():
            raise self.empty()

        values = table[:, -len(sums) :].to_numpy().astype(float).reshape(len(table), len(sizes), -1)
        cells, cell = distinct_rows(self._codes(table, values[:, 0, 0], unknown))
        labels, decisions = _positions(table, "__qualified", MISSING), _positions(table, "__decision", NO)
        counts = np.zeros((len(cells), 3, 3, 3))
        if by_count:
            np.add.at(counts, (cell, np.full(len(table), YES), labels), values[:, 1])
        np.add.at(counts, (cell, decisions, labels), values[:, 0] - (values[:, 1] if by_count else 0))
        groupings = [naming.grouping for naming in self.namings]
        return Tally(groupings, cells, np.moveaxis(counts, -1, 1), "qualified" in self)

    def references(self, given: Any) -> dict[str, str]:
        """From `COL=VALUE`, or a mapping, to each grouping's name and the label of its reference group."""
        texts = (
            [f"{key}={label(value)}" for key, value in given.items()]
            if isinstance(given, dict)
            else as_list(given)
        )
        groupings = [naming.grouping for naming in self.namings[: len(self.groups)]]
        chosen = {}
        for text in texts:
            options = {
                f"{fold(grouping.name)}={fold(name)}": (grouping.name, name)
                for grouping in groupings
                for name in grouping.labels
            }
            splits = [
                f"{fold(text[:at])}={fold(text[at + 1 :])}" for at, mark in enumerate(text) if mark == "="
            ]
            splits += [f"{fold(groupings[0].name)}={fold(text)}"] * (len(groupings) == 1)
            if not (found := next((options[split] for split in splits if split in options), None)):
                known = [f"{by}={name}" for by, name in options.values()]
                raise InputError(
                    f'--reference "{text}" names no group.{suggestion(text, known[:1000])} '
                    f"Give one of {listing(known)}."
                )
            if found[0] in chosen:
                raise InputError(f'--reference names two groups of "{found[0]}". Give one.')
            chosen[found[0]] = found[1]
        return chosen

    def _codes(self, table: pl.DataFrame, people: np.ndarray, unknown: Sequence[str]) -> np.ndarray:
        self.namings, codes = [], []
        for key, column in zip(self.keys, table):
            values = column.to_list()
            sizes: Counter[Any] = Counter()
            for value, size in zip(values, people.tolist()):
                sizes[value] += size
            self.namings.append(naming := name_groups(_title(key), sizes, {fold(text) for text in unknown}))
            codes.append([naming.codes.get(value, -1) for value in values])
        seen = sorted({text for naming in self.namings for text in naming.seen})
        for text in unknown:
            if fold(text) not in seen:
                hint = suggestion(text, seen[:1000])
                self.columns.notes.append(f'--unknown "{text}" matches nobody\'s group.{hint}')
        return np.array(codes, dtype=int).T


def _title(formula: Formula) -> str:
    return formula.request.text.strip()


def _positions(table: pl.DataFrame, answers: str, otherwise: int) -> np.ndarray:
    if answers not in table:
        return np.full(len(table), otherwise)
    return np.array([{True: YES, False: NO, None: MISSING}[answer] for answer in table[answers].to_list()])
