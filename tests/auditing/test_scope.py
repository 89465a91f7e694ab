"""Notes, strictness, further promises, skipping and named inputs."""

import json

import conformal_study as cs
import faulty
import numpy as np
import pytest
from audits import all_but, audit_in, replayed, statuses, whole_audit
from conformal_study.auditing.audit import audit_each
from conformal_study.auditing.situations import ALONE, PIVOT, SHARED, TINY, TOO_SMALL
from support import ROOT


def infinite(prediction_cal, y_cal, prediction_test, alpha):
    return np.tile([-np.inf, np.inf], (len(prediction_test), 1))


def clamped(scores, alpha):
    return min(faulty.kth(scores, alpha), scores.max(initial=0))


def open_unless_absent(scores, alpha):
    return faulty.kth(scores, alpha) if len(scores) else 0


@pytest.mark.parametrize(
    ("method", "note", "passes_strictly"),
    [
        (faulty.everything, "sets are full or empty", False),
        (faulty.gambler, "sets are full or empty", False),
        (infinite, "wider than the range of y", False),
        (faulty.fussy, "raised on valid input in 'float32'", False),
        (faulty.half_alpha, "larger than they need be", True),
        (faulty.fixed_alpha, "seems to ignore alpha", True),
    ],
)
def test_a_weakness_passes_with_a_note(method, note, passes_strictly):
    options = all_but("float32", regression=method is infinite)
    lenient, strict = cs.audit(method, **options), cs.audit(method, strict=True, **options)
    assert lenient.passed
    assert note in " ".join(lenient.notes)
    assert note in lenient.conclusion
    assert (strict.passed, note in strict.diagnosis) == (passes_strictly, True)


def test_a_right_method_gets_no_note():
    assert whole_audit(faulty.correct).notes == whole_audit(faulty.smoothed).notes == ()


@pytest.mark.parametrize("alpha", [0.01, 0.8])
def test_a_classwise_method_is_informative_at_any_alpha(alpha, few_splits):
    assert audit_in(faulty.classwise(faulty.kth), alpha=alpha, strict=True).passed


def test_which_refusals_are_fair(few_splits):
    def strictly(calibration, test, *situations):
        method = faulty.refusing(faulty.correct, calibration, test)
        return audit_in(method, *situations, strict=True).passed

    assert strictly(9, 1, TOO_SMALL, TINY)
    assert not strictly(10, 1, TINY)
    assert strictly(30, 1, "float32", PIVOT)  # a tiny n is skipped
    assert not strictly(0, 2, ALONE)
    assert strictly(0, 2, TINY)


def test_refusing_a_class_with_too_few_rows_is_fair_if_each_class_is_promised(few_splits):
    def threshold(scores, alpha):
        return np.sort(scores)[faulty.rank(len(scores), alpha) - 1]

    method = faulty.classwise(threshold)
    assert audit_in(method, TINY, promise="each class", strict=True).passed


@pytest.mark.parametrize(
    "method",
    [
        faulty.everything,
        faulty.half_alpha,
        faulty.high_rank,
        faulty.refusing(faulty.half_alpha, 30),
        faulty.refusing(faulty.randomised_aps(lambda s, alpha: faulty.kth(s, alpha, 1)), 100),
    ],
)
def test_covering_too_much_breaks_an_exact_promise(method, few_splits):
    result = audit_in(method, promise="exact")
    assert statuses(result)["no more than required"] == "covers too much"
    found = result.counterexample
    assert found.replay(method) == found.missed < found.allowed
    assert found.replay(faulty.correct) > 0


@pytest.mark.parametrize("method", ["aps", faulty.correct, faulty.smoothed, faulty.cautious])
def test_exact_methods_keep_an_exact_promise(method, few_splits):
    assert audit_in(method, promise="exact").passed


def test_exact_intervals(few_splits):
    wide = faulty.absolute(lambda scores, alpha: faulty.kth(scores, alpha, 1))
    assert audit_in("absolute", regression=True, promise="exact").passed
    assert not audit_in(wide, regression=True, promise="exact").passed


