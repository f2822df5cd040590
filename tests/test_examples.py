"""The examples run, and their pages show what they print."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def tables(monkeypatch, capsys):
    def printed(script, folder):
        monkeypatch.setenv("WELFAIR_DATA", str(folder))
        runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
        return capsys.readouterr().out.strip().split("\n\n")

    return printed


def paragraphs(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8").strip().split("\n\n")


def test_the_trial(tables, data):
    printed = tables("trial.py", data)
    assert len(printed) == 3
    assert [each for each in paragraphs("utilities.md") if each in printed] == printed


def test_the_open_questions_on_the_scenarios(tables, tmp_path):
    printed = tables("open_questions.py", tmp_path)
    assert len(printed) == 4
    assert [each for each in paragraphs("open-questions.md") if each in printed] == printed


def test_the_open_questions_on_compas(monkeypatch, capsys, data):
    monkeypatch.setenv("WELFAIR_DATA", str(data))
    runpy.run_path(str(ROOT / "examples" / "open_questions.py"))["compas"]()
    printed = capsys.readouterr().out.strip().split("\n\n")
    assert len(printed) == 2
    assert [each for each in paragraphs("open-questions.md") if each in printed] == printed
