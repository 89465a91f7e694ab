"""Time and memory for a panel of forecasts, and how each form's time grows with the rows."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
from conformal_study.core.rows import CLASSES, GROUP
from conformal_study.methods.forms import every_form
from timing import answer_of, in_turns, processor_seconds, use_one_core

IN_TIME = ["--label", "y", "--time", "ds", "--cutoff", "cutoff", "--seeds", "30"]
# Series, steps and horizons, before and after the rows grow tenfold.
GROWTH = {
    "more series": ((100, 1000, 1), (1000, 1000, 1)),
    "a longer series": ((1, 100_000, 1), (1, 1_000_000, 1)),
    "a longer backtest": ((10, 1000, 10), (10, 10_000, 10)),
}


def backtest(series, steps, horizons):
    """Each series has its own noise, which grows with the horizon and over time."""
    rng = np.random.default_rng(0)
    ids, cutoffs, ahead = np.indices((series, steps, horizons)).reshape(3, -1)
    scale = rng.lognormal(0, 0.5, series)[ids] * np.sqrt(1 + ahead) * (1 + cutoffs / steps)
    y = (scale * rng.standard_normal(len(ids))).round(4)
    columns = {"unique_id": ids, "ds": cutoffs + ahead + 1, "cutoff": cutoffs, "y": y}
    return pd.DataFrame(columns).assign(model=0.0)


def one_form(frame, method):
    """In time order, and once on shuffled rows."""
    study = cs.Study(
        data={"predictions": frame, "label": "y"},
        split={"time": "ds", "cutoff": "cutoff"},
        by="unique_id" if "mondrian" in method else None,
        methods=method,
        alpha=0.1,
        seeds=1,
    )
    return processor_seconds(lambda: cs.run(study, jobs=1))


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        frame, file = backtest(1000, 1000, 1), Path(folder, "panel.csv")
        days = pd.date_range("2020-01-01", periods=1001).strftime("%Y-%m-%d")
        frame.assign(ds=days[frame.ds], cutoff=days[frame.cutoff]).to_csv(file, index=False)
        print("| 1,000 series of 1,000 steps | Time | Memory |\n|---|---|---|")
        for name, flags in (("as they are", []), ("with `--by unique_id`", ["--by", "unique_id"])):
            _, seconds, memory = answer_of(file, *IN_TIME, *flags)
            print(f"| {name} | {seconds:.0f} s | {memory / 1e9:.2f} GB |")
    use_one_core()
    forms = [
        form.name for form in every_form()[1:] if not form.calibrator().needs & {CLASSES, GROUP}
    ]
    print("| Ten times the rows, by | Times as long | The most |\n|---|---|---|")
    for name, shapes in GROWTH.items():
        frames, ratios = [backtest(*shape) for shape in shapes], {}
        for method in ["absolute", *(f"absolute-{form}" for form in forms)]:
            small, large = in_turns(3, *(partial(one_form, frame, method) for frame in frames))
            ratios[method] = large / small
        worst = max(ratios, key=ratios.get)
        print(f"| {name} | {min(ratios.values()):.1f} to {ratios[worst]:.1f} | `{worst}` |")


if __name__ == "__main__":
    main()
