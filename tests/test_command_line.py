import os
import resource
import shlex
import signal
import subprocess
import sys

import polars as pl
import pytest

import welfair as wf

PEOPLE = "g,d,y,a,b,s\nA,1,1,3,2,9\nA,0,1,1,2,5\nB,1,0,2,1,7\nB,1,1,1,1,8\nB,0,0,-0.5,1,1\n"
AUDIT = ["--group", "g", "--decision", "d"]
SELECT = ["--benefit", "a", "--baseline", "b", "--capacity", "2"]


def test_the_demo_prints_a_command_that_gives_the_same_findings(cli, tmp_path):
    demo = cli("demo")
    lines = demo.out.splitlines()
    assert "synthetic" in lines[0]
    assert len(lines) <= 50
    assert max(map(len, lines)) <= 80
    _, verb, _, *flags = shlex.split(demo.out[demo.out.index("welfair audit") :].replace("\\\n", ""))
    wf.loan_book().write_csv(tmp_path / "loans.csv")
    findings = demo.out[demo.out.index("Findings") : demo.out.index("Alpha is")]
    assert findings in cli(verb, tmp_path / "loans.csv", *flags).out


@pytest.mark.parametrize("command", ["demo", "audit", "select", "sweep", "model", "paper"])
def test_help_has_an_example(cli, command):
    assert f"welfair {command} " in cli(command, "--help").words.partition("For example")[2]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["audit", "absent.csv", *AUDIT], "Check the name"),
        (["audit", "FILE", "--group", "sex", "--decision", "d"], "The columns are"),
        (["audit", "FILE", "--group", "g"], "--decision"),
        (["audit", "FILE", "--decision", "d"], "--group"),
        (["audit", "FILE", *AUDIT, "--qualified", "a"], "yes/no"),
        (["audit", "FILE", *AUDIT, "--benefit", "a"], "no default"),
        (["audit", "FILE", *AUDIT, "--alpha", "2"], "no default"),
        (["audit", "FILE", *AUDIT, "--reference", "g=C"], '"g=A"'),
        (["audit", "FILE", *AUDIT, "--count", "a"], "whole number"),
        (["audit", "FILE", *AUDIT, "--min-group", "-1"], "whole number"),
        (["audit", "FILE", *AUDIT, "--require", "demographic_parity.rato > 0.8"], "Did you mean"),
        (["audit", "FILE", *AUDIT, "--require", "demographic_parity.ratio > 80"], "0.8 for 80%"),
        (["audit", "FILE", *AUDIT, "--require", "equalized_odds.ratio > 0.8"], "--qualified"),
        (["audit", "FILE", *AUDIT, "--report", "FILE"], "is the input"),
        (["audit", "FILE", *AUDIT, "--nonsense"], "--help"),
        (["select", "FILE", *SELECT, "--alpha", "-1"], "from 0"),
        (["select", "FILE", *SELECT, "--alpha", "nan"], "from 0"),
        (["select", "FILE", *SELECT, "--welfare", "kolm"], "Choose from"),
        (["select", "FILE", *SELECT[:-1], "9"], "at most 5"),
        (["select", "FILE", *SELECT[:-2]], "--capacity"),
        (["select", "FILE", *SELECT, "--output", "FILE"], "is the input"),
        (["select", "FILE", *SELECT, "--output", "out.docx"], ".parquet"),
        (["select", "FILE", *SELECT, "--parity", "demographic_parity"], "--group"),
        (["sweep", "FILE", "--group", "g", *SELECT, "--alphas", "0,x"], "from 0"),
    ],
)
def test_bad_input_gets_one_message_with_its_remedy(cli, saved, arguments, remedy):
    path = saved(PEOPLE)
    ran = cli(*(path if word == "FILE" else word for word in arguments))
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert remedy in ran.err
    assert path.read_text() == PEOPLE


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("demographic_parity.ratio >= 0.75", 0),
        ("demographic_parity.ratio >= 0.8", 1),
        ("demographic_parity.verdict != gap", 0),
        ("equalized_odds.verdict != gap", 1),  # undefined
        ("demographic_parity.large_groups.ratio > 0", 1),
    ],
)
def test_the_gate(cli, saved, condition, status):
    ran = cli("audit", saved(PEOPLE), *AUDIT, "--qualified", "y", "--require", condition)
    assert (ran.status, "FAILED" in ran.out) == (status, bool(status))


def test_the_gate_holds_every_table_to_the_condition():
    people = {"s": list("FFMM"), "r": list("xyxy"), "d": [1, 0, 0, 1]}
    result = wf.audit(people, group=["s", "r"], decision="d", require="demographic_parity.ratio >= 0.8")
    assert [check.passed for check in result.checks] == [True, True, False]


def test_local_law_144_scores_and_small_categories(cli, saved):
    rows = (
        [("A", score) for score in range(60)]
        + [("B", score) for score in range(20, 60)]
        + [("C", 99), (None, 0)]
    )
    path = saved(pl.DataFrame(rows, ["g", "s"], orient="row").write_csv())
    flags = ["audit", path, "--group", "g", "--ll144", "--score", "s", "--json"]
    (table,) = cli(*flags).json["ll144"]
    assert (table["kind"], table["median"], table["unknown"]) == ("scoring", 34.5, 1)
    assert [row["impact_ratio"] for row in table["categories"]] == [25 / 60, 25 / 40, 1]
    (table,) = cli(*flags, "--exclude-small").json["ll144"]
    assert [(row["rate"], row["impact_ratio"]) for row in table["categories"]] == [
        (25 / 60, 2 / 3),
        (25 / 40, 1),
        (1, None),
    ]


