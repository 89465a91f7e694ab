"""How soon a monitor notices a drop, beside MAPIE, how often it cries wolf, and how long it takes.

Name some of the parts drops, methods, series and time to run only those.
"""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd
from mapie.exchangeability_testing import RiskMonitoring
from timing import in_turns, seconds

YEAR, ALPHA, CALIBRATING = 365, 0.1, 2000
STREAMS, BESIDE_MAPIE, YEARS = 400, 40, 200
# The rows of a night, the drop, and the night after which it comes.
DROPS = [(100, 0.05, 0), (200, 0.03, 100), (200, 0.05, 100), (200, 0.1, 100), (100, 0, 0)]


def each(work, count):
    def quietly(seed):
        with warnings.catch_warnings(action="ignore"):
            return work(np.random.default_rng(seed))

    return np.array(joblib.Parallel(-1)(map(joblib.delayed(quietly), range(count))))


def calibrated(kind, frame, method, split=(), by=(), **keys):
    data = {kind: frame, **({} if kind == "losses" else {"label": "y"}), **keys}
    return cs.calibrate(cs.Study(data=data, split=dict(split), by=list(by)), method, alpha=ALPHA)


def first_alarm(calibration, batches):
    watcher = cs.monitor(calibration)
    for night, batch in enumerate(batches, 1):
        watcher.update(batch)
        if watcher.alarm:
            return night
    return np.inf


def uniform_errors(rng, rows, reach=1.0):
    guess = rng.standard_normal(rows)
    return pd.DataFrame({"guess": guess, "y": guess + rng.uniform(-reach, reach, rows)})


def dropping(rows, drop, after, rng):
    """A threshold `q` covers just that share of errors that are uniform up to 1."""
    known = uniform_errors(rng, CALIBRATING)
    calibration = calibrated("predictions", known, "absolute")
    q = calibration.thresholds.threshold.item()
    reaches = [q / (q - drop * (night >= after)) for night in range(YEAR)]
    return known, q, calibration, (uniform_errors(rng, rows, reach) for reach in reaches)


def ours(rows, drop, after, rng):
    return first_alarm(*dropping(rows, drop, after, rng)[2:]) - after


def mapies(rows, drop, after, rng):
    """With its defaults. Its bound after each row does not depend on how the rows are batched."""
    known, q, _, batches = dropping(rows, drop, after, rng)
    before, later = (
        (abs(own.y - own.guess) <= q).to_numpy(int) for own in (known, pd.concat(batches))
    )
    theirs = RiskMonitoring("accuracy", reference_data=(np.ones_like(before), before), warn=False)
    # It is slow, and its bound lies below the mean so far, so later rows could raise no alarm.
    means = 1 - later.cumsum() / np.arange(1, len(later) + 1)
    later = later[: 1 + np.flatnonzero(means > theirs.threshold).max(initial=0)]
    bounds = theirs.update(np.ones_like(later), later).online_risk_lower_bound_sequence_history
    raised = np.flatnonzero(bounds > theirs.threshold)
    return raised[0] // rows + 1 - after if len(raised) else np.inf


def in_words(nights):
    quantiles = np.quantile(nights, [0.5, 0.9], method="lower")
    return f"{np.isfinite(nights).mean():.1%} | " + ", ".join(f"{own:g}" for own in quantiles)


def drops():
    print("| The stream | Alarms | Nights | MAPIE's alarms | Its nights |\n" + "|---" * 5 + "|")
    for case in DROPS:
        found = each(partial(ours, *case), STREAMS), each(partial(mapies, *case), BESIDE_MAPIE)
        name = "{} rows, {} lower after night {}".format(*case)
        print(f"| {name} | {' | '.join(map(in_words, found))} |", flush=True)


def classes(rng, rows):
    shares = np.geomspace(1, 0.05, 10)
    y = rng.choice(10, rows, p=shares / shares.sum())
    odds = np.exp(2 * rng.normal(2 * np.eye(10)[y])) * shares
    frame = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True)).add_prefix("p")
    return frame.assign(y=y, site=rng.choice(list("abc"), rows))


