"""The table and the figures at the size of a paper's column, and labels that are mathematics."""

import re
import shutil
import subprocess
from pathlib import Path

import conformal_study as cs
import pytest
from conformal_study.report.figures.lettering import text, wrapped
from hypothesis import given
from hypothesis import strategies as st
from legibility import faults_of
from matplotlib.cbook import is_math_text
from matplotlib.colors import to_hex
from matplotlib.text import Text
from support import pool, row, run, saved

AWKWARD = "[a]_b & 5% #1 {x} $y$ ~^\\ <|> --α* ϵ ℓ ≈ q̂ x₂ 𝛼 ✓"
LONG = "MyVeryLongMethodNameWithoutAnyBreak"
MANY = ["coverage", "avgC", "oneC", "SSC", "covgap", "empty", "accuracy", "SSC_pooled"]


@pytest.fixture(scope="module")
def paper():
    methods = [
        "naive",
        {"name": "lac", "latex": r"\hat q_\lambda"},
        {"name": "aps", "label": AWKWARD},
        {"name": "margin", "label": LONG},
        {"name": "raps", "latex": r"Ours\_1 ($|λ|$)", "sweep": {"penalty": [0.001, 0.1]}},
    ]
    data = [
        {"name": "few_1", **saved(*pool(300, 3))},
        {"name": "many", **saved(*pool(900, 9))},
        {"name": "made", "rows": 300},
    ]
    metrics, models = {"name": "avgC", "latex": r"\bar{C}"}, {"name": "oracle", "latex": "p^*"}
    return run(seeds=30, methods=methods, data=data, metrics=metrics, models=models)


@pytest.fixture(scope="module")
def intervals():
    return run(seeds=4, alpha=[0.05, 0.1, 0.2], data={"source": "series"}, models="linear")


def test_latex_is_set_as_mathematics_and_all_else_as_text(paper):
    latex = paper.table().to_latex(wide=True)
    for part in (r"$\hat q_\lambda$", r"& $\bar{C}$ &", r"model $p^*$", r"\$y\$", r"few\_1"):
        assert part in latex
    assert r"Ours\_1 ($|\mbox{$\lambda$}|$) (penalty=0.1)" in latex
    assert r"| Ours_1 ($\vert λ\vert $) (penalty=0.1)" in paper.table().to_markdown()
    texts = {own.get_text() for own in paper.figure("grid", metrics="avgC").findobj(Text)}
    assert {
        r"$\hat q_\lambda$",
        r"$\bar{C}$",
        "made\n$p^*$",
        "Ours_1 ($|λ|$) (penalty=0.1)",
    } < texts
    assert paper.summary.method[1] == "lac"


def test_a_figure_falls_back_on_the_label_where_matplotlib_lacks_a_command():
    results = run(seeds=2, methods={"name": "lac", "latex": r"\textsc{Lac} $\alpha$"})
    assert r"\textsc{Lac} $\alpha$" in results.table().to_latex()
    with pytest.warns(UserWarning, match="cannot set the `latex` of lac"):
        assert results.figure("sizes").axes[0].get_title() == "lac"


def test_a_caption_a_label_and_decimals(paper):
    latex = paper.table("coverage").to_latex(caption="90% of α", label="tab:a_b", decimals=2)
    assert "\\caption{90\\% of $\\alpha$}\n\\label{tab:a_b}" in latex
    assert ("Promises nothing" in latex, "rounds to 0 is left out" in latex) == (True, True)
    assert {len(own) for own in re.findall(r"& \d\.(\d+)", latex)} == {2}
    assert f"& {row(paper, data='many', method='lac').coverage:.2f}" in latex
    for keys, message in [
        ({"label": "a}b"}, "label cannot"),
        ({"decimals": -1}, "decimals cannot"),
        ({"columns": "dta"}, "Did you mean 'data'"),
    ]:
        with pytest.raises(ValueError, match=message):
            paper.table().to_latex(**keys)