@pytest.mark.parametrize(
    ("threshold", "passes"),
    [
        (faulty.kth, True),
        (clamped, False),
        (open_unless_absent, False),
        (lambda scores, alpha: faulty.kth(scores, alpha, -(len(scores) > 100)), False),
    ],
)
@pytest.mark.parametrize("grouping", ["class", "subgroup"])
def test_a_promise_for_each_group(grouping, threshold, passes, few_splits):
    method = (faulty.classwise if grouping == "class" else faulty.mondrian)(threshold)
    options = all_but(promise=f"each {grouping}")
    options["skip"].remove(TOO_SMALL)
    found = statuses(cs.audit(method, **options))[f"one hard {grouping}"]
    assert found == ("no violation found" if passes else "violated")


def test_one_threshold_does_not_serve_each_class(few_splits):
    assert "within a class" in audit_in(faulty.correct, promise="each class").diagnosis
    assert audit_in("aps-classwise", promise="each class").passed


@pytest.mark.parametrize("method", [faulty.cqr, faulty.normalized])
def test_right_methods_with_named_inputs_pass(method):
    result = cs.audit(method, regression=True, promise="exact", strict=True)
    assert (result.passed, result.notes) == (True, ()), result


def sorts_test_quantiles_wrongly(mu_cal, y_cal, mu_test, alpha, quantiles_cal, quantiles_test):
    return faulty.cqr(mu_cal, y_cal, mu_test, alpha, np.sort(quantiles_cal), quantiles_test)


def shifts_both_bounds_up(mu_cal, y_cal, mu_test, alpha, quantiles_cal, quantiles_test):
    bounds = faulty.cqr(mu_cal, y_cal, mu_test, alpha, quantiles_cal, quantiles_test)
    return quantiles_test + (bounds - quantiles_test)[:, 1:]


def uses_the_mean_spread(mu_cal, y_cal, mu_test, alpha, spread_cal, spread_test):
    mean = np.full(len(mu_cal), spread_cal.mean())
    return faulty.normalized(mu_cal, y_cal, mu_test, alpha, mean, spread_test)


@pytest.mark.parametrize(
    ("method", "situation"),
    [
        (sorts_test_quantiles_wrongly, "crossed quantiles"),
        (shifts_both_bounds_up, "ordinary input"),
        (uses_the_mean_spread, "very unequal spreads"),
    ],
)
def test_a_fault_with_named_inputs(method, situation):
    assert statuses(audit_in(method, regression=True))[situation] == "violated"


def test_a_script_replays_named_inputs_and_company(tmp_path, capsys, few_splits):
    def method(p_cal, y_cal, p_test, alpha, subgroup_cal, subgroup_test):
        assert len(subgroup_test) == len(p_test) > 1
        return faulty.correct(p_cal, y_cal, p_test, alpha)

    found = audit_in(method, promise="each subgroup").counterexample
    found.save(tmp_path)
    exec(found.script, {"method": method, "__file__": tmp_path / "replay.py"})
    assert capsys.readouterr().out.startswith("It misses 1.000")


def test_skipping_changes_no_other_finding():
    short = cs.audit(faulty.smoothed, **all_but("float32"))
    assert list(statuses(short)) == ["ordinary input", "float32"]
    assert {f for f in short.findings if f.status != "skipped"} < {
        *whole_audit(faulty.smoothed).findings
    }


