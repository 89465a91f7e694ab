"""`monitor`, from its batches to its answer, its history and its page."""

import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from backtests import backtest
from risks import scored, steps
from support import ROOT, pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FIXTURES = ROOT / "tests/production"


def errors(rows, misses=None, seed=0):
    """The threshold of `KNOWN` is 0.9, and so many rows lie beyond it."""
    rng = np.random.default_rng(seed)
    misses, guess = round(rows / 10) if misses is None else misses, rng.standard_normal(rows)
    error = np.where(np.arange(rows) < misses, 2, rng.uniform(0, 0.8, rows))
    return pd.DataFrame({"guess": guess, "y": guess + error})


KNOWN = errors(2000).assign(y=lambda own: own.guess + np.arange(2000) / 2000)


def calibrated(method="absolute", kind="predictions", frame=KNOWN, data=(), **settings):
    data = {kind: frame, **({} if kind == "losses" else {"label": "y"}), **dict(data)}
    return cs.calibrate(cs.Study(data=data, **settings), method, alpha=0.1)


def watching(calibration, *batches, **options):
    watcher = cs.monitor(calibration, **options)
    for batch in batches:
        watcher.update(batch)
    return watcher


@pytest.fixture(scope="module")
def absolute():
    return calibrated()


@pytest.fixture
def night(cli, absolute):
    absolute.save("c.json")

    def run(frame, name="new.csv", flags=""):
        frame.to_csv(name, index=False)
        return cli(f"monitor c.json {name} --out m {flags}")

    return run


def stored():
    return cs.monitor(cs.load_calibration("c.json"), "m").history


def test_the_alarm_comes_at_the_sixth_of_these_batches_and_stays(night):
    misses = [10, 12, 9, 19, 22, 21, 0]
    done = [night(errors(100, own, seed), f"{seed + 1}.csv") for seed, own in enumerate(misses)]
    assert [own.status for own in done] == [0, 0, 0, 0, 0, 1, 1]
    assert done[2].out.startswith("All is well after 3 batches: the coverage is 0.897 in 300 rows")
    assert done[4].out.startswith("There is no alarm after 5 batches, but one may be coming")
    assert re.match(r"Alarm: since about batch 4 \(4.csv.* 0.793 in 300 rows", done[6].out)
    history = stored()
    assert history.coverage.tolist() == pytest.approx([1 - own / 100 for own in misses])
    assert history.alarm.tolist() == [False] * 5 + [True] * 2
    assert history.evidence[4] < 1 <= history.evidence[5]
    assert history.cost.tolist() == pytest.approx([1.8] * 7)
    assert Path("m/index.html").read_text("utf-8").count("<svg") == 4


def test_a_monitor_without_batches_has_an_empty_history(absolute):
    watcher = watching(absolute, errors(0))
    assert watcher.history.empty and "coverage" in watcher.history and not watcher.alarm


def test_a_smaller_error_needs_more_evidence(absolute):
    batch = errors(100, 27)
    assert watching(absolute, batch).alarm and not watching(absolute, batch, error=1e-6).alarm
    with pytest.raises(ValueError, match="error"):
        cs.monitor(absolute, error=5)


@pytest.mark.parametrize("batch", [errors(10, 1), errors(20, 6), errors(300).drop(columns="y")])
def test_too_little_is_never_called_well(absolute, batch):
    assert watching(absolute, batch).answer.startswith("There is no alarm after 1 batch, but")


def test_labels_that_have_stopped_coming_are_noticed(absolute):
    unlabelled = [errors(20, seed=seed).rename(columns={"y": "truth"}) for seed in range(1, 11)]
    watcher = watching(absolute, errors(500), *unlabelled[:9])
    assert re.match("All is well .* in 500 rows up to batch 1,", watcher.answer)
    watcher.update(unlabelled[9])
    assert "but no new labels have come since batch 1" in watcher.answer


def test_a_subgroup_without_a_promise_raises_no_alarm_but_is_not_called_well():
    calibration = calibrated(frame=KNOWN.assign(site=np.tile(list("abcd"), 500)), by="site")
    watcher = watching(calibration, errors(2000).assign(site=np.repeat(list("abcd"), 500)))
    assert not watcher.alarm
    assert re.match("There is no alarm.* site = a has been 0.600.* not promise", watcher.answer)


