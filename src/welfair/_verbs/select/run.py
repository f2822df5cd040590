"""From the data and a spec to a selection."""

from typing import Any

from welfair._base.errors import InputError, concerning
from welfair._base.mentions import arg
from welfair._base.words import listing, suggestion
from welfair._engines.open import open_engine
from welfair._parity.metrics import PARITIES
from welfair._results.selection import SelectionTerms
from welfair._spec.verbs import SelectSpec
from welfair._table.formats.frames import snapshot
from welfair._table.ledger import Rows
from welfair._table.prepare import prepare
from welfair._table.tally import tally
from welfair._table.write import kind_of
from welfair._verbs.select.summary import Selected
from welfair._welfare.allocation import Problem
from welfair._welfare.functions import registry
from welfair._welfare.functions.additive import Additive, AlphaFair
from welfair._welfare.functions.base import Welfare


def select(data: Any, spec: SelectSpec) -> tuple[SelectionTerms, Selected]:
    function, parity = _function(spec), _parity(spec)
    engine = open_engine(snapshot(data), spec)
    if spec.output:
        with concerning("output"):
            kind_of(spec.output, engine.source.origin.path)
    table = prepare(engine, spec)
    tallied = tally(table) if table.groups else None
    problem = Problem(
        function=function,
        capacity=spec.capacity,
        fill=spec.fill,
        seed=spec.seed,
        groups=tallied.tables[-1] if tallied else None,
        budget=spec.budget,
        parity=parity,
        tolerance=spec.tolerance,
        min_group=spec.min_group,
    )
    choice = engine.select(tallied.with_blocks(table) if tallied else table, problem)
    if spec.output:
        with concerning("output"):
            choice.write(spec.output)
    assert table.utilities
    terms = SelectionTerms(
        people=choice.people,
        rows=Rows.of(choice.people, table.left_out),
        rules=spec.rules,
        capacity=int(choice.places) if choice.places else None,
        alpha=function.parameter if isinstance(function, AlphaFair) else None,
        seed=spec.seed,
        utilities=table.utilities,
    )
    return terms, Selected(choice, problem, table, tallied)


def _function(spec: SelectSpec) -> Welfare:
    function = registry.resolve(spec.alpha, spec.welfare)
    is_constrained = spec.parity is not None or spec.budget is not None
    if is_constrained and not (isinstance(function, Additive) and function.has_differentials):
        raise InputError(
            f"There is no exact method for {function} under a budget or a parity. Those work with a finite "
            f"{arg('alpha')}, kolm-pollak, or your own concave function."
        )
    if function.uses_groups and not spec.group:
        raise InputError(f"{function} works on groups. Name their column with {arg('group')}.")
    return function


def _parity(spec: SelectSpec) -> str | None:
    if spec.parity is None:
        return None
    name = spec.parity.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in PARITIES:
        hint = f"{suggestion(name, PARITIES)} Choose from {listing(PARITIES)}."
        raise InputError(f'Unknown parity "{spec.parity}".{hint}', "parity")
    if PARITIES[name].needs_labels and spec.qualified is None:
        message = f"{arg('parity', name)} compares people by their label, so give {arg('qualified')} too."
        raise InputError(message, "qualified")
    return name
