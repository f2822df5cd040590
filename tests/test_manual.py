"""The examples in the README and the manual run as written, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import welfair as wf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(page, id=page.name)
    for page in PAGES
    if re.search("^```(python|sh)$", page.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    wf.loan_book().write_csv("loans.csv")
    names = {}
    for language, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("welfair ") and " paper " not in line:  # the paper has tests of its own
                ran = cli(*shlex.split(line, comments=True)[1:])
                assert ran.status == 0, (line, ran.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