def groups(rng, rows):
    """Five equal rows in each."""
    frame = uniform_errors(rng, rows // 5).assign(who=rng.integers(2**50, size=rows // 5))
    return frame.loc[frame.index.repeat(5)]


def shifted(rng, rows, far=0.5):
    """Half of the new rows are far, and a tenth of those that calibrate."""
    is_far, frame = rng.random(rows) < far, uniform_errors(rng, rows)
    y = frame.guess + (frame.y - frame.guess) * (1 + is_far)
    return frame.assign(y=y + 3 * is_far, guess=frame.guess + 3 * is_far, w=1 + 8.0 * is_far)


def scores(rng, rows):
    y = rng.random(rows) < 0.1
    return pd.DataFrame({"score": rng.normal(3.5 * y), "y": y})


def losses(rng, rows):
    return (rng.random((rows, 3, 1)) > np.linspace(0, 1, 101)).mean(axis=1)


def overlapping(rng, rows):
    """Three columns of six values and a feature, all of which change the errors."""
    frame = pd.DataFrame(rng.integers(6, size=(rows, 3)), columns=list("abc"))
    x = rng.integers(5, size=rows)
    sd = 1 + 2 * (frame.a == 0) + (frame.b == 0) + 0.2 * frame.c + 0.2 * x
    guess = rng.normal(size=rows)
    return frame.assign(x=x, guess=guess, y=rng.normal(guess, sd))


def many_classes(rng, rows):
    y, skill = rng.integers(40, size=rows), np.linspace(4, 1.5, 40)
    odds = np.exp(skill * rng.normal(np.eye(40)[y] * skill) - skill**2 / 2)
    return pd.DataFrame(odds / odds.sum(axis=1, keepdims=True)).add_prefix("p").assign(y=y)


def topics(rng, rows):
    """Five rows in each group, whose labels are alike."""
    who = np.repeat(rng.integers(2**50, size=rows // 5), 5)
    y = (who % 10 < 6) ^ (rng.random(rows) < 0.1)
    return pd.DataFrame({"score": rng.normal(3.0 * y), "y": y, "who": who, "topic": who // 10 % 2})


def unchanged(draw, kind, method, rng, known=None, **settings):
    calibration = calibrated(kind, (known or draw)(rng, CALIBRATING), method, **settings)
    return first_alarm(calibration, (draw(rng, 6000) for _ in range(12)))


def negatives(rng, rows):
    return scores(rng, rows).query("not y")


METHODS = {
    "aps-classwise": partial(unchanged, classes, "probabilities"),
    "lac-classwise-mondrian": partial(unchanged, classes, "probabilities", by=["site"]),
    "absolute-hierarchical": partial(unchanged, groups, "predictions", split={"group": "who"}),
    "absolute-weighted": partial(
        unchanged, shifted, "predictions", known=partial(shifted, far=0.1), weights="w"
    ),
    **dict.fromkeys(
        ["recall", "false-alarms", "precision", "naive-precision", "fdr"],
        partial(unchanged, scores, "scores"),
    ),
    "outlier-fdr": partial(unchanged, scores, "scores", known=negatives),
    "absolute-conditional": partial(
        unchanged, overlapping, "predictions", by=list("abc"), point="guess", features="x"
    ),
    "lac-clustered": partial(unchanged, many_classes, "probabilities"),
    **dict.fromkeys(
        ["recall-hierarchical-mondrian", "precision-hierarchical-mondrian"],
        partial(unchanged, topics, "scores", split={"group": "who"}, by=["topic"], score="score"),
    ),
    **dict.fromkeys(["crc", "rcps"], partial(unchanged, losses, "losses")),
}


def methods():
    print(
        "| The method, on an unchanged year of monthly batches of 6,000 rows | Alarms |\n|---|---|"
    )
    for method, work in METHODS.items():
        print(
            f"| {method} | {np.isfinite(each(partial(work, method), YEARS)).mean():.1%} |",
            flush=True,
        )


def walks(method, series, shared, later, rng):
    """Naive forecasts, 1 to 7 days ahead. A night's batch has the rows whose truth has arrived."""
    cutoffs, days = 200, 200 + YEAR + 7
    noise = rng.standard_normal((series + 1, days))
    noise = np.sqrt(shared) * noise[0] + np.sqrt(1 - shared) * noise[1:]
    level = (noise * np.where(np.arange(days) > cutoffs + 100, later, 1)).cumsum(axis=1)
    made, own, ahead = np.indices((days - 7, series, 7)).reshape(3, -1)
    due = made + ahead + 1
    frame = pd.DataFrame(
        {"ds": due, "cutoff": made, "guess": level[own, made], "y": level[own, due]}
    )
    split, rows = {"time": "ds", "cutoff": "cutoff"}, frame[made >= cutoffs]
    calibration = calibrated("predictions", frame[made < cutoffs], method, split)
    if method != "absolute-mondrian":  # each row then gets the interval of its own cutoff
        rows = rows.join(calibration.update(rows).predict(rows))
    return first_alarm(calibration, (batch for _, batch in rows.groupby("ds"))) - 100 * (later > 1)


SERIES = [
    ("absolute-mondrian", 10, 0, 1),
    ("absolute-mondrian", 30, 0.5, 1),
    ("absolute-mondrian", 1, 0, 1),
    ("absolute-aci-mondrian", 10, 0, 1),
    ("absolute-tracking", 10, 0.5, 1),
    ("absolute-mondrian", 10, 0, 1.5),
]


def series():
    print("| The forecasts | Alarms | Nights |\n|---|---|---|")
    for case in SERIES:
        name = "{}, {} walks that share {} of their noise, which then grows {} times".format(*case)
        print(f"| {name} | {in_words(each(partial(walks, *case), YEARS // 2))} |", flush=True)


def time():
    rng = np.random.default_rng(0)
    calibration = calibrated("probabilities", classes(rng, CALIBRATING), "aps-classwise")

    def night(folder):
        classes(rng, 1000).to_csv("new.csv", index=False)
        command = [sys.executable, "-m", "conformal_study", "monitor", "c.json", "new.csv"]
        return seconds(
            partial(subprocess.run, [*command, "--out", folder], check=True, capture_output=True)
        )

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        calibration.save("c.json")
        watcher = cs.monitor(calibration, "old")
        for _ in range(2000):
            watcher.update(classes(rng, 1000))
        fresh = (f"new-{number}" for number in range(5))
        first, late = in_turns(5, lambda: night(next(fresh)), partial(night, "old"))
    print(
        f"1,000 rows take {first:.2f} s as the first batch, and {late:.2f} s after 2,000 batches."
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (drops, methods, series, time):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