def test_the_output_keeps_every_row_and_column(cli, saved, tmp_path):
    path = saved("id,rank,a,a,note\n007,first,1.50,1.50,-3\n008,second,2,2,@cmd\n009,third,2,2,\n")
    assert (
        cli(
            "select",
            path,
            "--benefit",
            "a",
            "--baseline",
            "1",
            "--capacity",
            "2",
            "--output",
            tmp_path / "o.csv",
        ).status
        == 0
    )
    assert (tmp_path / "o.csv").read_text() == (
        "id,input_rank,a,a,note,selected,chance,rank\n007,first,1.50,1.50,-3,false,0.0,3\n"
        "008,second,2,2,'@cmd,true,1.0,1\n009,third,2,2,,true,1.0,1\n"
    )


def test_tidy_tables_always_have_the_same_columns(saved):
    plain = wf.audit(saved(PEOPLE), group="g", decision="d")
    full = wf.audit(saved(PEOPLE), group=["g", "y"], decision="d", qualified="y", benefit="a", baseline="b")
    assert (plain.groups.schema, plain.parity.schema) == (full.groups.schema, full.parity.schema)
    assert "--benefit" in str(plain)


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("mishap", ["killed", "disk full"])
def test_an_interrupted_write_leaves_the_earlier_file_whole(tmp_path, kind, mishap):
    """A limit on file size stops the write part-way: with an error, or by a signal that kills the process."""
    wf.loan_book(3000).write_csv(tmp_path / "loans.csv")
    output = tmp_path / f"out.{kind}"
    output.write_text("the earlier result")
    action = "SIG_DFL" if mishap == "killed" else "SIG_IGN"
    program = (
        f"import signal, welfair._cli.main as cli; signal.signal(signal.SIGXFSZ, signal.{action}); cli.main()"
    )
    flags = ["--benefit", "amount", "--baseline", "income", "--capacity", "9", "--output", output]
    ran = subprocess.run(
        [sys.executable, "-B", "-c", program, "select", tmp_path / "loans.csv", *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert output.read_text() == "the earlier result"
    assert ran.returncode == (-signal.SIGXFSZ if mishap == "killed" else 2)
    assert "Traceback" not in ran.stderr
    assert mishap == "killed" or sorted(path.name for path in tmp_path.iterdir()) == [
        "loans.csv",
        output.name,
    ]


def test_long_work_shows_a_bar_on_a_terminal_and_ends_cleanly_on_ctrl_c(tmp_path):
    wf.loan_book(500).write_csv(tmp_path / "loans.csv")
    flags = ["--group", "sex", "--decision", "approved", "--benefit", "amount", "--baseline", "income"]
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "welfair", "audit", tmp_path / "loans.csv", *flags, "--resamples", "10000"],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Resampling" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"stopped" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown


def test_exactly_four_fifths_passes_with_weights_too():
    people = {"g": list("AAAAABBBB"), "d": [1, 1, 1, 0, 0, 1, 1, 1, 0]}
    assert wf.audit(
        people, group="g", decision="d", weight="0.3", require="demographic_parity.ratio >= 80%"
    ).passed


def test_the_two_percent_rule_counts_only_people_with_a_decision():
    people = {"g": ["A"] * 197 + ["B"] * 3, "d": [1] * 97 + [None] * 100 + [0] * 3}
    (table,) = wf.audit(people, group="g", decision="d", ll144=True, exclude_small=True).ll144
    assert table.categories[1].impact_ratio == 0


def test_the_demo_replaces_only_its_own_file(cli, saved, tmp_path):
    mine = saved("id,approved\n1,yes\n", "loans.csv")
    assert cli("demo", "--output", mine).status == 2
    assert mine.read_text() == "id,approved\n1,yes\n"
    assert [cli("demo", "--output", tmp_path / "book.csv").status for _ in range(2)] == [0, 0]


def test_help_describes_each_command_and_its_flags(cli):
    assert "Show each group's fair rate" in cli("--help").words
    assert "welfair sweep people.csv" in cli("sweep", "--help").words


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--report", "page.pdf"], "name it .html"),
        (["extra"], "repeat a flag"),
        ([], 'add --count "Freq"'),
        (["--qualified", "failed"], "each name the good outcome"),
        (["--reference", "g=B"], "Against the reference"),
    ],
)
def test_likely_mistakes_are_named(cli, saved, flags, said):
    rows = "A,1,0,1\n" * 40 + "A,0,1,1\n" * 10 + "B,1,1,1\n" * 20 + "B,0,0,1\n" * 20 + "C,0,1,1\n" * 40
    ran = cli("audit", saved("g,hired,failed,Freq\n" + rows), "--group", "g", "--decision", "hired", *flags)
    assert said in " ".join((ran.out + ran.err).split())
