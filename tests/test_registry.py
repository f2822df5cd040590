"""A new parity is one entry in the registry."""

import itertools
import re

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.stats import chi2_contingency

import welfair as wf
from welfair._parity import metrics
from welfair._parity.metrics import Criterion, Metric

# Of the selected, the qualified and the unqualified; then the same of the rejected.
COUNTS = {"A": (300, 100, 60, 340), "B": (90, 45, 105, 160)}
ROWS = [
    (g, d, y, n)
    for g, counts in COUNTS.items()
    for (d, y), n in zip(itertools.product((1, 0), repeat=2), counts)
]
RULES = {"group": "g", "decision": "d", "qualified": "y"}


@pytest.fixture(autouse=True)
def accuracy_parity(monkeypatch):
    entry = Criterion("accuracy parity", "Is every group judged rightly as often?", (metrics.ACCURACY,))
    monkeypatch.setitem(metrics.PARITIES, "accuracy_parity", entry)


@pytest.fixture
def counted(saved):
    path = saved(pl.DataFrame(ROWS, ["g", "d", "y", "n"], orient="row").write_csv())
    return ["audit", path, "--group", "g", "--decision", "d", "--qualified", "y", "--count", "n"]


def people(seed, n=40):
    random = np.random.default_rng(seed)
    group, p = np.arange(n) % 2, random.random(n)
    columns = {"g": group, "a": p, "b": 1 + group + random.random(n), "d": p > 0.5}
    return pl.DataFrame(columns | {"y": random.random(n) < 0.2 + (0.6 - 0.3 * group) * p})


def test_the_json(cli, counted):
    (table,) = cli(*counted, "--json").json["tables"]
    parity, against = table["parity"]["accuracy_parity"], table["groups"][1]["against_reference"]["accuracy"]
    assert [row["accuracy"]["value"] for row in table["groups"]] == [640 / 800, 250 / 400]
    assert (parity["difference"], parity["ratio"]) == approx((0.175, 0.625 / 0.8))
    assert (parity["lowest"], parity["highest"], parity["verdict"]) == (["B"], ["A"], "gap")
    assert parity["p_value"] == approx(chi2_contingency([[640, 160], [250, 150]], correction=False).pvalue)
    assert (against["difference"]["value"], against["ratio"]["value"]) == approx((-0.175, 0.625 / 0.8))


def test_the_other_parities_are_as_they_were(cli, counted, monkeypatch):
    (table,) = cli(*counted, "--json").json["tables"]
    monkeypatch.delitem(metrics.PARITIES, "accuracy_parity")
    del table["parity"]["accuracy_parity"]
    for row in table["groups"]:
        del row["against_reference"]["accuracy"]
    (before,) = cli(*counted, "--json").json["tables"]
    assert re.sub(r"(\.\d{9})\d+", r"\1", str(table["parity"])) == re.sub(
        r"(\.\d{9})\d+", r"\1", str(before["parity"])
    )
    assert [row["precision"] for row in table["groups"]] == [row["precision"] for row in before["groups"]]


def test_the_terminal_and_the_report(cli, counted, tmp_path):
    ran = cli(*counted, "--report", tmp_path / "report.html", "--require", "accuracy_parity.ratio >= 0.8")
    page = (tmp_path / "report.html").read_text()
    shown = " ".join(re.sub("<[^>]*>", " ", page).replace("&#34;", '"').split())
    finding = (
        'Accuracy parity: of those with a label, 62.5% (250 of 400) were rightly selected or rejected in "g: B" and '
        '80.0% (640 of 800) in "g: A"; chance does not explain the gap.'
    )
    for medium in (ran.words, shown):
        assert finding in medium
        assert re.search(r"Accuracy (Group )?\(95%\).* A 80.0% \(77-83\) B 62.5% \(58-67\)", medium)
        assert re.search(r"Accuracy parity gap 17.5 \(\S+\) 0.78", medium)
    assert ran.status == 1 and max(map(len, ran.out.splitlines())) <= 80
    assert "Is every group judged rightly as often?" in shown and page.count("<svg") == 5


def test_it_is_absent_without_labels():
    assert list(wf.audit(people(0), group="g", decision="d").tables[0].parity) == ["demographic_parity"]


@pytest.mark.parametrize("seed", range(8))
def test_its_cost_and_its_selection_equal_a_plain_linear_program(seed):
    data = people(seed)
    group, label, gain = (
        data["g"].to_numpy(),
        data["y"].to_numpy(),
        np.log1p(data["a"] / data["b"]).to_numpy(),
    )
    sign, places = np.where(group == 0, 1, -1) / 20, int(data["d"].sum())
    falling = [
        np.eye(len(data))[later] - np.eye(len(data))[earlier]
        for each in (0, 1)
        for earlier, later in itertools.pairwise(
            sorted(np.flatnonzero(group == each), key=lambda row: -gain[row])
        )
    ]
    equal = [np.ones(len(data)), sign * np.where(label, 1, -1)], [places, -sign @ ~label]
    best = linprog(-gain, falling, np.zeros(len(falling)), *equal, bounds=(0, 1))
    cost = wf.audit(data, **RULES, benefit="a", baseline="b").tables[0].parity_cost["accuracy_parity"]
    if best.x is None:
        assert cost.welfare is None
        return
    assert cost.welfare == approx(
        np.exp((np.log(data["b"].to_numpy()).sum() - best.fun) / len(data)), rel=1e-8
    )
    chance = wf.select(
        data,
        group="g",
        qualified="y",
        benefit="a",
        baseline="b",
        capacity=places,
        parity="accuracy_parity",
        fill=True,
    ).chance
    right = np.where(label, chance, 1 - chance)
    assert right[group == 0].mean() == approx(right[group == 1].mean())


def test_the_sweep_has_its_rates_and_its_alphas():
    data, arguments = people(1, 400), {"benefit": "a", "baseline": "b", "capacity": 150}
    sweep = wf.sweep(data, group="g", qualified="y", alphas=[0, 2], **arguments)
    found = sweep.parity_alpha["accuracy_parity"]

    def accuracy(alpha):
        right = wf.select(data, alpha=alpha, **arguments).selected == data["y"].to_numpy()
        return right[::2].mean(), right[1::2].mean()

    assert [row.accuracy[1] for row in sweep.groups] == approx(accuracy(2))
    assert abs(np.subtract(*accuracy(found.closest))) == approx(found.gap)
    assert "Fair accuracy by g" in str(sweep) and "accuracy" in sweep.rates


def test_an_entry_can_bring_its_own_metric(monkeypatch):
    metric = Metric(
        "false_omission_rate",
        lambda c: (c.false_negative, c.false_negative + c.true_negative),
        "the rejected",
        "were qualified",
        "nobody with a label was rejected",
    )
    monkeypatch.setitem(
        metrics.PARITIES, "omission_parity", Criterion("omission parity", "Who is missed?", (metric,))
    )
    data = pl.DataFrame(ROWS, ["g", "d", "y", "n"], orient="row")
    audit = wf.audit(data, **RULES, count="n", benefit="y + 1", baseline=1)
    (table,) = audit.to_dict()["tables"]
    assert [row["false_omission_rate"]["value"] for row in table["groups"]] == [60 / 400, 105 / 265]
    assert audit.groups["false_omission_rate"].to_list() == [60 / 400, 105 / 265]
    assert "no exact method" in table["parity_cost"]["omission_parity"]["reason"]
    assert "The false omission rate is the share of the rejected who were qualified." in audit.to_html()