def test_no_row_counts_twice(night):
    rows = errors(900).sample(frac=1, random_state=0)
    assert "no column 'y'" in night(rows[:300].drop(columns="y")).err
    night(rows[:300].assign(y=rows.y[:100]))
    night(rows[:300])
    assert "same rows as batch 3" in night(rows[:300], "copy.csv").err
    night(rows[:600][::-1].assign(note="exported again"))
    night(rows[500:])
    assert stored().units.tolist() == [0, 100, 200, 300, 300]


def test_rows_that_are_equal_by_chance_all_count():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"guess": 0.0, "y": rng.integers(20, size=1100)})
    singles = (rows[place : place + 1] for place in range(1060, 1100))
    watcher = watching(calibrated(frame=rows[:500]), rows[500:800], rows[800:1060], *singles)
    watcher.update(rows[500:800])
    assert watcher.history.units.sum() == 600


def test_batches_that_are_equal_by_chance_all_count():
    rng = np.random.default_rng(0)

    def table(rows):
        return pd.DataFrame({"bold": 1.0, "mid": (rng.random(rows) < 0.08) + 0.0, "safe": 0.0})

    watcher = watching(calibrated("crc", "losses", table(2000)), *(table(10) for _ in range(80)))
    assert not watcher.alarm and watcher.history.units.sum() >= 780


@pytest.mark.parametrize(("changed", "counted"), [(20, 0), (600, 2000)])
def test_corrected_labels_are_never_counted_alone(changed, counted):
    """With many, they are taken for new rows that have the same outputs."""
    rows = tickets(2000, 1)
    rows.iloc[::3, :3] = [1.0, 0.0, 0.0]
    turned = rows.y[:changed].map({"a": "c", "c": "<b>", "<b>": "a"})
    later = rows.assign(y=turned.combine_first(rows.y))
    watcher = watching(calibrated("lac", "probabilities", tickets(2000, 0)), rows, later)
    assert watcher.history.units.tolist() == [2000, counted]


def test_a_model_that_gives_almost_nothing_is_not_called_well(absolute):
    with pytest.raises(ValueError, match="Most rows .* hold none of the model's outputs"):
        watching(absolute, errors(1000).assign(guess=lambda own: own.guess[-50:]))


def test_labels_of_the_flagged_rows_alone_are_refused_where_they_mislead():
    known, new = scored(2000), scored(2000, seed=1)
    recall, precision = (calibrated(own, "scores", known) for own in ("recall", "precision"))
    with pytest.raises(ValueError, match="only flagged rows have labels"):
        watching(recall, new.assign(y=(new.y + 0).where(recall.predict(new).flagged)))
    assert not watching(
        precision, new.assign(y=(new.y + 0).where(precision.predict(new).flagged))
    ).alarm


def test_rows_without_their_intervals_never_learn_from_each_other():
    frame = backtest(cutoffs=400, horizons=1).drop(columns="unique_id")
    split, later = {"time": "ds", "cutoff": "cutoff"}, frame[200:].assign(y=3 * frame.y)
    calibration = calibrated("absolute-tracking", frame=frame[:200], split=split)
    issued = (later.y.abs() <= calibration.predict(later).upper).mean()
    assert watching(calibration.update(later), later).history.coverage.item() == pytest.approx(
        issued
    )
    answer = watching(calibration, later.assign(lower=-np.inf, upper=np.inf)).answer
    assert "but 100% of the latest intervals are infinite" in answer


@pytest.mark.parametrize("text", ["", "guess,y\n", "guess,y\n,\n"])
def test_an_empty_batch_is_no_error(cli, night, text):
    night(errors(100))
    Path("empty.csv").write_text(text)
    done = cli("monitor c.json empty.csv --out m")
    assert (done.status, len(stored())) == (0, 1) and "no rows in empty.csv" in done.err