def test_data_sets_side_by_side(paper, intervals):
    lines = paper.table(["coverage", "oneC"]).to_markdown(columns="data", decimals=4).splitlines()
    assert lines[0].startswith("| method | few_1: coverage | few_1: oneC | many: coverage |")
    means = [float(own) for own in re.findall(r"\| \**(\d\.\d+)", lines[3])]
    own = paper.summary.query("method == 'lac'")[["coverage", "oneC"]]
    assert means == pytest.approx(own.to_numpy().ravel(), abs=5e-5)
    assert "saved probabilities for few_1 and many; model oracle for made" in lines[-1]
    assert paper.table("oneC").to_latex(columns="data").count("naive") == 1
    too_wide = paper.table(MANY).to_latex(columns="data", decimals=4)
    alone = re.findall(r"^ & \\multicolumn\{8}{c}{(\S*)} \\\\$", too_wide, re.MULTILINE)
    assert set(alone) == {r"few\_1", "many", "made"}
    for value in paper.summary.avgC:
        assert f"{value:.4f}" in too_wide
    with pytest.raises(ValueError, match="one data set"):
        intervals.table().to_latex(columns="data")


def test_the_command_has_the_same_choices(cli):
    run("out", seeds=3, data=[{"name": "few", "rows": 200}, {"name": "many", "rows": 300}])
    table, keys = cs.load("out").table(), {"caption": "Mine", "decimals": 1, "columns": "data"}
    keys["bold"] = "none"
    command = "table out --caption Mine --decimals 1 --columns data --bold none"
    assert cli(f"{command} --wide --label t").out == table.to_latex(**keys, wide=True, label="t")
    assert cli(f"{command} --format markdown").out == table.to_markdown(**keys)


def compiled(preamble, floats):
    """The exit status of pdfLaTeX, and what it found too large."""
    body = r"\clearpage".join(floats)
    text = rf"\documentclass{preamble}\begin{{document}}{body}\end{{document}}"
    Path("t.tex").write_text(text, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, input=b"")
    return done.returncode, re.findall(rb"Overfull.*|Float too large.*", done.stdout)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_tables_fit_two_columns_with_booktabs_alone_and_any_page_with_graphicx(
    paper, intervals, here
):
    tables = [paper.table(), paper.table(versus="lac"), intervals.table()]
    floats = [table.to_latex(wide=wide) for table in tables for wide in (False, True)]
    floats += [intervals.table("width").to_latex(), paper.table("oneC").to_latex(columns="data")]
    two_columns = r"[twocolumn]{article}\usepackage{booktabs}\textwidth=6.75in\columnsep=0.25in"
    assert compiled(two_columns, floats) == (0, [])
    many = paper.table(MANY)
    floats += [many.to_latex(columns="data"), many.to_latex(decimals=6, caption=AWKWARD, label="a")]
    assert compiled(r"[12pt]{article}\usepackage{booktabs,graphicx}", floats) == (0, [])


def test_a_table_is_one_float_which_spans_both_columns_if_it_must(intervals):
    five = ["coverage", "width", "interval_score", "infinite", "median_width"]
    narrow, wide = (intervals.table(own).to_latex() for own in (five[:2], five))
    assert re.findall(r"\\begin{(.*?)}", narrow) == ["table", "tabular"]
    assert re.findall(r"\\begin{(.*?)}", wide) == ["table*", "tabular"]
    assert r"& interval\_score &" in wide


def test_a_table_taller_than_a_page_goes_on_in_a_second_float_and_loses_no_row():
    many = run(seeds=2, methods={"name": "raps", "sweep": {"penalty": range(60)}})
    latex = many.table("coverage").to_latex()
    assert re.findall(r"penalty=(\d+)", latex) == list(map(str, range(60)))
    assert latex.count(r"\begin{table}") == 2


