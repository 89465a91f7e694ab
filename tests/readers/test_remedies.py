"""What a refusal tells the user to do is done, and must then work."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from support import pool

P, Y = pool(300, 3, scale=3)
PAIR, YES = pool(300, 2, scale=3)
PETS = np.array(["dog", "cat", "eel"])
GUESS = np.random.default_rng(0).normal(size=300)


def frame(values, names, **more):
    return pd.DataFrame(values, columns=names.split()).assign(**more)


MOVES = frame(P, "p_down p_flat p_up", y=Y - 1)
SCORES = frame(GUESS + 3 * YES, "s")
FORECASTS = frame(GUESS, "guess", y=GUESS + YES)
LAC, ABSOLUTE = "--probabilities f.csv --label y --method lac", "--predictions f.csv --label y"
ABSOLUTE += " --method absolute"
ALARMS = "--scores f.csv --label y --method false-alarms"
# The file, the flags that are refused, a word of the remedy, and the flags or the file after it.
CASES = {
    "logits": (frame(np.log(P), "0 1 2", y=Y), f"{LAC} --columns 0,1,2", "--logits", "--logits"),
    "logits, unlisted": (frame(np.log(P), "a b c", y=Y), LAC, "--logits", "--logits"),
    "named logits": (frame(np.log(P), "z0 z1 z2", y=Y), LAC, "--logits", "--logits"),
    "positive logits": (frame(np.log(P) + 30, "z0 z1 z2", y=Y), LAC, "--logits", "--logits"),
    "percent": (frame(100 * P, "p0 p1 p2", y=Y), LAC, "by 100", frame(P, "p0 p1 p2", y=Y)),
    "a lone logit": (frame(GUESS + 3 * YES, "z", y=YES), LAC, "--logits", "--logits"),
    "no logits": (frame(P, "p0 p1 p2", y=Y), f"{LAC} --logits", "Leave out", "--no-logits"),
    "a further logit": (
        frame(np.log(P), "z0 z1 z2", z_max=np.log(P).max(axis=1), y=Y),
        f"{LAC} --logits",
        "--columns",
        "--columns z0,z1,z2",
    ),
    "two models": (
        frame(np.hstack([P, P]), "a0 a1 a2 b0 b1 b2", y=Y),
        LAC,
        "--columns",
        "--columns b0,b1,b2",
    ),
    "another order": (frame(P[:, ::-1], "c b a", y=Y), LAC, "--columns", "--columns a,b,c"),
    "another order, from -1": (
        MOVES[["p_up", "p_flat", "p_down", "y"]],
        LAC,
        "header",
        frame(P[:, ::-1], "1 0 -1", y=Y - 1),
    ),
    "text in another order": (
        frame(P, "a b c", y=PETS[Y]),
        LAC,
        "header",
        frame(P, "dog cat eel", y=PETS[Y]),
    ),
    "from 0 or 1": (frame(P, "a b c", y=Y.clip(1)), LAC, "header", frame(P, "0 1 2", y=Y.clip(1))),
    "a lone column": (
        frame(PAIR[:, 1], "p", y=PETS[YES]),
        LAC,
        "such as p_dog",
        frame(PAIR[:, 0], "p_dog", y=PETS[YES]),
    ),
    "the other class": (
        frame(PAIR[:, 0], "p", y=YES),
        LAC,
        "0 or 1",
        frame(PAIR[:, 0], "0", y=YES),
    ),
    "several guesses": (FORECASTS.assign(b=-GUESS), ABSOLUTE, "--point", "--point guess"),
    "no spread": (
        FORECASTS.assign(sd=1.5),
        "--predictions f.csv --label y --point guess --method normalized",
        "--spread",
        "--spread sd",
    ),
    "an infinite label": (
        FORECASTS.assign(y=np.append(np.inf, GUESS[1:] + 1)),
        ABSOLUTE,
        "Empty the cell.",
        FORECASTS.assign(y=np.append(np.nan, GUESS[1:] + 1)),
    ),
    "a total": (
        FORECASTS.assign(name=["a"] * 299 + ["Total"]),
        ABSOLUTE,
        "move it up",
        FORECASTS.assign(name=["Total"] + ["a"] * 299),
    ),
    "months": (
        FORECASTS.assign(t=pd.date_range("1990", periods=300, freq="MS").strftime("%b-%y")),
        f"{ABSOLUTE} --time t",
        "--time-format '%b-%y'",
        "--time-format %b-%y",
    ),
    "several scores": (SCORES.assign(t=GUESS, y=YES), ALARMS, "--score", "--score s"),
    "which label": (SCORES.assign(y=PETS[YES]), ALARMS, "--positive", "--positive cat"),
    "the other label": (SCORES.assign(y=1 - YES), ALARMS, "--positive", "--positive 0"),
    "one label": (SCORES.assign(y="normal"), ALARMS, "--positive", "--positive fraud"),
    "no positives": (
        SCORES.assign(y=0),
        "--scores f.csv --label y --method recall",
        "--method outlier-fdr",
        "--method outlier-fdr",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_remedy_works(cli, case):
    rows, flags, word, remedy = CASES[case]
    rows.to_csv("f.csv", index=False)
    refused = cli(f"calibrate {flags} --alpha 0.1")
    assert refused.status == 2 and word in refused.err
    if isinstance(remedy, pd.DataFrame):
        remedy.to_csv("f.csv", index=False)
    elif remedy.startswith("--method"):
        flags = flags.partition("--method")[0] + remedy
    elif remedy == "--no-logits":
        flags = flags.removesuffix("--logits")
    else:
        flags += f" {remedy}"
    assert cli(f"calibrate {flags} --alpha 0.1 --out c.json").status == 0
    assert cli("apply c.json f.csv --out o.csv").status == 0
    assert len(pd.read_csv("o.csv")) == 300


@pytest.mark.parametrize("listed", ["", "--columns p_down,p_flat,p_up"])
def test_labels_may_count_from_minus_one(cli, listed):
    MOVES.to_csv("f.csv", index=False)
    assert cli(f"calibrate {LAC} --alpha 0.1 {listed}").status == 0
    threshold = np.sort(1 - P[np.arange(300), Y])[270]  # the rank is ⌈301 · 0.9⌉
    assert cs.load_calibration("lac.json").thresholds.threshold[0] == pytest.approx(threshold)


def test_an_array_names_its_classes_with_columns(cli):
    np.save("p.npy", P[:, ::-1]), np.save("y.npy", Y - 1)
    command = "calibrate --probabilities p.npy --label y.npy --method lac --alpha 0.1"
    assert "for an array with --columns" in cli(command).err
    assert cli(f"{command} --columns=1,0,-1").status == 0


def test_negatives_alone_calibrate_but_make_no_study(cli):
    frame(np.arange(1.0, 100), "s", y=0).to_csv("f.csv", index=False)
    assert "calibrate with --method false-alarms" in cli("run --scores f.csv --label y").err
    Path("new.csv").write_text("s\n90\n90.5\n" + "100\n" * 298)
    # 90.5 has the p-value 10/100, and Benjamini and Hochberg allow it 0.1 · 299/300.
    for method, first in [("false-alarms", [False, True]), ("outlier-fdr", [False, False])]:
        finished = cli(f"calibrate --scores f.csv --label y --method {method} --alpha 0.1")
        assert (finished.status, "Warning" in finished.err) == (0, False)
        assert cli(f"apply {method}.json new.csv --out o.csv").err == ""
        assert pd.read_csv("o.csv").flagged.tolist() == first + [True] * 298
