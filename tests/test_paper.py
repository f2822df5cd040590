"""`welfair paper`: its files, and its verdicts against values worked out independently."""

from pathlib import Path
from xml.etree import ElementTree

import altair as alt
import polars as pl
import pytest
from scipy import stats

import welfair as wf
from welfair._cli.main import run
from welfair._paper.study import Study
from welfair._present.charts import style

PUBLISHED = Path(__file__).parents[1] / "docs" / "figures"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    output = tmp_path_factory.mktemp("paper") / "new" / "figures"
    assert run(["paper", "--output", str(output)]) == 0
    return output


def verdicts(folder, words):
    findings = pl.read_csv(folder / "findings.csv")
    return findings.filter(pl.col("claim").str.contains(words), benefits="uniform")


@pytest.mark.parametrize("number", range(1, 10))
def test_each_figure_has_a_title_a_legend_and_its_data(folder, number):
    text = " ".join(ElementTree.parse(folder / f"figure-{number}.svg").getroot().itertext())
    assert f"Figure {number}." in text and "calibrated" in text
    assert "role-legend" in (folder / f"figure-{number}.svg").read_text(encoding="utf-8")
    assert (folder / f"figure-{number}.png").read_bytes().startswith(b"\x89PNG")
    assert len(pl.read_csv(folder / f"figure-{number}.csv")) > 100


def test_the_figures_hold_the_models_numbers(folder):
    fair = pl.read_csv(folder / "figure-1.csv").filter("fair", group="protected")
    assert fair["case"].to_list() == ["a", "b", "c"]
    assert fair["nonprotected_rate"].to_list() == pytest.approx([0.375, 0, 0.1661], abs=5e-5)
    crossings = pl.read_csv(folder / "figure-3.csv").filter("demographic_parity", group="protected")
    assert crossings["alpha"].to_list() == pytest.approx([0.8331, 0.3056, 2.3033], abs=5e-5)
    assert crossings["selection_rate"].to_list() == pytest.approx([0.6] * 3)
    curve = pl.read_csv(folder / "figure-5.csv").filter(pl.col("capacity").is_in([0.65, 0.8]), scenario=3)
    assert curve["alpha"].to_list() == [pytest.approx(3.7316, abs=5e-5), None]


def test_findings_are_tried_on_each_pair_and_can_fail(folder):
    assert verdicts(folder, "No alpha gives demographic parity")["holds"].to_list() == [True] * 3
    failing = verdicts(folder, "needs a larger alpha than in scenario 1")
    assert failing["holds"].to_list() == [False] * 3
    assert "0.562 against 0.724" in failing["evidence"][0]
    assert len(verdicts(folder, "Non-uniform")) == 3


def test_the_skewed_study_is_scipys_beta():
    groups = {
        "nonprotected": wf.Group(share=2 / 3, baseline=1.202, benefit=stats.beta(2, 4, 0.5, 0.5)),
        "protected": wf.Group(share=1 / 3, baseline=0.6, benefit=stats.beta(2, 4, -0.5, 1.5)),
    }
    expected = [group.selection_rate for group in wf.Population(groups).solve(0.6).groups]
    assert Study(shape="skewed").rates(3, 0.6, 1) == pytest.approx(expected)


def test_the_published_findings_are_current(folder):
    assert (folder / "findings.md").read_text() == (PUBLISHED / "findings.md").read_text()


def test_an_output_that_is_a_file_is_refused(capsys, tmp_path):
    (file := tmp_path / "taken").write_text("mine")
    assert run(["paper", "--output", str(file)]) == 2
    assert "Cannot make the folder" in capsys.readouterr().err and file.read_text() == "mine"


def test_a_chart_is_saved_by_its_ending(tmp_path):
    chart = style.styled(alt.Chart(pl.DataFrame({"x": [1]})).mark_point().encode(x="x:Q"))
    style.save(chart, tmp_path / "chart.PDF")
    assert (tmp_path / "chart.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(wf.InputError, match="End the name"):
        style.save(chart, tmp_path / "chart.jpg")