def test_a_skipped_fault_passes_and_a_name_may_spell_alpha_out(few_splits):
    assert cs.audit(faulty.clamped_rank, skip="n too small for alpha").passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": ["float 32"]}, "Unknown situation 'float 32' to skip. Choices: .*'float32'"),
        ({"skip": ["ordinary input"]}, "cannot be skipped"),
        ({"promise": "exactly"}, "Did you mean 'exact'"),
        ({"promise": "each class", "regression": True}, "no classes"),
        ({"promise": "each subgroup"}, "subgroup_cal"),
        ({"alpha": []}, "is empty"),
        ({"alpha": [0.1, 90]}, "between 0 and 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cs.assert_covers(faulty.correct, **options)


def test_a_list_of_alphas(capsys):
    cs.assert_covers(faulty.fixed_alpha, alpha=[0.1, 0.2], **all_but())
    assert "seems to ignore alpha" in capsys.readouterr().out
    with pytest.raises(AssertionError, match=r"failed the audit at α = 0\.05"):
        cs.assert_covers(faulty.fixed_alpha, alpha=np.array([0.1, 0.05]), **all_but())


def test_the_alphas_share_the_error():
    def first(alphas, error):
        skip = all_but()["skip"]
        return audit_each(faulty.smoothed, alphas, False, "at least", skip, False, error=error)[0]

    assert first([0.1, 0.2], 0.5) == first([0.1], 0.25) != first([0.1], 0.5)


def test_the_flags(cli, here, few_splits):
    def audit(name, *flags):
        skips = [part for name in all_but()["skip"] for part in ("--skip", name)]
        return cli(["audit", f"{ROOT}/tests/faulty.py:{name}", "--out", "found", *skips, *flags])

    assert audit("everything").status == 0
    assert "full or empty" in " ".join(json.loads((here / "found/audit.json").read_text())["notes"])
    assert audit("everything", "--strict").status == 1
    assert audit("fixed_alpha", "--alpha", "0.1", "--alpha", "0.05").status == 1
    assert audit("high_rank", "--promise", "exact").status == 1
    missed, needed = replayed("found")
    assert missed == 0 < needed


def test_a_score_alone(few_splits):
    entry = {"score": faulty.log_loss, "scale": 2.0}
    assert audit_in(entry, TINY, promise="exact").passed
    assert not audit_in(entry, promise="each class").passed
    result = audit_in({**entry, "form": "classwise"}, promise="each class")
    assert (result.passed, result.name) == (True, "log_loss-classwise")


def test_the_command_takes_a_score(cli, here, few_splits):
    score = f"{ROOT}/tests/faulty.py:score_rising_with_the_row"
    assert cli(["audit", "--score", score, "--out", "found"]).status == 1
    missed, allowed = replayed("found")
    assert missed > allowed
    assert cli(["audit", "lac", "--score", score]).status == cli("audit").status == 2


@pytest.mark.parametrize("regression", [False, True])
def test_the_weights_of_an_audit_are_all_1(few_splits, regression):
    seen = set()

    def method(p_cal, y_cal, p_test, alpha, weights_cal, weights_test):
        assert (weights_cal.shape, weights_test.shape) == (y_cal.shape, (len(p_test),))
        seen.update(np.unique(weights_cal), np.unique(weights_test))
        return infinite(p_cal, y_cal, p_test, alpha) if regression else np.ones(p_test.shape, bool)

    assert (cs.audit(method, regression=regression).passed, seen) == (True, {1})


def scaled_by_a_feature(mu_cal, y_cal, mu_test, alpha, x_cal, x_test):
    spreads = np.exp(x_cal[:, 0] / 2), np.exp(x_test[:, 0] / 2)
    return faulty.normalized(mu_cal, y_cal, mu_test, alpha, *spreads)


def fitted_on_its_calibration_rows(mu_cal, y_cal, mu_test, alpha, x_cal, x_test):
    slopes = np.linalg.lstsq(x_cal, y_cal - mu_cal)[0]
    fitted = mu_cal + x_cal @ slopes, y_cal, mu_test + x_test @ slopes
    return faulty.absolute(faulty.kth)(*fitted, alpha)


def without_outlying_features(mu_cal, y_cal, mu_test, alpha, x_cal, x_test):
    kept = x_cal[:, 2] < 1.5
    return faulty.absolute(faulty.kth)(mu_cal[kept], y_cal[kept], mu_test, alpha)


def test_a_right_method_with_features_passes(few_splits):
    result = cs.audit(scaled_by_a_feature, regression=True, strict=True)
    assert (result.passed, result.notes) == (True, ()), result


def test_faults_with_features(tmp_path, capsys):
    leaky = audit_in(fitted_on_its_calibration_rows, TINY, regression=True)
    assert statuses(leaky)[TINY] == "violated"
    found = audit_in(without_outlying_features, SHARED, regression=True).counterexample
    assert "whose feature 2 is among the highest" in found.description
    found.save(tmp_path)
    exec(found.script, {**globals(), "__file__": tmp_path / "replay.py"})
    assert float(capsys.readouterr().out.split()[2]) == pytest.approx(found.missed, abs=0.01)
