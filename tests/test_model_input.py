"""`welfair model`, and what it says of a population that cannot be used."""

import doctest
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import welfair as wf
from welfair._cli.main import run

EXAMPLE = Path(__file__).parents[1] / "examples" / "population.toml"
GOOD = {"share": "0.5", "baseline": "1", "benefit": "[0, 1]"}


def population_file(folder, first=GOOD, **changes):
    tables = {"north": first, "south": GOOD | changes}
    lines = [
        f"groups.{name}.{key} = {value}" for name in tables for key, value in tables[name].items() if value
    ]
    (path := folder / "population.toml").write_text("\n".join(lines))
    return str(path)


def printed(capsys, *arguments):
    assert run(["model", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def refusal(capsys, *arguments):
    assert run(["model", *arguments]) == 2
    out, error = capsys.readouterr()
    assert not out
    return error


def test_json(capsys):
    result = printed(capsys, "--scenario", "3", "--capacity", "80%", "--alpha", "inf")
    assert (result["schema"], result["alpha"], result["case"]) == (1, "inf", "c")
    assert result["groups"][1]["group"] == ["protected"]
    assert result["groups"][1]["precision"] == pytest.approx(0.75)
    assert result["parity_alpha"]["predictive_parity"]["ranges"] == [["inf", "inf"]]


def test_baselines_can_be_changed(capsys):
    result = printed(capsys, "--scenario", "1", "--capacity", "0.25", "--baselines", "3.913", "2")
    assert result == wf.scenario(1, (3.913, 2)).solve(0.25).to_dict() != wf.scenario(1).solve(0.25).to_dict()


def test_the_example_prints_within_80_columns(capsys):
    assert run(["model", str(EXAMPLE), "--capacity", "40%"]) == 0
    out = capsys.readouterr().out
    assert "unemployed" in out and max(map(len, out.splitlines())) <= 80


def test_without_qualified_shares_the_other_rates_are_null_with_a_reason(capsys, tmp_path):
    file = population_file(tmp_path)
    result = printed(capsys, file, "--capacity", "50%")
    assert result["rho"] is None and result["reason"]
    assert result["groups"][0]["precision"] is None and result["groups"][0]["reason"]
    assert list(result["parity_alpha"]) == ["demographic_parity"]
    assert wf.Population.read(file).sample(3).columns == ["group", "benefit", "baseline"]


def test_a_rate_that_one_of_two_groups_lacks_leaves_its_parity_undefined(capsys, tmp_path):
    file = population_file(tmp_path, GOOD | {"qualified": "0.5"}, qualified="0")
    found = printed(capsys, file, "--capacity", "50%")["parity_alpha"]["equal_opportunity"]
    assert found["closest"] is None and "fewer than two" in found["reason"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"share": "0.4"}, "shares sum to 0.9"),
        ({"share": "50"}, "share is 50"),
        ({"share": '"half"'}, "share is 'half'"),
        ({"baseline": "0"}, "baseline is 0"),
        ({"baseline": "nan"}, "baseline is nan"),
        ({"baseline": "true"}, "baseline is True"),
        ({"baseline": None}, "baseline is missing"),
        ({"benefit": "[1, 0]"}, "benefit runs from 1 to 0"),
        ({"benefit": "[1, 1]"}, "benefit runs from 1 to 1"),
        ({"benefit": "[-1, 1]"}, "benefit goes down to -1"),
        ({"benefit": "0.5"}, "benefit is 0.5"),
        ({"benefit": "{a = 1}"}, 'benefit has no key "distribution"'),
        ({"benefit": '{distribution = "norm"}'}, "benefit goes down to -inf"),
        ({"benefit": '{distribution = "lognormal"}'}, 'Did you mean "lognorm"'),
        ({"benefit": '{distribution = "beta", a = 2}'}, 'benefit lacks "b"'),
        ({"benefit": '{distribution = "beta", a = 2, b = -1}'}, "benefit has parameters"),
        ({"benefit": '{distribution = "expon", mean = 2}'}, 'unknown key "mean"'),
        ({"benefit": '{distribution = "expon", scale = "2"}'}, "Give a number"),
        ({"qualified": "1.5"}, "qualified is 1.5"),
        ({"benfit": "[0, 1]"}, 'unknown key "benfit". Did you mean "benefit"?'),
    ],
)
def test_a_bad_group_is_named_with_its_key(capsys, tmp_path, changes, words):
    error = refusal(capsys, population_file(tmp_path, **changes), "--capacity", "50%")
    assert '"south"' in error and words in error


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no named groups"),
        (b"a,b", "not TOML"),
        (b"\xff\xfe", "not TOML"),
        (b"[group.a]", 'key "group"'),
    ],
)
def test_a_bad_file(capsys, tmp_path, content, words):
    (file := tmp_path / "bad.toml").write_bytes(content)
    assert words in refusal(capsys, str(file), "--capacity", "50%")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--capacity 50%", "either a population file or --scenario"),
        ("a.toml --scenario 1 --capacity 50%", "either a population file or --scenario"),
        ("absent.toml --capacity 50%", "Cannot read"),
        ("--scenario 4 --capacity 50%", "Choose 1, 2 or 3"),
        ("--scenario 1 --capacity 60", "Give a share"),
        ("--scenario 1 --capacity 1e-12", "less extreme"),
        ("--scenario 1 --capacity 60% --alpha nan", "alpha is"),
        ("--scenario 3 --capacity 60% --baselines 1 0.5", "positive utilities"),
    ],
)
def test_bad_flags(capsys, arguments, words):
    assert words in refusal(capsys, *arguments.split())


def test_people_who_share_one_benefit_at_the_cut_off_are_refused():
    lump = SimpleNamespace(ppf=lambda share: share - np.clip(share - 0.51, 0, 0.03))
    with pytest.raises(wf.InputError, match=r'"all".*too concentrated'):
        wf.Population({"all": wf.Group(share=1, baseline=1, benefit=lump)}).solve(0.47)


def test_bad_arguments_in_python():
    with pytest.raises(wf.InputError, match=r'"all".*not continuous'):
        wf.Population({"all": wf.Group(share=1, baseline=1, benefit=stats.poisson(3))})
    with pytest.raises(wf.InputError, match=r'"all".*no quantiles'):
        wf.Population({"all": wf.Group(share=1, baseline=1, benefit=stats.beta)})
    with pytest.raises(wf.InputError, match=r'"new".*qualified is missing'):
        new = wf.Group(share=1 / 3, baseline=1, benefit=(0, 1))
        wf.Population({"old": wf.scenario(1).groups["nonprotected"], "new": new})
    with pytest.raises(wf.InputError, match="n is 0"):
        wf.scenario(1).sample(0)


def test_the_manuals_example_runs():
    page = Path(__file__).parents[1] / "docs" / "model.md"
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed
