"""A calibration is the method that the study judged, and its file keeps it whole."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors, rare_class
from conformal_study.core.draw import Draw
from conformal_study.core.hashing import coarse, row_hashes
from conformal_study.core.streams import Streams
from conformal_study.methods import intervals, sets
from conformal_study.store import calibration_file
from support import ROOT, pool, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMS = ["", "-classwise", "-mondrian", "-pac", "-pac-mondrian", "-hierarchical"]
NINE = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 10)})


def tied_outputs(rows, seed):
    """Probabilities in tenths, so that scores tie, with a subgroup and a group."""
    p, y = pool(rows, 4, 1.0, seed)
    rng = np.random.default_rng(seed)
    tenths = np.array([rng.multinomial(10, row) for row in p]) / 10
    frame = pd.DataFrame(tenths).add_prefix("p").assign(y=y, age=rng.integers(80, size=rows))
    return frame.assign(who=rng.integers(rows // 3, size=rows))


def tied_predictions(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(1, 9, (rows, 3)), columns=["y", "mid", "sd"])
    frame = frame.assign(
        low=frame.mid - 1, high=frame.mid + frame.sd, age=rng.integers(80, size=rows)
    )
    return frame.assign(who=rng.integers(rows // 3, size=rows))


def judged(data, form, methods, output):
    """The study, and what each method gave the rows of its second file."""
    seen = []
    spy = {
        "sets": lambda sets: seen.append(sets) or 0,
        "bounds": lambda bounds: seen.append(bounds) or 0,
    }
    settings = {"data": data, "by": "age", "alpha": 0.2, "root_seed": 7, "seeds": 1}
    settings["split"] = {"group": "who"} if form == "-hierarchical" else {}
    study = cs.Study(methods=methods, metrics={"name": spy[output], "label": "spy"}, **settings)
    cs.run(study, jobs=1)
    return study, seen[: len(methods)]


@pytest.mark.parametrize("form", FORMS)
def test_every_score_gives_the_sets_that_the_study_judged(here, form, monkeypatch):
    """A study draws fresh numbers, so it is given those of the calibration's hash."""

    def hashed(draw):
        u = row_hashes(coarse(draw.held.array), Streams(7, 0).integer("key of the hash"))
        return u[draw.calibration], u[draw.test]

    monkeypatch.setattr(Draw, "uniforms", property(hashed))
    first, second = tied_outputs(300, 0), tied_outputs(120, 1)
    methods = [name + form for name, score in sets.SCORES.items() if not score.uncalibrated]
    data = {"probabilities": first, "label": "y", "test_file": second}
    study, expected = judged(data, form, methods, "sets")
    for method, own in zip(methods, expected, strict=True):
        cs.calibrate(study, method).save("c.json")
        shuffled = second.drop(columns="y").iloc[:, ::-1]
        found = cs.load_calibration("c.json").predict(shuffled)
        assert (found.to_numpy() == own).all(), method


@pytest.mark.parametrize("form", [form for form in FORMS if form != "-classwise"])
def test_every_score_gives_the_intervals_that_the_study_judged(here, form):
    first, second = tied_predictions(300, 0), tied_predictions(120, 1)
    plain = [name for name, own in intervals.SCORES.items() if not own.takes_floor]
    methods = [name + form for name in plain if not intervals.SCORES[name].uncalibrated]
    columns = {"point": "mid", "spread": "sd", "lower": "low", "upper": "high"}
    data = {"predictions": first, "label": "y", "test_file": second, **columns}
    study, expected = judged(data, form, methods, "bounds")
    for method, own in zip(methods, expected, strict=True):
        cs.calibrate(study, method).save("c.json")
        assert (cs.load_calibration("c.json").predict(second).to_numpy() == own).all(), method


@pytest.mark.parametrize(
    ("method", "threshold"),
    [
        *[("lac", 0.7), ("aps-deterministic", 0.9), ("aps-inclusive", 0.9)],
        *[("margin", 0.3), ("top-k", 2)],
    ],
)
def test_thresholds_are_in_the_units_of_the_manual(method, threshold):
    data = {"probabilities": [[0.6, 0.3, 0.1]] * 9, "label": [0] * 7 + [1, 2]}
    found = cs.calibrate(cs.Study(data=data), method, alpha=0.2).thresholds
    assert (found.n.item(), found.threshold.item()) == (9, pytest.approx(threshold))


def test_an_infinite_threshold_survives_as_strict_json(here):
    frame = pd.DataFrame({"a": 0.9, "b": 0.1, "y": ["a"] * 20 + ["b"] * 2})
    with pytest.warns(UserWarning, match="needs 9 calibration rows.*: b"):
        study = cs.Study(data={"probabilities": frame, "label": "y"})
        cs.calibrate(study, "lac-classwise", alpha=0.1).save("c.json")
    json.loads(Path("c.json").read_text(), parse_constant=pytest.fail)
    loaded = cs.load_calibration("c.json")
    assert loaded.thresholds.values.tolist() == [["a", 20, pytest.approx(0.1)], ["b", 2, np.inf]]
    assert loaded.predict([1.0, 0.0]).values.tolist() == [[True, True]]


def test_a_file_with_sorted_keys_means_the_same(here):
    frame = rare_class(300)[["well", "ill", "y"]]
    study = cs.Study(data={"probabilities": frame, "label": "y"})
    (calibration := cs.calibrate(study, "lac-classwise", alpha=0.2)).save("c.json")
    Path("d.json").write_text(json.dumps(json.loads(Path("c.json").read_text()), sort_keys=True))
    assert cs.load_calibration("d.json").predict(frame).equals(calibration.predict(frame))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged.*not valid JSON"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "no calibration"),
        (lambda text: text.replace('"computed": 8.0', '"computed": 3.0'), "seal"),
        (lambda text: text.replace('"alpha"', '"beta"'), "damaged.*alpha"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer version"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(cli, change, message):
    NINE.to_csv("p.csv", index=False)
    assert cli("calibrate --predictions p.csv --label y --method absolute --alpha 0.2").status == 0
    Path("absolute.json").write_text(change(Path("absolute.json").read_text()))
    with pytest.raises(ValueError, match=message):
        cs.load_calibration("absolute.json")
    assert cli("apply absolute.json p.csv --out o.csv").status == 2 and not Path("o.csv").exists()


def test_a_failed_save_leaves_the_earlier_file(here, monkeypatch):
    study = cs.Study(data={"predictions": NINE, "label": "y"})
    cs.calibrate(study, "absolute", alpha=0.2).save("c.json")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        cs.calibrate(study, "absolute", alpha=0.5).save("c.json")
    assert [path.name for path in here.iterdir()] == ["c.json"]
    assert cs.load_calibration("c.json").thresholds.threshold.item() == 8


@pytest.mark.parametrize("name", ["sets", "intervals", "flags"])
def test_a_file_of_format_1_gives_what_it_gave(cli, name, monkeypatch):
    """Its sets came from these random numbers, and five copies of a batch get the same flags."""
    numbers = np.tile(np.random.default_rng(0).random(12), 5)
    monkeypatch.setattr("conformal_study.tasks.stored_thresholds.row_hashes", lambda *_: numbers)
    shutil.copytree(ROOT / "tests/production/format-1", "f")
    pd.concat([pd.read_csv("f/new.csv")] * 5).to_csv("new.csv", index=False)
    cs.load_calibration(f"f/{name}.json").save("again.json")
    for file in (f"f/{name}.json", "again.json"):
        assert cli(f"apply {file} new.csv --seed 0 --out o.csv").status == 0
        pd.testing.assert_frame_equal(pd.read_csv("o.csv")[:12], pd.read_csv(f"f/{name}.csv"))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/production/format-2/*.json")), ids=lambda path: path.stem
)
def test_a_file_of_format_2_gives_what_it_gave(cli, path):
    assert calibration_file.FORMAT_VERSION == 2
    shutil.copytree(path.parent, "f")
    if "moving" in path.stem:
        assert "from 12 new rows" in cli(f"update f/{path.name} f/labelled.csv").out
    found, expected = (
        cs.load_calibration(f"f/{path.name}").predict("f/new.csv"),
        pd.read_csv(f"f/{path.stem}.csv"),
    )
    pd.testing.assert_frame_equal(found, expected, check_column_type=False)


def test_predict_imports_neither_scikit_learn_nor_matplotlib():
    folder = ROOT / "tests/production/format-1"
    code = (
        "import sys, conformal_study as cs\n"
        "for own in ('sets.json', 'intervals.json'): cs.load_calibration(own).predict('new.csv')\n"
        "print([name for name in ('sklearn', 'matplotlib') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--table p.csv --regression --method absolute", "Fit yours once.*--predictions"),
        ("--predictions p.csv --method absolute-aci", "--time"),
        ("--predictions p.csv --method cv+", "no threshold.*such as absolute"),
        ("--predictions p.csv --method uncalibrated", "no threshold.*such as cqr"),
        ("--predictions p.csv --method faulty:lac", "your own code"),
        ("--predictions p.csv --method absolute-mondrian", "--by"),
        ("--predictions p.csv --method absolute-hierarchical", "--group"),
        ("--predictions p.csv --method cqr", "--lower and --upper"),
        ("--predictions p.csv", "more than one method"),
        ("--predictions p.csv --method absolute --method signed", "one --method"),
        ("--predictions p.csv --predictions q.csv --method absolute", "data.predictions"),
        ("--predictions p.csv --method absolute --out q.csv", "ends in .json"),
    ],
)
def test_what_cannot_be_stored_is_refused_with_a_remedy(cli, here, flags, message):
    NINE.to_csv("p.csv", index=False), NINE.to_csv("q.csv", index=False)
    done = cli(f"calibrate --label y {flags}")
    assert done.status == 2 and re.search(message, done.err), done.err
    assert not list(here.glob("*.json"))


def test_a_plain_score_on_groups_promises_nothing():
    data = {"predictions": tied_predictions(90, 0), "label": "y", "point": "mid"}
    study = cs.Study(data=data, split={"group": "who"}, alpha=0.2)
    with pytest.warns(UserWarning, match="promises nothing under a split by group"):
        assert "promises nothing" in repr(cs.calibrate(study, "absolute"))
    assert "80% of new rows, on average over new groups" in repr(
        cs.calibrate(study, "absolute-hierarchical")
    )


def test_the_printed_command_keeps_the_parameters_and_alpha_of_the_recommendation(cli):
    errors(np.ones(300)).to_csv("p.csv", index=False)
    Path("s.toml").write_text(
        'alpha = [0.2, 0.3]\nseeds = 30\nmethods = { name = "absolute-pac", delta = 0.3 }\n'
        'data = { predictions = "p.csv", label = "y" }'
    )
    assert cli(answer(cli, "run s.toml").command).status == 0
    stored = json.loads(Path("absolute-pac.json").read_text())
    assert (stored["parameters"], stored["alpha"], stored["rows"]) == ({"delta": 0.3}, 0.2, 300)


def test_no_command_is_printed_that_would_be_refused(cli):
    errors(np.ones(200)).to_csv("p.csv", index=False)
    flags = "--label y --method absolute --seeds 30 --alpha 0.2"
    found = answer(cli, f"run --table p.csv --regression {flags}")
    assert found.recommended and "conformal-study calibrate" not in found.out
    assert re.search("save its predictions .* calibrate .* --predictions", found.next_step)


@pytest.mark.parametrize(("flag", "form"), [("--weights", "weighted"), ("--time", "tracking")])
def test_the_printed_command_stores_a_form_without_a_fixed_threshold(cli, flag, form):
    errors(np.ones(600), other=np.arange(600) + 500).to_csv("p.csv", index=False)
    flags = f"--label y {flag} other --method absolute-{form} --seeds 30 --alpha 0.2"
    done = cli(answer(cli, f"run --predictions p.csv {flags}").command)
    assert ("conformal-study update" in done.out) == (form == "tracking")
    assert cs.load_calibration(f"absolute-{form}.json").thresholds.n.item() == 600


def test_a_study_of_objects_is_told_the_call():
    results = run(
        data={"predictions": errors(np.ones(200)), "label": "y"}, models="saved", seeds=30
    )
    assert "cs.calibrate(study, 'absolute', alpha=0.1)" in repr(results)


def test_a_second_file_never_calibrates_whether_or_not_alpha_is_given():
    first = pd.DataFrame({"guess": 0.0, "y": np.arange(1.0, 20)})
    study = cs.Study(data={"predictions": first, "label": "y", "test_file": first + 100})
    for alpha in (None, 0.05):
        found = cs.calibrate(study, "absolute", alpha=alpha).thresholds
        assert (found.n.item(), found.threshold.item()) == (19, 19)
