import conformal_study as cs
import numpy as np
import pytest
from conformal_study.report.figures import draw
from conformal_study.report.view import choose_view
from conformal_study.store import outputs
from matplotlib import rcParams
from matplotlib.colors import to_hex
from scipy.stats import betabinom
from support import pool, row, run, saved


def draw_all(view):
    return ((name, drawn) for name in view.figures if (drawn := draw(name, view)))


@pytest.fixture(scope="module")
def three():
    """The probabilities are too sure of themselves, so naive covers too little."""
    p, y = pool(600)
    sharp = p**4 / (p**4).sum(axis=1, keepdims=True)
    return run(
        seeds=40,
        tolerance=0.05,
        methods=["naive", "aps", "lac"],
        data=saved(sharp, y),
        split={"calibration": 199, "test": 300},
    )


def every_figure(results):
    return {name: drawn.figure for name, drawn in draw_all(choose_view(results._analysis))}


def labels(figure):
    return [label.get_text() for legend in figure.legends for label in legend.get_texts()]


def markers(ax):
    return [line for line in ax.lines if line.get_marker() not in ("None", "x", "|", "_")]


def joining_lines(ax):
    """Lines through data, which leaves out those that mark a target."""
    drawn = [line for line in ax.lines if line.get_transform() == ax.transData]
    return [line for line in drawn if line.get_linestyle() != "None"]


@pytest.mark.parametrize(
    "settings",
    [
        {"seeds": 1, "methods": "lac", "data": {"rows": 30, "classes": 2}, "split": {"test": 1}},
        {"data": {"rows": 400, "classes": 300}, "grid": {"split.calibration": [5, 50]}},
    ],
    ids=["one of everything", "many classes in a grid"],
)
def test_every_figure_draws_at_the_extremes(settings):
    results = run(**{"methods": "aps", **settings})
    drawn = every_figure(results)
    assert {"law", "verdicts", "sizes", "classes", "map"} <= drawn.keys()
    assert ("spread" in drawn) == ("grid" in settings)
    assert all(len(ax.get_yticks()) <= 14 for figure in drawn.values() for ax in figure.axes)


def test_a_method_keeps_its_colour_and_a_figure_its_numbers():
    results = run(seeds=30, methods=["aps", "lac"], alpha=[0.1, 0.2])
    running = results.figure("convergence", alpha=0.2).axes[1].lines[-1]
    assert running.get_ydata()[-1] == pytest.approx(results.summary.coverage[3])
    bar = results.figure("sizes").axes[1].patches[0]
    assert to_hex(bar.get_facecolor()) == to_hex(running.get_color())
    assert results.figure("law")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="Did you mean 'law'"):
        results.figure("lwa")


def test_chosen_methods_keep_their_look_and_fill_the_legend_alone():
    twins = [{"name": "lac", "label": label} for label in ("first", "second")]
    results = run(methods=["naive", *twins])
    whole, part = results.figure("efficiency"), results.figure("efficiency", methods="second")
    (only,), among = markers(part.axes[0]), markers(whole.axes[0])[2]
    assert (only.get_color(), only.get_marker()) == (among.get_color(), among.get_marker())
    assert labels(part) == ["second", "undecided", "1−α = 0.9", "± 2 standard errors"]
    assert len(results.figure("law", methods=["naive", "second"]).axes) == 2


@pytest.mark.parametrize(
    ("methods", "message"),
    [("lca", "Did you mean 'lac'"), (["aps", "raps"], "raps"), ([], "a list"), (3, "a list")],
)
def test_unknown_methods_are_named(three, methods, message):
    with pytest.raises(ValueError, match=message):
        three.figure("law", methods=methods)


def test_the_caption_states_the_setting_and_the_figure_has_no_footer():
    results = run(alpha=[0.1, 0.2], grid={"data.sigma": [0.5, 0.9]}, methods="lac")
    figure = results.figure("law", cell=1, alpha=0.2)
    for part in ("Gaussians", "data.sigma = 0.9", "model oracle", "α = 0.2", "12 seeds"):
        assert figure.get_label().count(part) == 1
    assert [own.get_text() for own in figure.texts] == ["Coverage of one seed", "Share of seeds"]
    assert "sigma" not in results.figure("grid", metrics="avgC").get_label()


