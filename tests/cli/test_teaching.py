import json
import re

import conformal_study as cs
import pytest
from conformal_study.inference.planning import coverage_range
from conformal_study.report.example import page
from conformal_study.report.example import run as example_run
from conformal_study.report.pages import page as report_page
from scipy import stats
from support import run, verdict

# As the example is taught: accuracy, naive, the first row's p-values, lac, aps-shortcut.
TAUGHT = {
    0.5: "0.845  0.965 0.4825 1.6  0.6745 0.0049 0.0007 0.0319  "
    "0.9475 0.63875 1.4 0.8462  0.995 2.44125",
    0.8: "0.65375  0.96625 0 2.95  0.4303 0.0333 0.0215 0.2651  0.95 0 2.57125 0.9299  0.9725 3.14",
}
needs_libsvm = pytest.mark.skipif(
    not example_run.has_libsvm_probabilities(), reason="the taught numbers are libsvm's"
)


def assert_taught(numbers, sigma):
    found = [numbers["accuracy"], *(numbers[f"naive_{m}"] for m in ("coverage", "oneC", "avgC"))]
    found += numbers["first_p_values"]
    found += [numbers[f"lac_{m}"] for m in ("coverage", "oneC", "avgC", "SSC")]
    found += [numbers[f"aps_shortcut_{m}"] for m in ("coverage", "avgC")]
    assert found == pytest.approx(list(map(float, TAUGHT[sigma].split())), abs=0.00005)


@needs_libsvm
def test_the_example_page_and_its_numbers(cli, here, monkeypatch):
    monkeypatch.setitem(page._SHORTCUT_STUDY, "seeds", 30)  # none of its numbers is taught
    assert cli("example --out lesson").status == 0
    assert_taught(json.loads((here / "lesson/numbers.json").read_text()), 0.5)
    text = (here / "lesson/index.html").read_text()
    assert (text.count("<h2>"), text.count("<img"), "0.9475" in text) == (8, 7, True)


@needs_libsvm
def test_the_example_at_the_other_sigma():
    assert_taught(page.numbers_of(example_run.run_example(0.8)), 0.8)


def test_the_example_without_libsvm_probabilities(cli, here, short_example):
    assert "svm model stands in" in cli("example").err
    assert "svm model stands in" in (here / "reports/example/index.html").read_text()
    numbers = json.loads((here / "reports/example/numbers.json").read_text())
    assert numbers["accuracy"] == pytest.approx(0.845, abs=0.02)


def test_the_example_replaces_no_stranger(cli, here):
    (here / "index.html").write_text("mine")
    assert cli("example --out .").status == 2
    assert cli("example --sigma -1").status == 2


def test_calibration_size_against_another_implementation():
    sizes = [cs.calibration_size(0.1, slack, 0.9) for slack in (0.1, 0.05, 0.01, 0.005)]
    assert sizes == [11, 90, 2429, 9733]


@pytest.mark.parametrize(
    "arguments", [(0, 0.1, 0.9), (0.1, 0, 0.9), (0.1, 0.1, 90), (0.1, 1e-9, 0.9)]
)
def test_calibration_size_refuses_the_impossible(arguments):
    with pytest.raises(ValueError, match="alpha|slack|confidence|more than"):
        cs.calibration_size(*arguments)


def test_the_range_of_one_run_against_scipy():
    expected = stats.betabinom(800, 1369, 72).interval(0.9)
    assert coverage_range(0.05, 1440, 800, 0.9) == tuple(count / 800 for count in expected)
    assert coverage_range(0.05, 1440, None, 0.9) == pytest.approx(
        stats.beta(1369, 72).interval(0.9)
    )


def test_plan_reassures_and_its_seeds_suffice(cli):
    text = cli("plan --alpha 0.05 --calibration 1440 --test 800").out
    low, high = map(float, re.search(r"between (\S+) and (\S+)", text).groups())
    assert low < 0.9475 < high
    assert "in 46%" in text
    seeds = int(re.search(r"about (\d+) seeds", text)[1])
    studies = stats.betabinom(800, 1369, 72).rvs((500, seeds), random_state=0) / 800
    verdicts = [verdict(study, 0, 0.05, 1440, 800).verdict for study in studies]
    assert verdicts.count("holds") / 500 == pytest.approx(0.9, abs=0.06)
    assert "at least 19" in cli("plan --alpha 0.05 --calibration 10").out


def test_a_page_over_several_studies(cli, here, monkeypatch):
    monkeypatch.setattr(report_page, "save_pictures", lambda *_: [])  # only the overview matters
    run("all/a b", question="First?")
    run("all/second", question="Second?", headline="sizes")
    assert cli("report all").status == 0
    text = (here / "all/index.html").read_text()
    assert re.findall(r'href="([^#"]+)"', text) == ["a%20b/index.html", "second/index.html"]
    assert re.findall(r'alt="(.+?)"', text) == ["Coverage over seeds", "Set sizes"]
    assert (here / "all/a b/index.html").exists()


def test_the_page_over_several_studies_says_what_the_font_lacks(cli, here, monkeypatch):
    monkeypatch.setattr(report_page, "save_pictures", lambda *_: [])
    run("all/one", methods={"name": "lac", "label": "方法"}, headline="verdicts")
    assert "draws them as boxes" in cli("report all").err
    assert "draws them as boxes" in (here / "all/index.html").read_text(encoding="utf-8")
