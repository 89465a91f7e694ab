import itertools
import re
import shlex
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.auditing.scope import PROMISES, scope_of, situations_of
from conformal_study.report.words.evidence import WORDINGS
from scipy import stats
from support import ROOT, claim

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, start=None, stop=None):
    """A page's code, from the heading `start` up to the heading `stop`."""
    text = page.read_text(encoding="utf-8")
    first, last = (heading and text.index(f"\n## {heading}\n") for heading in (start, stop))
    return re.findall(r"```(\w+)\n(.*?)```", text[first:last], re.DOTALL)


def follow(page, cli, seeds=3, start=None, stop=None):
    """Run a page's examples in order. Returns the names that its Python code has defined."""
    names = {"__name__": "__main__"}
    for language, text in blocks(ROOT / "docs" / page, start, stop):
        if file := re.match(r"# (\w+\.\w+)\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                exec(text, names)
        elif language == "sh":
            command = shlex.split(text, comments=True)[1:]
            quick = ["--seeds", str(seeds), "--jobs", "1", "--no-report"] * (command[0] == "run")
            assert cli(command + quick).status == ("# exit status 1" in text), text
    return names


def test_the_walk_to_the_right_split_shows_what_it_says(cli):
    follow("table.md", cli, seeds=30, start="Several rows for each customer")
    leaky, by_group = (cs.load(f"reports/{name}").summary for name in ("leaky", "by-group"))
    assert (leaky.verdict[0], by_group.coverage[1] > 0.87) == ("violated", True)
    south = cs.load("reports/by-region").claims.query("group == 'south'")
    assert (south.verdict == "violated").tolist() == [True, False]


def test_the_walk_through_time_shows_what_it_says(cli):
    follow("forecasts.md", cli, stop="Quantile forecasts")
    assert re.search(r"Use absolute-\w+-mondrian", repr(cs.load("reports/backtest")))
    follow("new-method.md", cli, start="Your own online form")
    control, integral, tracking = cs.load("reports/control").summary[1:4].itertuples()
    assert (integral.coverage, integral.width) == pytest.approx((tracking.coverage, tracking.width))
    assert control.recommended


def test_the_walk_through_quantiles_shows_what_it_says(cli):
    follow("forecasts.md", cli, start="Quantile forecasts")
    answer = repr(cs.load("reports/hub"))
    assert "too little at every level" in answer and "run low" in answer
    assert blocks(ROOT / "docs/forecasts.md", "Quantile forecasts")[2][1].strip() in answer
    assert list(pd.read_csv("repaired.csv"))[-6:-3] == ["lower_90", "upper_90", "lower_80"]


def test_the_walk_to_a_recommendation_shows_what_it_says(cli):
    follow(
        "saved-outputs.md", cli, seeds=30, start="Choose a method", stop="Features and embeddings"
    )
    results = cs.load("reports/patients")
    assert results.summary.query("recommended").method.tolist() == ["lac-classwise"]
    assert results.claims.query("method == 'lac' and group == 'ill'").coverage.item() < 0.15


def test_the_walk_to_production_shows_what_it_says(cli):
    names = follow("production.md", cli, seeds=30)
    printed = re.findall(r"`(conformal-study .*)`", repr(cs.load("reports/held-out")))
    assert printed == [blocks(ROOT / "docs/production.md")[2][1].strip()]
    assert list(pd.read_csv("sets.csv")) == ["ticket", "channel", "bug", "invoice", "login"]
    assert names["sets"].to_numpy().tolist() == [[True, False, True]]
    earlier = Path("watch/earlier/1/index.html").read_text(encoding="utf-8")
    assert "since about batch 2 (friday.csv" in earlier and "clearly for channel = phone" in earlier
    assert cs.load_calibration("aci.json").thresholds.n.item() == 401
    friday = repr(cs.load("reports/held-out-on-friday"))
    assert "channel = phone" in friday.split("Recalibrate")[0]
    assert cli(shlex.split(re.findall(r"`conformal-study (.*)`", friday)[0])).status == 0


def test_the_walk_through_a_shift_shows_what_it_says(cli):
    follow("saved-outputs.md", cli, seeds=30, start="A known shift")
    plain, weighted = cs.load("reports/shipped").summary.itertuples()
    assert (plain.verdict, weighted.method, weighted.recommended) == (
        "violated",
        "absolute-weighted",
        True,
    )


def test_the_walk_to_a_threshold_shows_what_it_says(cli):
    follow("scores.md", cli, seeds=300, stop="Answer only when sure")
    follow("scores.md", cli, seeds=300, start="Losses")
    assert cs.load("reports/payments").summary.recommended.sum() == 4
    assert pd.read_csv("flagged.csv").query("kind == 'fraud'").flagged.mean() == 361 / 400
    assert cs.load("reports/losses").summary.recommended.tolist() == [False, True, True]
    assert cs.load("reports/tuned").summary.verdict[1] == "violated"


def test_the_walk_to_abstention_shows_what_it_says(cli):
    follow("scores.md", cli, seeds=150, start="Answer only when sure", stop="Losses")
    results = cs.load("reports/marked")
    assert results.summary.recommended.tolist() == [False, False, True]
    law = results.claims.query("group == 'law' and quantity == 'FDP'")
    assert (law.estimate > 0.13).tolist() == [True, True, False]
    assert "for topic = law has been" in Path("watch/index.html").read_text(encoding="utf-8")


def test_the_walk_to_new_customers_in_a_second_file_shows_what_it_says(cli):
    follow("designs.md", cli)
    given = cs.load("reports/spring-on-summer").summary.set_index("order").loc["given"]
    assert given.recall == pytest.approx(0.935, abs=0.0005) and given.verdict == "holds"


def test_the_walk_through_runs(cli, here, monkeypatch):
    monkeypatch.setattr(cs, "run", partial(cs.run, jobs=1))  # workers take seconds to start
    follow("saved-outputs.md", cli, stop="Choose a method")
    follow("saved-outputs.md", cli, start="Features and embeddings", stop="A known shift")
    follow("table.md", cli, stop="Several rows for each customer")
    names = follow("new-method.md", cli, stop="Your own online form")
    for name in ("growers", "wine", "mine", "guesses", "piped", "noisy", "slabs", "bands"):
        assert pd.read_csv(f"reports/{name}/summary.csv").failed.sum() == 0
    assert cs.load("reports/slabs").summary.worst_slab.notna().all()
    assert cs.load("reports/bands").summary.one_sided.tolist() == [0, 0, 1]
    assert "rural" in set(cs.load("reports/clinics").claims.claim)
    assert cs.load("reports/truth").summary.shortfall.notna().all()
    assert names["results"].summary.avgC[1] == 2
    assert (here / "sizes.pdf").exists()


def test_the_walk_to_a_paper_gives_a_table_and_figures(cli, here):
    summary = follow("paper.md", cli, seeds=30)["results"].summary
    assert (summary.data.unique().tolist(), summary.failed.sum()) == (["digits", "wine"], 0)
    assert summary.query("method == 'ratio'").coverage.tolist() == pytest.approx(
        [0.9] * 2, abs=0.03
    )
    table = Path("reports/paper/table.tex").read_text(encoding="utf-8")
    assert len(re.findall(r"^\$p/p_\{\\max\}\$", table, re.MULTILINE)) == 2
    assert r"naive\textsuperscript{\dag{}\ddag{}}" in table
    assert "difference from lac" in Path("gains.tex").read_text(encoding="utf-8")
    assert r"\label{tab:sizes}" in Path("sizes.tex").read_text(encoding="utf-8")
    assert "raps(penalty=0.01)" in cs.load("reports/penalty").summary.method.tolist()
    for name in ("data-sets.pdf", "wine-sizes.pdf"):
        assert (here / name).read_bytes().startswith(b"%PDF")


def test_the_experiments_show_what_they_say(cli):
    follow("experiments.md", cli, seeds=600)
    normal, _, shrunk = cs.load("reports/means").summary.query("cell == 0").itertuples()
    exact = 1 - 2 * stats.t.sf(stats.norm.ppf(0.975), 4)
    assert (round(exact, 2), normal.verdict, shrunk.cause) == (0.88, "violated", "bias")
    assert normal.coverage == pytest.approx(exact, abs=4 * normal.coverage_se)
    assert "Use means:student in both settings" in cs.load("reports/means").answer
    assert cs.load("reports/simulated").summary["data.n"].tolist() == [10, 10, 40, 40]
    assert cs.load("reports/power").summary.promise.tolist() == ["at most", "none", "none"]


def test_the_manual_explains_every_status_that_a_reader_can_meet():
    page = (ROOT / "docs/verdict.md").read_text(encoding="utf-8")
    parts = "always_failed", "overall", "broken_in_part", "broken", "keeps_promise", "promised"
    parts += ("long_run", "only_in_subgroups")
    claims, met = [claim(), claim(quantity="risk", side="at most")], set()
    for words, own, verdict, tested, ample, *flags in itertools.product(
        WORDINGS.values(), claims, ["holds", "violated", "inconclusive"], *[[0, 1]] * 10
    ):
        first = SimpleNamespace(claim=own, verdict=verdict, run=tested, needs_resampling=tested)
        first.margin, first.misses = SimpleNamespace(lower=ample), lambda times, own=ample: own
        row = SimpleNamespace(first=first, verdict=verdict, **dict(zip(parts, flags, strict=True)))
        met.add(words(None, []).status(row).text)
    met = {re.sub("long-run promise|promise to subgroups", "no promise", text) for text in met}
    assert [text for text in met if f"| {text} |" not in page] == []


def situations_tried(promise="at least", regression=False, asks=()):
    scope = scope_of(0.1, regression, promise, delta=None, skip=(), strict=False)
    function = SimpleNamespace(kind=scope.kind, alpha=0.1, asks=set(asks))
    return {one.name for one in situations_of(function, scope, np.random.default_rng(0))}


def test_the_manual_lists_the_situations_that_an_audit_tries():
    page = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    section = page.split("\n## The situations\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (.+) \| (`.+`) \|$", section, re.MULTILINE)
    table = {case: set(re.findall("`(.+?)`", names)) for case, names in rows}

    def listed(*cases):
        return table["every function"].union(*(table[case] for case in cases))

    sets, intervals = ("sets and intervals", "sets"), ("sets and intervals", "intervals")
    takes = {
        own: f"a function that takes {own}"
        for own in ("features", "subgroups", "spreads", "quantiles")
    }
    by_promise = {
        "at least": listed(*sets),
        "exact": listed(*sets, "an exact promise"),
        "each class": listed(*sets, "a promise to each class"),
        "each subgroup": listed(*sets, "a promise to each subgroup", takes["subgroups"]),
        "precision": listed("decisions"),
        "risk": listed("losses"),
    }
    for promise in PROMISES:
        expected = by_promise.get(promise, listed("decisions", "decisions without a delta"))
        asks = ["subgroup"] * (promise == "each subgroup")
        assert situations_tried(promise, asks=asks) == expected, promise
    assert situations_tried(regression=True) == listed(*intervals)
    everything = situations_tried(regression=True, asks=["x", "subgroup", "spread", "quantiles"])
    assert everything == listed(*intervals, *takes.values())


def test_the_study_file_in_the_reference_is_valid(here):
    (here / "s.toml").write_text(blocks(ROOT / "docs/study-file.md")[0][1], encoding="utf-8")
    assert cs.Study.from_file("s.toml").seeds == 2000


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_manual_is_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= 23_000