def test_one_metric_is_drawn_against_another_with_two_errors_to_each_side(three):
    summary, (ax,) = three.summary, three.figure("scatter", metrics=["oneC", "covgap"]).axes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("oneC", "covgap")
    points = np.concatenate([line.get_xydata() for line in markers(ax)])
    assert points == pytest.approx(summary[["oneC", "covgap"]].to_numpy())
    lengths = [np.ptp(bars.get_segments(), axis=1).sum(axis=1) for bars in ax.collections]
    assert lengths == pytest.approx(4 * summary[["oneC_se", "covgap_se"]].to_numpy().T)
    assert three.figure("scatter", metrics="covgap").axes[0].get_xlabel() == "avgC"


@pytest.mark.parametrize(
    ("name", "metrics", "message"),
    [
        ("distributions", "covgpa", "Did you mean 'covgap'"),
        ("scatter", ["avgC", "SSCV"], "--metric SSCV"),
        ("scatter", ["avgC", "shortfall"], "shortfall has no value"),
        ("scatter", [], "a list"),
        ("scatter", None, "two metrics"),
        ("law", "avgC", "takes no metrics"),
    ],
)
def test_metrics_that_cannot_be_drawn_are_named(three, name, metrics, message):
    with pytest.raises(ValueError, match=message):
        three.figure(name, metrics=metrics)


def test_verdicts_at_many_alphas_keep_some_and_the_chosen_one():
    results = run(seeds=2, alpha=[0.05 * k for k in range(1, 12)])
    names = results.figure("verdicts", alpha=0.1).axes[0].get_yticklabels()
    assert [own.get_text() for own in names[1::3]] == [f"lac, α = 0.{k}" for k in range(1, 6)]


@pytest.mark.parametrize("name", ["law", "convergence", "sizes", "classes"])
def test_the_panels_of_methods_have_the_same_axes(three, name):
    axes = three.figure(name).axes
    assert len(axes) == 3
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in axes}) == 1


def test_the_law_that_is_drawn_is_the_beta_binomial(three):
    filled, outline = three.figure("law").axes[2].patches
    exact, edges, _ = outline.get_data()
    assert exact == pytest.approx(np.diff(betabinom(300, 180, 20).cdf(edges * 300)))
    shares = np.histogram(three.replications.query("method == 'lac'").coverage, edges)[0] / 40
    assert filled.get_data().values == pytest.approx(shares)


def test_a_violin_spans_the_seeds_of_its_method(three):
    settings = dict(rcParams)
    outlines = [
        own.get_paths()[0].vertices for own in three.figure("distributions").axes[0].collections[:3]
    ]
    seeds = three.replications.groupby("method", sort=False).coverage
    assert [own[:, 0].min() for own in outlines] == pytest.approx(seeds.min().tolist())
    assert [own[:, 0].max() for own in outlines] == pytest.approx(seeds.max().tolist())
    assert [own[:, 1].mean() for own in outlines] == pytest.approx([0, 1, 2], abs=0.01)
    assert dict(rcParams) == settings


def test_names_are_not_joined_but_numbers_are():
    named = run(methods="lac", grid={"split.leakage": [False, True]}, models="logistic", seeds=3)
    axes = named.figure("grid").axes
    assert not any(joining_lines(ax) for ax in axes)
    drawn = [markers(ax)[0].get_xdata()[0] for ax in axes[::4]]
    assert drawn == pytest.approx(named.summary.coverage.tolist())
    scaled = run(methods="lac", grid={"data.sigma": [0.9, 0.3, 0.5]}, seeds=3)
    (line,) = joining_lines(scaled.figure("grid").axes[0])
    assert line.get_xdata().tolist() == [0.3, 0.5, 0.9]


