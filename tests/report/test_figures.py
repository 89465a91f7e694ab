import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from support import run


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
    for name in results._analysis.task.figures:
        if name not in ("grid", "spread") or "grid" in settings:
            figure = results.figure(name)
            assert isinstance(figure, Figure)
            assert all(len(ax.get_yticks()) <= 14 for ax in figure.axes)


def test_a_method_keeps_its_colour_and_a_figure_its_numbers():
    results = run(seeds=30, methods=["aps", "lac"], alpha=[0.1, 0.2])
    running = results.figure("convergence", alpha=0.2).axes[1].lines[-1]
    assert running.get_ydata()[-1] == pytest.approx(results.summary.coverage[3])
    bar = results.figure("sizes").axes[1].patches[0]
    assert to_hex(bar.get_facecolor()) == to_hex(running.get_color())
    assert results.figure("law")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="Did you mean 'law'"):
        results.figure("lwa")