@pytest.mark.parametrize(
    ("batch", "flags", "message"),
    [
        (errors(9).rename(columns={"guess": "mean"}), "", "no column 'guess'"),
        (errors(9).assign(y="high"), "", "'high' is not a number"),
        (errors(9), "--error 0.05", "begun with an error of 0.01"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(night, batch, flags, message):
    night(errors(100))
    done = night(batch, flags=flags)
    assert (done.status, len(stored())) == (2, 1) and message in done.err


def test_another_calibration_is_refused_and_its_command_keeps_the_old_history(cli, night):
    assert night(errors(100, 50)).status == 1
    shutil.copy("c.json", "old.json"), calibrated(frame=KNOWN[1:]).save("c.json")
    refused = night(errors(100))
    assert refused.status == 2 and "another calibration" in refused.err
    restart = shlex.split(re.findall(r"`conformal-study (.*)`", refused.err)[0])
    assert cli(restart).status == cli(restart).status == night(errors(100)).status == 0
    assert [path.name for path in Path("m/earlier").iterdir()] == ["1"]
    assert cli("monitor old.json --out m/earlier/1").status == 1


def test_a_users_page_and_database_are_left_alone(night):
    Path("m").mkdir()
    with closing(sqlite3.connect("m/history.sqlite")) as theirs:
        theirs.execute("CREATE TABLE orders (id)")
    assert "no monitor's history" in night(errors(9)).err
    Path("m/index.html").write_text("mine")
    assert night(errors(9)).status == 2 and Path("m/index.html").read_text() == "mine"


def test_a_damaged_or_newer_history_is_refused(night):
    night(errors(100))
    with closing(sqlite3.connect("m/history.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "newer version" in night(errors(9)).err
    Path("m/history.sqlite").write_bytes(b"spoilt" * 100)
    assert "damaged" in night(errors(9)).err
    assert night(errors(9), flags="--restart").status == 0


FAULTS = {
    "kill": "import os; from conformal_study.store.history import History\n"
    "History.set_state = lambda self, state: (self._run('PRAGMA cache_size = 0'), os._exit(9))",
    "full disk": "import resource, os\n"
    "resource.setrlimit(resource.RLIMIT_FSIZE, [os.path.getsize('m/history.sqlite')] * 2)",
}


@pytest.mark.parametrize(("fault", "status"), [("kill", 9), ("full disk", 2)])
def test_a_run_that_fails_loses_no_history_and_can_be_repeated(night, fault, status):
    night(errors(100))
    (large := errors(20_000, seed=1)).to_csv("large.csv", index=False)
    code = f"{FAULTS[fault]}\nfrom conformal_study.cli import main; main()"
    command = [sys.executable, "-B", "-c", code, "monitor", "c.json", "large.csv", "--out", "m"]
    assert subprocess.run(command, capture_output=True).returncode == status
    assert stored().units.tolist() == [100]
    assert night(large).status == 0 and stored().units.tolist() == [100, 20_000]


def test_runs_at_once_all_count(here, absolute):
    def add(seed):
        watching(absolute, errors(50, seed=seed % 8), out="m")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(12)))
    assert cs.monitor(absolute, "m").history.batch.tolist() == list(range(1, 9))


def test_the_command_imports_no_model_library(night):
    errors(1000).to_csv("new.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "conformal_study", "monitor", "c.json"]
    done = subprocess.run([*command, "new.csv"], capture_output=True, text=True)
    assert Path("reports/c-monitor/index.html").exists()
    assert not re.search("sklearn|matplotlib|scipy.stats", done.stderr)


@pytest.mark.parametrize(
    ("change", "said"),
    [(lambda guess: 0 * guess, "the same in every row"), (lambda guess: 100 * guess, "far from")],
)
@pytest.mark.parametrize("split", [{}, {"group": "who"}, {"time": "who"}])
def test_a_broken_model_shows_without_labels(change, said, split):
    frame = KNOWN.assign(who=np.arange(2000) // 4)
    calibration = calibrated(frame=frame, data={"point": "guess"}, split=split)
    new = errors(400, seed=1).assign(who=np.arange(400) // 4 + 500).drop(columns="y")
    watcher = watching(calibration, new[:200].assign(guess=new.guess + 0.25))
    assert not watcher.alarm
    watcher.update(new[200:].assign(guess=change(new.guess)))
    assert re.match(f"Alarm: since batch 2 .* the model's “guess” is {said}", watcher.answer)


def test_small_batches_wait_for_each_other(absolute):
    batches = [pd.DataFrame({"guess": np.ones(70)})] * 3
    assert watching(absolute, *batches).history.alarm.tolist() == [False, False, True]


def test_a_rising_cost_shows_without_labels():
    calibration = calibrated("absolute-mondrian", frame=KNOWN.assign(site="north"), by="site")
    answer = watching(calibration, errors(200).assign(site="east")[["guess", "site"]]).answer
    assert "the width is infinite in every row" in answer


def tickets(rows, seed, spoilt=False):
    p, y = pool(rows, 3, seed=seed)
    frame = pd.DataFrame(p, columns=["a", "<b>", "c"]).assign(y=np.take(["a", "<b>", "c"], y))
    frame["site"] = np.where(np.arange(rows) % 4, "north", "<i>south")
    return frame.assign(y=frame.y.mask(spoilt & (frame.site != "north"), "<b>"))


@pytest.mark.parametrize(
    ("method", "claims"), [("aps", 1), ("lac-classwise", 4), ("lac-mondrian", 3)]
)
def test_the_answer_says_for_whom(here, method, claims):
    calibration = calibrated(method, "probabilities", tickets(2000, 0), by="site")
    watcher = watching(calibration, first := tickets(2000, 1), out="m")
    held = calibration.predict(first).to_numpy()[range(2000), pool(2000, 3, seed=1)[1]]
    assert watcher.history.coverage[0] == pytest.approx(held.mean())
    assert watcher.answer.startswith("All is well") and len(watcher.history) == claims
    watcher.update(tickets(2000, 2, spoilt=True))
    assert re.match(r"(?s)Alarm: since about batch 2.*site = <i>south", watcher.answer)
    assert "north" not in watcher.answer and len(watcher.answer.splitlines()) == 3
    assert "<i>south" not in Path("m/index.html").read_text("utf-8")


def test_labels_that_were_given_apart_come_in_a_column_named_label():
    p, y = pool(600)
    calibration = calibrated("lac", "probabilities", p[:300], {"label": y[:300]})
    watcher = watching(calibration, p[300:], pd.DataFrame(p[300:]).assign(label=y[300:]))
    held = calibration.predict(p[300:]).to_numpy()[range(300), y[300:]]
    assert watcher.history.coverage.tolist()[1] == pytest.approx(held.mean())


def test_a_group_counts_once_with_its_mean_loss():
    frame = KNOWN.assign(who=np.arange(2000) % 400)
    calibration = calibrated("absolute-hierarchical", frame=frame, split={"group": "who"})
    first = errors(12, misses=3).assign(who=list("aaaabbbbbbbc"))
    watcher = watching(calibration, first, errors(6, misses=5, seed=1).assign(who=list("aabbcd")))
    assert watcher.history.units.tolist() == [3, 1]
    assert watcher.history.coverage.tolist() == pytest.approx([0.75, 1])
    assert "83% of the latest labelled rows were left out" in watcher.answer
    with pytest.raises(ValueError, match="no column 'who'"):
        watcher.update(errors(9))


def test_weighted_rows_are_compared_with_the_shifted_population():
    far = np.arange(2000) % 10 == 0
    frame = KNOWN.assign(guess=KNOWN.guess + 50 * far, y=KNOWN.y + 50 * far, w=1 + 80.0 * far)
    calibration = calibrated("absolute-weighted", frame=frame, data={"weights": "w"})
    shifted = frame.sample(500, weights=frame.w, replace=True, random_state=0)
    assert watching(calibration, shifted).answer.startswith("All is well")
    assert watching(calibration, shifted.assign(y=shifted.y + 0.5)).alarm


@pytest.mark.parametrize(
    ("method", "quantity", "value", "worse"),
    [
        ("recall", "recall", lambda flags, y: flags[y].mean(), 0.15),
        ("false-alarms", "false_alarms", lambda flags, y: flags[~y].mean(), -0.3),
        ("precision", "FDP", lambda flags, y: (~y[flags]).mean(), -0.4),
        ("fdr", "FDP", lambda flags, y: (~y[flags]).mean(), -0.4),
    ],
)
def test_each_claim_of_a_decision(method, quantity, value, worse):
    """Some labels are turned, so the scores stay as they were."""
    known, new, later = (scored(2000, seed=seed) for seed in range(3))
    named = known.assign(y=np.where(known.y, "fraud", "fine"))
    calibration = calibrated(method, "scores", named, {"positive": "fraud"})
    watcher = watching(calibration, new.assign(y=np.where(new.y, "Fraud", "fine")))
    assert watcher.history[quantity].item() == pytest.approx(
        value(calibration.predict(new).flagged, new.y)
    )
    assert watcher.answer.startswith("All is well")
    turned = (np.random.default_rng(0).random(2000) < abs(worse)) & (later.y != (worse > 0))
    watcher.update(later.assign(y=np.where(later.y ^ turned, "fraud", "fine")))
    assert watcher.alarm
    with pytest.raises(ValueError, match="no class 1, but only fine, fraud"):
        watcher.update(new.assign(y=1))


def test_flags_that_depend_on_their_batch_are_taken_as_written():
    calibration, new = calibrated("fdr", "scores", scored(2000)), scored(2000, seed=1)
    part = new.join(calibration.predict(new)).sample(5, random_state=0)
    assert watching(calibration, part).history.units.item() == part.flagged.sum() > 0


def test_the_losses_of_the_chosen_column(here):
    table, new = (pd.DataFrame(steps(1000, seed=own), columns=np.arange(21) / 20) for own in (0, 1))
    calibration = calibrated("crc", "losses", table)
    chosen = new.iloc[:, calibration.thresholds.threshold.item()]
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    for batch in ("new.csv", new.to_numpy(), chosen.to_frame("loss")):
        assert watching(calibration, batch).history.risk.item() == pytest.approx(chosen.mean())
    assert watching(calibration, np.minimum(new + 0.1, 1)).alarm
    with pytest.raises(ValueError, match="which the calibration chose"):
        watching(calibration, new.drop(columns=chosen.name))


def test_forecasts_that_miss_together_count_for_fewer_rows():
    """Fifty series with one and the same error."""
    one = backtest(cutoffs=400, horizons=1).drop(columns="unique_id")
    frame = one.loc[one.index.repeat(50)]
    split = {"time": "ds", "cutoff": "cutoff"}
    calibration = calibrated(frame=frame[frame.cutoff < 300], split=split)
    later = frame[frame.cutoff >= 300]
    watcher = watching(calibration, later[:150].assign(y=99))
    assert not watcher.alarm and "approximate" in watcher.answer
    watcher.update(later[150:].assign(y=99))
    assert watcher.alarm


def test_an_online_form_stays_the_same_calibration_and_is_judged_as_it_has_moved(here):
    frame = backtest(cutoffs=400, horizons=1).drop(columns="unique_id")
    frame.loc[200:, "y"] *= 3
    split = {"time": "ds", "cutoff": "cutoff"}
    first = calibration = calibrated("absolute-tracking", frame=frame[:200], split=split)
    watcher, covered = cs.monitor(calibration, "m"), []
    for rows in (frame[start : start + 5] for start in range(200, 400, 5)):
        covered.append((rows.y.abs() <= (bounds := calibration.predict(rows)).upper).mean())
        watcher.update(rows)
        calibration = calibration.update(rows.join(bounds))
    calibration.save("c.json")
    assert stored().coverage.tolist() == pytest.approx(covered) and not watcher.alarm
    assert (frame.y[200:].abs() <= first.predict(frame[200:]).upper).mean() < 0.6


@pytest.mark.parametrize(("name", "label"), [("sets", "kind"), ("intervals", "y"), ("flags", None)])
def test_a_file_of_format_1_is_monitored_for_what_it_holds(name, label):
    calibration = cs.load_calibration(FIXTURES / f"format-1/{name}.json")
    rows = pd.read_csv(FIXTURES / "format-1/new.csv").sample(600, replace=True, random_state=0)
    assert "holds nothing of the model's outputs" in watching(calibration, rows).answer
    wrong = {
        "sets": rows.filter(like="p_").idxmin(axis=1).str[2:],
        "intervals": 1e6,
        "flags": False,
    }
    label = label or calibration._record.reading.label
    assert watching(calibration, rows.assign(**{label: wrong[name]})).alarm


def test_a_history_of_format_1_opens_and_goes_on(cli):
    shutil.copytree(FIXTURES / "monitor-1", "m")
    shutil.copy(FIXTURES / "format-2/sets.json", "c.json")
    pd.testing.assert_frame_equal(
        stored(), pd.read_json("m/history.json", orient="table"), check_dtype=False
    )
    assert "same rows as batch 2" in cli("monitor c.json m/second.csv --out m").err
    done = cli("monitor c.json m/third.csv --out m")
    assert done.status == 1 and done.out.startswith("Alarm: since about batch 2 (second.csv")
    assert stored().query("claim == 'overall'").units.tolist() == [150, 40, 200]
