"""Any flag can come from a config file."""

import json
import shutil
from pathlib import Path

import pytest

import welfair as wf
from welfair._spec import commands, verbs

PEOPLE = (
    "sex;region;status;repaid;income;day;p;n;x\n"
    "F;N;Approved;1;10;02/01/2025;0,9;3;1\nF;S;Refused;1;20;03/01/2025;0,4;2;1\nF;N;Refused;0;5;01/01/2025;0,2;4;0\n"
    "M;S;Approved;0;30;04/01/2025;0,6;5;4\nM;N;Approved;1;15;05/01/2025;0,8;1;1\nX;S;Refused;0;25;06/01/2025;0,1;2;0\n"
)
READING = {
    "unknown": ["X"],
    "encoding": "cp1252",
    "decimal": ",",
    "date-format": "%d/%m/%Y",
    "earliest-year": 1930,
    "missing": ["?"],
    "keep-totals": True,
    "separator": ";",
    "seed": 3,
    "min-group": 2,
}
SCORE = {
    "columns": "sex,region,status,repaid,income,day,p,n,x",
    "score": "p",
    "gain": 3,
    "loss": 0.5,
    "baseline": "income",
    "qualified": "repaid",
    "calibrate": True,
}
ROWS = {
    "where": "day > '2025-01-01'",
    "count": "n",
    "weight": "income",
    "reference": ["sex=F"],
    "tolerance": 0.2,
}
TABLE = {"file": "people.csv", "group": ["sex"], "json": True, **READING}
BENEFIT = {"benefit": "p", "baseline": "income"}
JOBS = [
    (
        "audit",
        TABLE
        | SCORE
        | ROWS
        | {"decision": "status=Approved", "alpha": 2, "within": "region", "resamples": 40},
    ),
    (
        "audit",
        TABLE
        | {
            "count": "n",
            "selected": "x",
            "ll144": True,
            "exclude-small": True,
            "hide-below": 7,
            "report": "out.html",
        },
    ),
    (
        "audit",
        TABLE
        | BENEFIT
        | {"file": "people.xlsx", "sheet": "2025", "decision": "repaid", "welfare": "leximin"}
        | {"require": ["demographic_parity.difference < 90%"]},
    ),
    (
        "sweep",
        TABLE | SCORE | ROWS | {"capacity": "50%", "alphas": "0,1,inf", "resamples": 40, "plot": "out.svg"},
    ),
    (
        "sweep",
        TABLE | BENEFIT | {"file": "people.xlsx", "sheet": "2025", "capacity": 2, "welfare": "kolm-pollak"},
    ),
    (
        "select",
        TABLE
        | SCORE
        | {
            "capacity": 0.5,
            "alpha": 0.5,
            "fill": True,
            "where": "n > 1",
            "parity": "demographic_parity",
            "tolerance": 0.4,
        },
    ),
    (
        "select",
        TABLE
        | BENEFIT
        | {
            "file": "people.xlsx",
            "sheet": "2025",
            "cost": "n",
            "budget": 6.5,
            "welfare": "kolm-pollak:1",
            "output": "out.csv",
        },
    ),
    ("model", {"scenario": 2, "baselines": (2, 1), "capacity": "40%", "alpha": 0.5, "json": True}),
    ("model", {"file": "population.toml", "capacity": 0.3}),
    ("demo", {"output": "out.csv", "report": "out.html"}),
]
SPECS = {
    "audit": (verbs.AuditSpec, commands.AuditCommand),
    "sweep": (verbs.SweepSpec, commands.SweepCommand),
    "select": (verbs.SelectSpec, commands.FileCommand),
    "model": (commands.ModelCommand,),
    "demo": (commands.DemoCommand,),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """It holds the job's files, and is not the working directory."""
    import polars as pl

    job = tmp_path / "job"
    job.mkdir()
    (job / "people.csv").write_text(PEOPLE)
    pl.read_csv(job / "people.csv", separator=";", decimal_comma=True).write_excel(
        job / "people.xlsx", "2025"
    )
    shutil.copy(Path(__file__).parent.parent / "examples" / "population.toml", job)
    monkeypatch.chdir(tmp_path)
    return job


def config(folder, keys):
    text = (
        keys
        if isinstance(keys, str)
        else "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    )
    (folder / "job.toml").write_text(text)
    return folder / "job.toml"


def as_flags(keys):
    for key, value in keys.items():
        if key == "file":
            yield value
        elif isinstance(value, tuple):
            yield from (f"--{key}", *value)
        else:
            for each in value if isinstance(value, list) else [value]:
                yield f"--{key}" if each is True else f"--{key}={each}"


def outputs(folder):
    found = {path.name: path.read_bytes() for path in folder.glob("out.*")}
    for name in found:
        (folder / name).unlink()
    return found


@pytest.mark.parametrize("verb", SPECS)
def test_the_jobs_here_use_every_flag(verb):
    used = {key.replace("-", "_") for name, keys in JOBS if name == verb for key in keys}
    assert used == {option.name for spec in SPECS[verb] for option in spec.options()}


@pytest.mark.parametrize(("verb", "keys"), JOBS)
def test_a_config_does_what_its_flags_do(cli, folder, monkeypatch, verb, keys):
    saved, written = cli(verb, "--config", config(folder, keys)), outputs(folder)
    monkeypatch.chdir(folder)
    typed = cli(verb, *as_flags(keys))
    assert (saved.status, saved.out.replace(f"{folder}/", "")) == (0, typed.out)
    assert written == outputs(folder)
    assert set(written) == {value for value in keys.values() if str(value).startswith("out.")}


def test_the_papers_folder_comes_from_a_config(cli, folder):
    ran = cli("paper", "--config", config(folder, {"output": "people.csv/figures"}))
    assert ran.status == 2 and f'Cannot make the folder "{folder}/people.csv/figures"' in ran.err


def test_the_command_line_overrides_a_value_a_list_a_switch_and_the_file(cli, folder, saved):
    path = config(folder, TABLE | {"group": ["sex", "region"], "decision": "repaid", "ll144": True})
    found = cli("audit", "--config", path, "--group", "region", "--ll144=false", "--min-group", 30).json
    assert ([table["by"] for table in found["tables"]], found["min_group"], found["seed"]) == (
        [["region"]],
        30,
        3,
    )
    assert "ll144" not in found
    assert cli("audit", saved("sex;region;repaid\nF;N;1\n").name, "--config", path).json["people"] == 1


def test_an_empty_flag_drops_a_key(cli, folder):
    keys = {"decision": "repaid", "where": "region=N", "require": ["demographic_parity.ratio > 1"]}
    ran = cli("audit", "--config", config(folder, TABLE | keys), "--where", "", "--require", "")
    assert (ran.status, ran.json["people"]) == (0, 6)


def test_the_report_gives_a_command_that_needs_no_config(cli, folder):
    cli(
        "audit",
        "--config",
        config(folder, {"file": "people.csv", "group": "sex", "decision": "repaid", "report": "r.html"}),
    )
    assert (
        "welfair audit people.csv --group sex --decision repaid --report report.html"
        in (folder / "r.html").read_text()
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('gruop = "sex"', 'Did you mean "group"?'),
        ("minimum_group = 3", 'Did you mean "min-group"?'),
        ("capacity = 3", "It is for select and sweep"),
        (r'report = "out\report.html"', "forward slashes"),
        ('config = "other.toml"', "does not take"),
        ('[audit]\ngroup = "sex"', "Remove the line [audit]"),
        ("min-group = 1\nmin_group = 2", "twice"),
        ('ll144 = "no"', "Give true or false"),
        ("min-group = true", "whole number"),
        ('seed = "7"', 'seed is the text "7"'),
        ('decision = ["a", "b"]', "not a list"),
        ("group = {sex = 1}", "not a table"),
        ("report = 3", "file's name"),
        ("alpha = nan", "from 0"),
        ("group = sex", "is not TOML"),
        ('file = "C:\\Users\\me.csv"', "forward slashes"),
        ("format = 2", "Upgrade welfair"),
        ('decision = "hired"', 'is in "'),
        ('decision = "repaid"\nreport = "job.toml"', "is the config file"),
    ],
)
def test_a_bad_config_gets_one_message(cli, folder, text, said):
    path = config(folder, text)
    ran = cli("audit", folder / "people.csv", "--group", "sex", "--config", path)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert said in ran.err and path.read_text() == text


def test_a_config_may_be_missing_or_saved_by_notepad(cli, folder):
    assert "Check the name" in cli("audit", "--config", "absent.toml").err
    assert "Name the file to read" in cli("audit", "--config", config(folder, "")).err
    path = config(folder, "")
    path.write_bytes('File = "people.csv"\r\nGroup = "sex"\r\nDecision = "repaid"\r\n'.encode("utf-8-sig"))
    assert cli("audit", "--config", path, "--json").json["people"] == 6
    path.write_bytes('group = "sex"'.encode("utf-16"))
    assert "Save it as UTF-8" in cli("audit", "--config", path).err


def test_a_file_of_format_1_still_opens(cli, folder):
    path = shutil.copy(Path(__file__).parent / "stored" / "config-format-1.toml", folder)
    expected = wf.audit(
        folder / "people.csv",
        group=["sex", "region"],
        decision="status=Approved",
        qualified="repaid",
        reference="sex=M",
        min_group=2,
        date_format="%d/%m/%Y",
        where="day >= '2025-01-02'",
        benefit=2,
        baseline="income",
        alpha="inf",
        ll144=True,
        require="demographic_parity.difference <= 1",
    )
    assert cli("audit", "--config", path).json == expected.to_dict()
    assert expected.people == 5 and (folder / "report.html").exists()
