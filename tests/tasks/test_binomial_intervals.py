"""The experiment that ships in simulations/."""

import html
import re
from pathlib import Path

import conformal_study as cs
import pytest
from conformal_study.design.studyfile import read_settings
from support import ROOT, row

BINOMIAL = read_settings(ROOT / "simulations/binomial-intervals.toml")


@pytest.fixture(scope="module")
def binomial():
    return cs.run(cs.Study(**BINOMIAL | {"grid": {"data.n": [20, 50]}}), jobs=1)


@pytest.mark.parametrize(
    ("method", "covered", "width", "verdict"),
    [("wald", 0.87604, 0.23426, "violated"), ("clopper-pearson", 0.98875, 0.29193, "holds")],
)
def test_binomial_intervals_against_their_exact_sums(binomial, method, covered, width, verdict):
    found = row(binomial, method=method, cell=0)
    assert found.covered == pytest.approx(covered, abs=4 * found.covered_se)
    assert found.width == pytest.approx(width, abs=4 * found.width_se)
    assert found.covered_lower < covered < found.covered_upper
    assert (found.verdict, found.recommended) == (verdict, verdict == "holds")
    assert (found.quantity, found.target, found.bounds) == ("covered", 0.95, "betting")


def test_the_page_speaks_of_the_experiment_alone(binomial, here):
    page = binomial.report("out").read_text(encoding="utf-8")
    text = html.unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL))
    text += repr(binomial) + " ".join([*binomial.summary, *binomial.claims])
    assert re.findall(r"\b(?:sets?|class\w*|\w*calibrat\w*|coverage|models?)\b", text) == []
    assert "wald breaks its promise" in text
    assert len(list(Path("out/figures").glob("*.pdf"))) == 4
    assert r"wald\textsuperscript{\dag{}}" in Path("out/table.tex").read_text(encoding="utf-8")


def test_the_command_checks_and_replays(cli):
    command = ["run", str(ROOT / "simulations/binomial-intervals.toml"), "--out", "out"]
    command += ["--seeds", "800", "--jobs", "1", "--no-report"]
    assert (cli(command).status, cli([*command, "--check"]).status) == (0, 1)
    assert "Seed 7 of cell 1 equals" in cli("replay out --seed 7 --cell 1").out
