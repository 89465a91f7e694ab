import re

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import next_step, told
from scipy.stats import ttest_rel
from support import lac, pool, run, saved

NAMES = ["<b>", "$x_$", "=1+1"]


def test_a_report_is_whole_offline_and_keeps_text_as_text(cli, here):
    p, y = pool(classes=3)
    frame = pd.DataFrame(p, columns=NAMES).assign(y=np.array(NAMES)[y])
    methods = [{"name": "lac", "label": name} for name in NAMES[1:]]
    run("out", seeds=40, question="<script>?", methods=methods, data=saved(frame, "y"))
    assert cli("report out").status == 0
    page = (here / "out/index.html").read_text()
    assert "<script>" not in page
    assert "“&lt;b&gt;”" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    order = ["&lt;script&gt;?", "still undecided", "<figure", 'id="results"', 'id="choice"']
    order += ['id="figures"', 'id="design"', 'id="failures"', 'id="reproduce"']
    assert sorted(order, key=page.index) == order
    figures = {path.name for path in (here / "out/figures").iterdir()}
    assert {"law.png", "law.pdf", "classes.png", "verdicts.pdf"} <= figures
    assert page.count("<img") == page.count("<figcaption") == len(figures) / 2
    assert pd.read_csv("out/summary.csv").method.tolist() == ["$x_$", "'=1+1"]
    assert "'=1+1" in set(pd.read_csv("out/classes.csv")["class"])
    assert cs.load("out").summary.method.tolist() == NAMES[1:]


def test_a_report_of_nothing_but_failures(here):
    def broken(p_cal, y_cal, p_test, alpha):
        raise KeyError("<gone>")

    page = run(methods=broken).report("out").read_text()
    assert "broken has no results" in page
    assert "&lt;gone&gt;" in page


def test_a_report_replaces_no_stranger(here):
    (here / "index.html").write_text("mine")
    with pytest.raises(ValueError, match="is in the way"):
        run().report(here)
    run("other", alpha=0.2)
    with pytest.raises(ValueError, match="another study"):
        run().report("other")


def test_the_answer_follows_the_numbers():
    def tiny(p_cal, y_cal, p_test, alpha):
        return lac(p_cal, y_cal, p_test, 0.5)

    results = run(
        seeds=200,
        tolerance=0.02,
        methods=[tiny, "aps", "lac", {"name": lac, "label": "twin"}],
        data=saved(*pool()),
    )
    coverage = results.summary.coverage[0]
    broken, use, *others = results.answer.splitlines()
    assert broken == f"tiny breaks its promise: it covers {coverage:.3f} for a target of 0.9."
    kept = "aps, lac and twin keep their promise to include the true label for at least 90%"
    assert any(own.startswith(kept) for own in others)
    assert use.startswith("Use lac, ") and "twin is about as good" in told(results)
    assert "audit" in next_step(results)
    assert "<table>" in results._repr_html_()
    assert "seeds would decide" in told(run())


def test_differences_are_paired_and_leave_out_the_violated(here):
    results = run("out", seeds=60, methods=["lac", "aps", "naive"], data=saved(*pool(400, 30, 0.3)))
    assert results.summary.verdict[2] == "violated"
    pairs = pd.read_csv("out/comparisons.csv")
    assert pairs[["method", "other", "metric"]].to_numpy().tolist() == [
        ["lac", "aps", "avgC"],
        ["lac", "aps", "oneC"],
    ]

    sizes = results.replications.pivot(index="seed", columns="method", values="avgC")
    interval = ttest_rel(sizes.lac, sizes.aps).confidence_interval()
    assert (pairs.lower[0], pairs.upper[0]) == pytest.approx(tuple(interval))


def test_a_method_without_a_promise_wins_nothing():
    results = run(seeds=60, data=saved(*pool()), alpha=0.2)
    assert results.summary.verdict.tolist() == ["holds", "inconclusive", "inconclusive"]
    assert "lac and aps are still undecided" in results.answer
    assert "no promise: covers too much" in repr(results)
    assert not results.summary.recommended[0]
    assert "**" not in results.table("avgC").to_markdown().splitlines()[2]


def test_the_page_opens_briefly_and_states_its_whole_design(here, only_figures):
    only_figures()
    data, grid = (
        {"rows": 600, "covariate_shift": 3},
        {"data.sigma": [0.5, 0.8], "split.test": [99, 200]},
    )
    results = run(seeds=30, methods=["naive", "raps", "lac-weighted"], data=data, grid=grid)
    page = results.report("out").read_text()
    opening = page[: page.index("<details")]
    assert (
        opening.split('class="answer"')[1].split("</div>")[0].count("<p>")
        == len(results.answer.splitlines()) + 1
        <= 6
    )
    assert opening.count("<th>") <= 9
    assert all(
        part in page for part in ("covariate_shift = 3", "penalty = 0.01", "temperature = 1")
    )
