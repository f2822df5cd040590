"""The program in a process of its own: signals, full devices, code pages and redirected input."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import welfair as wf

SELECT = ["--benefit", "gain", "--baseline", "1", "--capacity", "1"]
PEOPLE = "sex,gain,hired\nF,1,1\nM,2,0\n"


def python(*arguments, **more):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | more
    return subprocess.run([sys.executable, *map(str, arguments)], check=False, **options)


def test_an_audit_prints_under_cp1252():
    code = "import welfair as wf; print(wf.audit(wf.loan_book(), group='sex', decision='approved'))"
    ran = python("-c", code, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert ran.returncode == 0 and b"-----" in ran.stdout


def test_the_redirected_input_is_not_replaced(saved):
    path = saved(PEOPLE)
    with path.open() as file:
        ran = python("-m", "welfair", "select", "-", *SELECT, "--output", path, stdin=file)
    assert (ran.returncode, path.read_text()) == (2, PEOPLE)


def test_a_read_only_target_is_not_replaced(cli, saved):
    (target := saved("kept", "out.csv")).chmod(0o444)
    assert "read-only" in cli("select", saved(PEOPLE), *SELECT, "--output", target).err
    assert target.read_text() == "kept"


def test_a_target_that_is_open_elsewhere(saved, tmp_path, monkeypatch):
    def locked(draft, _):
        assert draft.parent == tmp_path
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(wf.InputError, match="such as Excel, close it"):
        wf.select(saved(PEOPLE), benefit="gain", baseline=1, capacity=1, output=tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs Linux's full device")
def test_a_full_or_closed_output_is_no_failed_condition(saved):
    audit = ["-m", "welfair", "audit", saved(PEOPLE), "--group", "sex", "--decision", "hired"]
    with Path("/dev/full").open("w") as full:
        runs = [python(*audit, stdout=full), python(*audit, preexec_fn=lambda: os.close(1))]
    assert [(ran.returncode, ran.stderr.count(b"\n")) for ran in runs] == [(2, 1), (2, 1)]


def test_termination_leaves_no_rows_behind(saved, tmp_path):
    code = (
        "import os; from welfair._cli.main import main; os.fsync = lambda _: os.kill(os.getpid(), 15); main()"
    )
    ran = python("-c", code, "select", saved(PEOPLE), *SELECT, "--output", tmp_path / "out.csv")
    assert ran.returncode == 128 + signal.SIGTERM
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]
