"""An audit for publication: without the small groups, and without the figures that would give them away.

Every count in an audit is a sum over cells, one for each combination of groups and stratum. So a reader can
work out a withheld count exactly when its cells are a linear combination of the published ones. Rows are
published in order of importance, each unless it would complete such a combination.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from welfair._parity.comparisons import Contrast
from welfair._parity.gaps import Parity
from welfair._parity.informative import informative
from welfair._parity.ll144 import BiasAudit
from welfair._parity.strata import Stratum, Within
from welfair._parity.table import Standards, parity_table
from welfair._parity.tally import Groups, Name
from welfair._results.audit import AuditResult, AuditTable
from welfair._results.report import Withheld
from welfair._verbs.audit.findings import findings
from welfair._verbs.audit.run import Basis
from welfair._welfare.alpha.parity_alpha import parity_alphas
from welfair._welfare.assessment.costs import GroupEffect, ParityCost

# A row of any table, as the (column, label) pairs that pick its people out. The stratum is column -1.
Key = frozenset[tuple[int, str | None]]
Sum = dict[int, Fraction]  # a multiple of each cell
EVERYONE: Key = frozenset()
_DISCLOSING = {"people", "values", "column", "rule"}  # a note with such a figure counts or names people
_SOMEONE = ("a withheld group",)
_WITHHELD: Any = "withheld"
_PRICE_OF_WELFARE = 0.05  # the share of people whose groups may be withheld to keep the welfare analysis


@dataclass(frozen=True)
class Published:
    audit: AuditResult
    basis: Basis
    withheld: Withheld | None = None


def withhold(audit: AuditResult, basis: Basis, below: int) -> Published:
    """Parities, references and ratios are found again among the groups that are left."""
    if below and audit.rows:  # the people who were left out can be a small group too
        audit = replace(audit, rows=audit.rows.without_groups())
    sizes = dict(_rows(audit))
    small = {key for key, people in sizes.items() if people < below}
    if not small:
        return Published(audit, basis)
    shown = _choose(audit, sizes, small, below)
    totals = EVERYONE in shown
    whole, basis = (audit, basis) if totals else (_without_welfare(audit), replace(basis, path=None))
    tables, groups = zip(*(_table(whole, basis, at, shown) for at in range(len(audit.tables))))
    cut = {old.by for old, new in zip(audit.tables, tables) if len(new.groups) < len(old.groups)}
    cut |= set() if totals else {()}
    names = {table.by: {row.group for row in table.groups} for table in tables}
    notes = tuple(note for note in audit.notes if not note.figures.keys() & _DISCLOSING)
    result = replace(
        whole,
        people=audit.people if totals else max(sum(row.people for row in table.groups) for table in tables),
        undecided=audit.undecided if totals else 0,
        rows=audit.rows if totals else None,
        notes=notes,
        tables=tables,
        ll144=tuple(_ll144(table, names[table.by]) for table in audit.ll144 or ()) or None,
        checks=tuple(
            replace(check, value=_WITHHELD, reason=None) if check.by in cut else check
            for check in audit.checks or ()
        ),
        findings=findings(tables, whole.welfare),
    )
    withheld = Withheld(below, len(small), len(sizes.keys() - small - shown), totals=not totals)
    return Published(result, replace(basis, tables=groups), withheld)


def _key(table: int, group: Name, stratum: Stratum | None = None) -> Key:
    columns = range(len(group)) if len(group) > 1 else [table]
    return frozenset([*zip(columns, group), *([(-1, stratum.stratum)] if stratum else [])])


def _rows(audit: AuditResult) -> Iterator[tuple[Key, float]]:
    for at, table in enumerate(audit.tables):
        yield from ((_key(at, row.group), row.people) for row in table.groups)
        for stratum in table.within.strata if table.within else ():
            yield from ((_key(at, row.group, stratum), row.people) for row in stratum.groups)


def _choose(audit: AuditResult, sizes: Mapping[Key, float], small: Collection[Key], below: int) -> set[Key]:
    """The rows to publish, with EVERYONE among them if the totals may be."""
    cells = _cells(sizes, len(audit.tables[-1].by))
    scopes = {frozenset(dict(key)) for key in (*sizes, EVERYONE)} | {frozenset([-1])}
    # Small rows that one subtraction would give as a lump are secret as a lump too, if it is small.
    lumps: dict[tuple[frozenset[int], Key], set[Key]] = defaultdict(set)
    for key in small:
        for scope in scopes:
            lumps[frozenset(dict(key)), _part(key, scope)].add(key)
    secrets = {
        frozenset(cell for key in lump for cell in cells[key])
        for lump in lumps.values()
        if 0 < sum(sizes[key] for key in lump) < below
    }
    rows = sorted(
        (key for key in sizes if key not in small), key=lambda key: (-1 in dict(key), len(key), -sizes[key])
    )
    if audit.welfare:  # it shares out the total number of places, so it cannot do without the totals
        shown = _safe([EVERYONE, *rows], cells, secrets)
        lost = sum(sizes[key] for key in rows if len(key) == 1 and key not in shown)
        if EVERYONE in shown and lost <= _PRICE_OF_WELFARE * audit.people:
            return shown
    return _safe([*rows, EVERYONE], cells, secrets)


def _part(key: Key, columns: Collection[int]) -> Key:
    return frozenset(pair for pair in key if pair[0] in columns)


def _cells(sizes: Mapping[Key, float], columns: int) -> dict[Key, list[int]]:
    """The cells of each row. People of unknown group are left out, since the reader is told of them."""
    scopes = {frozenset(dict(key)) for key in (*sizes, EVERYONE)}
    finest = max(scopes, key=len) | set(range(columns))
    largest = {column: label for key in sorted(sizes, key=sizes.__getitem__) for column, label in key}
    cells: dict[Key, list[int]] = defaultdict(list)
    for cell, key in enumerate(sorted(sizes, key=lambda key: (-len(key), sizes[key]))):
        if sizes[key] and not cells[key]:
            # A row whose people are all unknown in another column still counts towards that column's total.
            full = frozenset(({column: largest.get(column) for column in finest} | dict(key)).items())
            for scope in scopes:
                cells[_part(full, scope)].append(cell)
    return cells


def _safe(rows: Sequence[Key], cells: Mapping[Key, list[int]], secrets: Iterable[Iterable[int]]) -> set[Key]:
    """Gaussian elimination, which skips any row that would leave nothing of a secret unknown."""
    sums = [dict.fromkeys(own, Fraction(1)) for own in (*(cells[key] for key in rows), *secrets)]
    shown = set()
    for at, key in enumerate(rows):
        pivot = max(sums[at], default=None)
        left = {
            other: _less(sums[other], sums[at], pivot)
            for other in range(at + 1, len(sums))
            if pivot is not None and pivot in sums[other]
        }
        if all(rest or other < len(rows) for other, rest in left.items()):
            shown.add(key)
            for other, rest in left.items():
                sums[other] = rest
    return shown


def _less(total: Sum, known: Sum, pivot: int) -> Sum:
    times, rest = total[pivot] / known[pivot], dict(total)
    for cell, multiple in known.items():
        if left := rest.pop(cell, 0) - times * multiple:
            rest[cell] = left
    return rest


def _without_welfare(audit: AuditResult) -> AuditResult:
    tables = tuple(
        AuditTable(
            *(table.by, table.unknown, table.reference),
            tuple(replace(row, fair_rate=None) for row in table.groups),
            *(table.parity, table.within, table.informative),
        )
        for table in audit.tables
    )
    return replace(audit, tables=tables, welfare=None)


def _table(audit: AuditResult, basis: Basis, at: int, shown: set[Key]) -> tuple[AuditTable, Groups]:
    table, groups = audit.tables[at], basis.tables[at]
    kept = [place for place, group in enumerate(groups.names) if _key(at, group) in shown]
    if len(kept) < len(groups):
        groups = groups.only(kept)
        reference = dict(zip(table.by, table.reference or ())) if table.reference in groups.names else {}
        again = parity_table(groups, Standards(audit.min_group, reference, audit.seed))
        rows = (replace(row, fair_rate=table.groups[i].fair_rate) for row, i in zip(again.groups, kept))
        table = AuditTable(
            **vars(replace(again, groups=tuple(rows))),
            within=table.within,
            informative=table.informative and informative(groups),
            **_welfare(audit, basis, at, groups, kept, again.reference) if len(kept) > 1 else {},
        )
    if table.within:
        table = replace(table, within=_within(table.within, table, audit.tables[at], at, shown))
    return table, groups


def _welfare(
    audit: AuditResult, basis: Basis, at: int, groups: Groups, kept: list[int], reference: Any
) -> dict[str, Any]:
    """Sums over everyone stand. What names a withheld group, or is a gap from one, does not."""
    table, path, names = audit.tables[at], basis.path, set(groups.names)

    def named(group: Any) -> Any:
        return group if group in (None, (None,)) or group in names else _SOMEONE

    def cost(full: ParityCost) -> ParityCost:
        own = [row for row in full.groups or () if named(row.group) is not _SOMEONE]
        effects = sorted({row.effect for row in full.groups or () if named(row.group) is _SOMEONE})
        others = [GroupEffect(_SOMEONE, None, 0.0, effect) for effect in effects]
        free = tuple(dict.fromkeys(map(named, full.unconstrained or ())))
        return replace(full, groups=(*own, *others) if full.groups else None, unconstrained=free)

    fields: dict[str, Any] = {"loss": table.loss}
    if implied := table.implied_alpha:
        fields["implied_alpha"] = replace(
            implied, favoured=named(implied.favoured), disfavoured=named(implied.disfavoured)
        )
    if path and table.parity_alpha:
        found, bound = table.parity_alpha, groups.comparable(audit.min_group)
        before = np.flatnonzero(basis.tables[at].comparable(audit.min_group))
        if not np.array_equal(before, np.array(kept)[bound]):
            first, seen = groups.names.index(reference), groups.labels_seen(bound)
            (found,) = path.run(
                [parity_alphas(path, groups, bound, first, basis.tolerance, labels_seen=seen)]
            )
        fields["parity_alpha"] = {key: replace(each, crossings=None) for key, each in found.items()}
    if table.parity_cost:
        fields["parity_cost"] = {key: cost(each) for key, each in table.parity_cost.items()}
    if varied := table.sensitivity:
        variations = tuple(
            replace(
                each,
                fair_rates=each.fair_rates and tuple(each.fair_rates[place] for place in kept),
                under_selected=each.under_selected and tuple(filter(names.__contains__, each.under_selected)),
            )
            for each in varied.variations
        )
        under = tuple(filter(names.__contains__, varied.under_selected))
        factors = tuple(varied.baseline_factors[place] for place in kept)
        fields["sensitivity"] = replace(
            varied, under_selected=under, variations=variations, baseline_factors=factors
        )
    return fields


def _within(within: Within, table: AuditTable, full: AuditTable, at: int, shown: set[Key]) -> Within:
    strata, partial = [], set()
    for stratum in within.strata:
        rows = [row for row in stratum.groups if {_key(at, row.group), _key(at, row.group, stratum)} <= shown]
        names = {row.group for row in rows}
        partial |= {row.group for row in stratum.groups} - names
        if len(rows) < len(stratum.groups):
            stratum = replace(
                stratum, parity=dict.fromkeys(stratum.parity, Parity(None, None, None, _WITHHELD))
            )
        if stratum.reference not in names:
            nothing = Contrast(None, None, None, "the reference is withheld")
            rows = [replace(row, impact_ratio=nothing, against_reference={}, z=None) for row in rows]
        strata += [replace(stratum, groups=tuple(rows))] * bool(rows)
    # A pair says in how many strata a group leads, which would tell which way a withheld one goes.
    pairs = tuple(pair for pair in within.pairs if not {pair.group, full.reference} & partial)
    whole = {stratum.stratum for stratum in strata if stratum in within.strata}
    return replace(
        within,
        strata=tuple(strata),
        pairs=pairs if table.reference == full.reference else (),
        gaps_in=tuple(filter(whole.__contains__, within.gaps_in)),
    )


def _ll144(table: BiasAudit, names: Collection[Name]) -> BiasAudit:
    """Ratios to a withheld category's rate would give that rate away."""
    rows = [row for row in table.categories if row.group in names]
    if all(row.impact_ratio != 1 for row in rows):
        best = max((row.rate or 0 for row in rows if not row.excluded), default=0)
        rows = [
            replace(row, impact_ratio=row.rate / best if best and row.rate is not None else None)
            for row in rows
        ]
    return replace(table, categories=tuple(rows))
