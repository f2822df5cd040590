"""Every result pickles, and an audit or a sweep leaves the people behind."""

import io
import pickle
import subprocess
import sys
from copy import deepcopy

import numpy as np
import polars as pl
import pytest

import welfair as wf

UTILITIES = {"benefit": "gain", "baseline": "income"}
AUDIT = {"group": "ethnicity", "decision": "approved", "qualified": "repaid", **UTILITIES}
SWEEP = {"group": "ethnicity", "capacity": "40%", **UTILITIES}


def book(people=600):
    """Every income and gain is a float that nobody else has."""
    noise = np.random.default_rng(0).random((2, people))
    return wf.loan_book(people).with_columns(
        income=pl.col("income") + noise[0], gain=pl.col("amount") + noise[1]
    )


def again(result):
    return pickle.loads(pickle.dumps(result))


def assert_holds_nobody(result, people):
    content = pickle.dumps(result)
    for value in (*people["income"][:300], *people["gain"][:300]):
        forms = np.float64(value).tobytes(), np.float64(value).byteswap().tobytes(), repr(value).encode()
        assert not any(form in content for form in forms)


@pytest.mark.parametrize(
    "more", [{}, {"welfare": lambda u: u**0.3}, {"resamples": 40, "within": "sex", "ll144": True}]
)
def test_an_audit_still_prints_plots_and_reports(more):
    audit = wf.audit(book(), **AUDIT, **more)
    copy = again(audit)
    assert_holds_nobody(audit, book())
    assert copy == audit and copy.to_dict() == audit.to_dict() and str(copy) == str(audit)
    assert copy.to_html() == audit.to_html() and copy.to_html(hide_below=200) == audit.to_html(hide_below=200)
    assert copy.plot("fair_rate").to_dict() == audit.plot("fair_rate").to_dict()
    assert again(copy).sweep().to_dict() == audit.sweep().to_dict()
    assert audit.sweep([0.1234]).alphas == (0.1234,)
    with pytest.raises(wf.InputError, match="before pickling"):
        copy.sweep([0.1234])
    assert deepcopy(audit).sweep([0.4321]).alphas == (0.4321,)


@pytest.mark.parametrize(
    "more", [{}, {"resamples": 40}, {"welfare": "utility-threshold"}, {"welfare": lambda u: u**0.3}]
)
def test_a_sweep_still_prints_and_plots(more):
    sweep = wf.sweep(book(), **SWEEP, **more)
    copy = again(sweep)
    assert_holds_nobody(sweep, book())
    assert_holds_nobody(wf.sweep(book(), **SWEEP, **more).tables[0], book())
    assert copy.to_dict() == sweep.to_dict() and str(copy) == str(sweep)
    assert copy.plot().to_dict() == sweep.plot().to_dict()


@pytest.mark.parametrize(("verb", "arguments"), [(wf.audit, AUDIT), (wf.sweep, SWEEP)])
def test_a_pickle_does_not_grow_with_the_people(verb, arguments):
    few, many = (len(pickle.dumps(verb(book(people), **arguments))) for people in (2_000, 60_000))
    assert many < 1.5 * few < 8 * 60_000


def test_no_kind_of_input_stays_in_a_pickle(table):
    people = book(300).drop("id")
    for result in (wf.audit(table(people), **AUDIT), wf.sweep(table(people), **SWEEP)):
        assert_holds_nobody(result, people)
        assert again(result).to_dict() == result.to_dict()


def test_nor_does_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(book().write_csv().encode())))
    audit = wf.audit("-", **AUDIT)
    assert_holds_nobody(audit, book())
    assert again(audit).to_html() == audit.to_html()


@pytest.mark.parametrize(
    "more", [{}, {"welfare": lambda u: u**0.3}, {"parity": "demographic_parity"}, {"cost": 1, "budget": 9}]
)
def test_a_selection_keeps_its_rows_when_its_file_is_gone(tmp_path, more):
    book().write_csv(tmp_path / "loans.csv")
    selection = wf.select(tmp_path / "loans.csv", **SWEEP, **more)
    copy, table = again(selection), selection.table
    (tmp_path / "loans.csv").unlink()
    assert copy.to_dict() == selection.to_dict() and str(copy) == str(selection)
    assert copy.table.equals(table) and (copy.rank == selection.rank).all()
    again(copy).write(tmp_path / "chosen.csv")
    assert pl.read_csv(tmp_path / "chosen.csv")["selected"].to_list() == selection.selected.tolist()


def test_a_selection_in_an_engine_keeps_its_summary(engine):
    selection = wf.select(engine(book()), **SWEEP)
    assert again(selection).to_dict() == selection.to_dict()
    with pytest.raises(wf.InputError, match="not pickled"):
        _ = again(selection).table


def test_the_models_solution_pickles_whatever_its_distributions():
    class Triangular:
        ppf = staticmethod(np.sqrt)

    groups = {name: wf.Group(share=0.5, baseline=b, benefit=Triangular()) for name, b in (("A", 1), ("B", 2))}
    solution = wf.Population(groups).solve(0.4)
    assert again(solution).to_dict() == solution.to_dict() and str(again(solution)) == str(solution)


def test_a_pickle_opens_in_another_process():
    audit = wf.audit(book(), **AUDIT, unknown="nobody")
    program = "import pickle, sys; audit = pickle.load(sys.stdin.buffer); print(audit.notes[0].code, audit)"
    shown = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(audit)).decode()
    assert shown == f"unknown_unmatched {audit}\n"
