"""What `make lint` cannot see from the imports alone."""

import re
from pathlib import Path

import pytest

import welfair as wf

SOURCE = Path(wf.__file__).parent


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        (r"\._sums\b|\._of_subgroup\b|% (3\b|len\(LABELS)", "_parity/tally.py"),
        (r"(?i)\.implementation\b|is_duckdb|is_pyspark", "_engines/remote"),
        (r"\b(Memory|Remote)(Engine|Choice|Applicants|Selector)\b", "_engines"),
    ],
)
def test_it_is_known_only_at_home(pattern, home):
    knowing = [path for path in SOURCE.rglob("*.py") if re.search(pattern, path.read_text())]
    assert knowing and [path for path in knowing if not path.is_relative_to(SOURCE / home)] == []