def test_methods_and_promises_differ_without_colour(three):
    assert three.summary.verdict.tolist() == ["violated", "holds", "holds"]
    figure = three.figure("verdicts")
    drawn = markers(figure.axes[0])
    assert len({line.get_marker() for line in drawn}) == 3
    assert [line.get_markerfacecolor() == "white" for line in drawn] == [True, False, False]
    assert labels(figure) == ["promise kept", "no promise, misses its target", "tolerance"]


def test_covering_without_a_promise_is_no_promise_kept():
    results = run(seeds=40, methods="naive", data=saved(*pool()))
    assert row(results).verdict == "holds"
    assert labels(results.figure("verdicts")) == ["no promise", "tolerance"]


def test_a_method_is_drawn_against_its_own_target():
    results = run(seeds=3, methods=["lac", "lac-cv+"], models="logistic")
    own = row(results, method="lac-cv+")
    assert own.target < 0.85
    ax = results.figure("verdicts").axes[0]
    assert markers(ax)[1].get_xdata() == pytest.approx([own.coverage - own.target])
    assert f"target {own.target:.3g}" in ax.get_yticklabels()[1].get_text()
    assert results.figure("law").axes[1].lines[-1].get_xdata()[0] == own.target


def test_several_data_sets_lead_with_a_row_of_panels_each():
    data = [
        {"name": "few", **saved(*pool(classes=3))},
        {"name": "many", **saved(*pool(500, 40))},
        {"name": "made", "rows": 300},
    ]
    study = cs.Study(seeds=3, alpha=0.1, methods=["lac", "aps"], models="oracle", data=data)
    results = cs.run(study, jobs=1)
    name, drawn = next(draw_all(choose_view(results._analysis)))
    table = np.reshape(drawn.figure.axes, (3, -1))
    size = [ax.get_title() for ax in table[0]].index("avgC")
    assert name == "grid"
    rows = results.summary.n_calibration
    assert f"{rows.min()} to {rows.max()} calibration" in drawn.caption
    assert [axes[-1].get_ylabel() for axes in table] == ["few", "many", "made\noracle"]
    assert not any(joining_lines(ax) for ax in table.flat)
    assert len({ax.get_xlim() for ax in table[:, 0]}) == 1
    assert len({ax.get_xlim() for ax in table[:, size]}) == 3
    sizes = [line.get_xdata()[0] for ax in table[:, size] for line in markers(ax)]
    assert sizes == pytest.approx(results.summary.avgC.tolist())


def test_many_methods_get_a_row_each():
    twins = [{"name": "lac", "label": f"twin {i}"} for i in range(16)]
    results = run(seeds=4, methods=["aps", *twins], data=saved(*pool()))
    shaded = {
        name: results.figure(name).axes[0].collections[0].get_array()
        for name in ("law", "sizes", "size-coverage", "classes", "convergence")
    }
    assert [len(values) for values in shaded.values()] == [18, 17, 17, 17, 17]
    assert shaded["convergence"][:, -1].tolist() == pytest.approx(results.summary.coverage.tolist())
    assert shaded["classes"].ravel().tolist() == pytest.approx(results.classes.coverage.tolist())
    mean_sizes = shaded["sizes"].data @ np.arange(shaded["sizes"].shape[1])
    assert mean_sizes == pytest.approx(results.summary.avgC.to_numpy())


def test_a_page_is_drawn_again_only_if_it_would_differ(cli, here, monkeypatch, only_figures):
    only_figures("law")
    run("out", methods="lac")
    assert "Wrote" in cli("report out").out
    pdf = here / "out/figures/law.pdf"
    assert b"/FontFile2" in pdf.read_bytes()
    assert "Up to date" in cli("report out").out
    pdf.unlink()
    assert "Wrote" in cli("report out").out
    assert pdf.exists()
    monkeypatch.setattr(outputs, "version", lambda name: "99")
    assert "Wrote" in cli("report out").out
