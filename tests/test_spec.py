"""Each option is declared once, and every front end follows it."""

import ast
import inspect
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import welfair as wf
from welfair._base.mentions import as_flag
from welfair._spec.options import REQUIRED
from welfair._spec.verbs import AuditSpec, SelectSpec, SweepSpec

SOURCE = Path(wf.__file__).parent
VERBS = {"audit": AuditSpec, "select": SelectSpec, "sweep": SweepSpec}
PEOPLE = {"g": ["A", "B"], "d": [1, 0], "a": [1, 2], "b": [0, 1]}


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_keywords_are_its_specs_options(verb):
    _, *keywords = inspect.signature(getattr(wf, verb)).parameters.values()
    defaults = {each.name: REQUIRED if each.default is each.empty else each.default for each in keywords}
    assert defaults == {option.name: option.default for option in VERBS[verb].options()}


@pytest.mark.parametrize("verb", VERBS)
def test_every_parameter_is_documented_in_python_and_in_the_help(cli, verb):
    docs, help = getattr(wf, verb).__doc__, cli(verb, "--help").words
    for name in inspect.signature(getattr(wf, verb)).parameters:
        assert re.search(rf"^{name} : .+\n    \S", docs, re.MULTILINE), name
        assert name == "data" or f"{as_flag(name, '')} " in help
    assert not re.search("--[a-z]", docs) and docs.isascii()


def test_a_shared_flag_needs_only_the_spec_and_the_signatures(tmp_path):
    copy = Path(shutil.copytree(SOURCE, tmp_path / "welfair", ignore=shutil.ignore_patterns("__pycache__")))

    def add(file, before, line):
        (copy / file).write_text((copy / file).read_text().replace(before, f"{line}\n{before}", 1))

    add("_spec/parts.py", "    sheet:", '    time_zone: str | None = _reading(kinds.TEXT, "Of the dates.")')
    for verb in VERBS:
        add(f"_api/{verb}.py", "    sheet:", "    time_zone: str | None = None,")
    (tmp_path / "people.csv").write_text("g,d\nA,1\nB,0\n")
    (tmp_path / "job.toml").write_text('time-zone = "CET"')
    program = """
import welfair as wf
from welfair._cli.main import run
run(["select", "--help"])
print(wf.sweep.__doc__)
assert not run("audit people.csv --group g --decision d --config job.toml --report report.html".split())
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "--time-zone STR" in ran.stdout and "time_zone : str, optional\n    Of the dates." in ran.stdout
    assert "--time-zone CET" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("verb", "arguments", "argument", "in_python", "as_flags"),
    [
        (
            "audit",
            {"group": "g", "decision": "d", "min_group": -1},
            "min_group",
            "`min_group` is",
            "--min-group is",
        ),
        (
            "audit",
            {"group": "g", "decision": "d", "resamples": 5},
            "resamples",
            "resamples=200",
            "--resamples 200",
        ),
        (
            "audit",
            {"group": "g", "decision": "d", "exclude_small": True},
            "exclude_small",
            "ll144=True.",
            "Add --ll144.",
        ),
        ("audit", {"group": "g", "decision": "d", "ll144": "no"}, "ll144", "`ll144` is", "--ll144 is"),
        ("audit", {"group": "h", "decision": "d"}, "group", 'no column "h"', 'no column "h"'),
        ("audit", {"group": "g", "decision": "d", "where": "g=C"}, "where", "never holds", "never holds"),
        ("audit", {"group": "g", "decision": "a"}, "decision", 'decision="a=2"', '--decision "a=2"'),
        (
            "select",
            {"benefit": "a", "baseline": "b", "capacity": 1},
            "baseline",
            'baseline="b + 1000"',
            '--baseline "b + 1000"',
        ),
        (
            "sweep",
            {"group": "g", "benefit": "a", "baseline": 1, "capacity": 3},
            "capacity",
            "at most 2",
            "at most 2",
        ),
    ],
)
def test_an_error_names_its_argument_in_each_front_ends_own_way(
    verb, arguments, argument, in_python, as_flags
):
    with pytest.raises(wf.InputError) as raised:
        getattr(wf, verb)(PEOPLE, **arguments)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert error.argument == argument
        assert in_python in str(error) and "--" not in str(error) and repr(error).isascii()
        assert as_flags in error.spelled(as_flag)


def test_a_users_text_is_never_taken_for_an_argument(cli, saved):
    path = saved("g,d\nA,`count`\nB,--seed\n")
    with pytest.raises(wf.InputError, match='"--seed", "`count`"'):
        wf.audit(path, group="g", decision="d")
    assert '"--seed", "`count`"' in cli("audit", path, "--group", "g", "--decision", "d").err


def test_only_notes_and_the_command_line_spell_a_flag():
    """A note is part of the JSON, which is the same in every front end."""
    for path in SOURCE.rglob("*.py"):
        if "_cli" not in path.parts:
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Call) and "InputError" in ast.unparse(node.func):
                    assert not re.search("--[a-z]", ast.unparse(node)), path


def test_help_does_not_wait_for_the_numerical_libraries():
    program = "import sys, welfair._cli.main as cli; cli.run(['audit', '--help']); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


@pytest.mark.parametrize("limit", [1, 3])
def test_threads_follow_polars_limit(limit):
    program = """
import threading, time
from welfair._base import threads
print(len(set(threads.each(lambda _: time.sleep(0.05) or threading.get_ident(), range(12)))))
"""
    environment = os.environ | {"POLARS_MAX_THREADS": str(limit)}
    assert int(subprocess.check_output([sys.executable, "-c", program], env=environment)) == limit