def test_a_narrow_figure_leaves_out_what_a_page_cannot_hold(intervals):
    with pytest.warns(UserWarning, match="only the metrics SSC, width"):
        figure = intervals.figure("distributions", width=2.3, metrics=["SSC", "width", "empty"])
    assert [ax.get_xlabel() for ax in figure.axes] == ["SSC", "width"]
    assert (figure.get_figheight() <= 8, faults_of(figure, dpi=100)) == (True, [])
    with pytest.warns(UserWarning, match="only the methods"):
        assert intervals.figure("bands", width=2.3).get_figheight() <= 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "width"),
    [("sweep", 3.25), ("scatter", 3.25), ("verdicts", 2.5), ("law", 3.25), ("efficiency", 6.75)],
)
def test_a_figure_has_the_width_that_is_asked_and_legible_text(paper, name, width):
    methods = ["naive", "lac", LONG, "raps(penalty=0.001)", "raps(penalty=0.1)"]
    metrics = ["oneC", "covgap"] if name in ("sweep", "scatter") else None
    figure = paper.figure(name, width=width, cell="many", methods=methods, metrics=metrics)
    assert (figure.get_figwidth(), faults_of(figure)) == (width, [])


def test_the_figures_of_other_tasks_fit_a_column_too(intervals, here):
    scores = run(seeds=5, data={"source": "rare-events"}, models=None)
    maps = run(seeds=2, methods=["naive", "lac"])
    for results, name in [(intervals, "time"), (scores, "trade-off"), (maps, "map")]:
        figure = results.figure(name, width=3.25, methods=list(results.summary.method.unique()[:3]))
        assert faults_of(figure, dpi=100) == []
    figure.savefig("f.pdf")
    assert b"/MediaBox [ 0 0 234 " in Path("f.pdf").read_bytes()


def test_a_cell_is_chosen_by_its_name_and_a_width_is_checked(paper):
    by_name, by_number = (paper.figure("verdicts", cell=cell) for cell in ("many", 1))
    assert by_name.get_label() == by_number.get_label()
    assert "data = many" in by_name.get_label()
    for keys, message in [({"cell": "mny"}, "Did you mean 'many'"), ({"width": 0}, "inches")]:
        with pytest.raises(ValueError, match=message):
            paper.figure("law", **keys)


def looks_in(results, **keys):
    (legend,) = results.figure("efficiency", **keys).legends
    return {
        label.get_text(): (to_hex(line.get_color()), line.get_marker(), line.get_linestyle())
        for label, line in zip(legend.get_texts(), legend.legend_handles, strict=True)
        if label.get_text() in set(results.summary.method)
    }


def test_a_method_keeps_its_look_as_the_study_grows_and_shrinks(here):
    def stored(*methods):
        run("out", seeds=2, alpha=[0.1, 0.2], methods=methods)
        return looks_in(cs.load("out"))

    first = stored("margin", "raps")
    grown = stored("saps", "margin", "lac", "top-k", "raps", "aps")
    assert first.items() < grown.items()
    assert stored("raps", "top-k").items() < grown.items()
    assert stored("aps", "top-k", "saps", "margin", "lac", "raps") == grown
    assert looks_in(cs.load("out"), methods="top-k") == {"top-k": grown["top-k"]}
    colours, markers, _ = zip(*grown.values(), strict=True)
    assert len(set(colours)) == len(set(markers)) == 6
    in_memory = run(seeds=2, alpha=[0.1, 0.2], methods=["lac", "margin", "raps", "saps"])
    assert first.items() < looks_in(in_memory).items()
    assert in_memory.figure("convergence").axes[1].lines[-1].get_color() == first["margin"][0]


@given(st.text("ab $_-(:\\", max_size=80), st.floats(0.5, 3))
def test_wrapping_loses_no_letter_and_makes_no_mathematics(name, width):
    lines = wrapped(text(name, 300, 1), 7, width)
    assert "".join(lines.split()) == "".join(name.replace("$", r"\$").split())
    assert not any(is_math_text(line) for line in lines.split("\n"))
