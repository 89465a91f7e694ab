"""Decisions and losses in each subgroup, and for new groups."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
import risks
from conformal_study.core.errors import InputError
from conformal_study.tasks.decisions.counts import Members
from conformal_study.tasks.decisions.rules import RULES
from risks import FLAGS, scored, steps, study
from scipy.special import expit
from support import row

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEASURED = ["recall", "false_alarms", "FDP"]


def answers(count=3000, seed=0, law=-2.0):
    """The model is as sure of its answers in law as of the others, but more often wrong."""
    rng = np.random.default_rng(seed)
    topic, sure = rng.choice(["code", "law"], count, p=[0.7, 0.3]), rng.normal(1.5, 1.5, count)
    right = rng.random(count) < expit(2 * sure + law * (topic == "law"))
    return pd.DataFrame({"score": sure, "y": right, "topic": topic})


def in_each_subgroup(rule):
    def method(score_cal, y_cal, score_test, alpha, subgroup_cal, subgroup_test):
        flags, shared = (
            np.zeros(len(score_test), bool),
            {"delta": 0.05} if rule is risks.precision else {},
        )
        for code in (0, 1):
            known, new = subgroup_cal == code, subgroup_test == code
            flags[new] = rule(score_cal[known], y_cal[known], score_test[new], alpha, **shared)
        return flags

    return method


@pytest.mark.parametrize("resample", [True, False])
def test_mondrian_is_the_written_out_rule_in_each_subgroup(resample):
    table = answers(400).round(1)
    own = [{"name": in_each_subgroup(rule), "label": name} for name, rule in FLAGS.items()]
    ours, plain = (
        study(
            table,
            seeds=3,
            alpha=[0.2, 0.3],
            methods=methods,
            by="topic",
            split={"resample": resample},
        )
        for methods in ([f"{name}-mondrian" for name in FLAGS], own)
    )
    pd.testing.assert_frame_equal(ours.replications[MEASURED], plain.replications[MEASURED])
    assert ours.summary.flagged.min() > 0


def test_the_advice_heeds_the_false_flags_of_a_topic():
    table = answers(law=-3.5)
    found = study(table, seeds=400, alpha=0.1, methods="fdr", by="topic")
    law = found.claims.query("quantity == 'FDP' and group == 'law'").iloc[0]
    flagged = table.nlargest(round(row(found).flagged * 3000), "score").query("topic == 'law'")
    assert law.estimate == pytest.approx(1 - flagged.y.mean(), abs=0.005)
    assert not row(found).recommended
    assert f"wrong in {law.estimate:.0%} of its flags for the rows with topic = law" in found.answer
    assert "which fdr-mondrian would protect" in found.answer


def test_each_topic_gets_its_promise_and_the_forms_are_recommended():
    methods = [f"{name}-mondrian" for name in ("recall", "false-alarms", "fdr", "precision")]
    found = study(answers(), seeds="auto", alpha=0.1, methods=methods, by="topic", tolerance=0.02)
    promised = found.claims.query("promised and claim == 'topic'")
    assert promised.verdict.tolist() == ["holds"] * 8 and found.summary.recommended.all()
    assert promised.estimate[:6].tolist() == pytest.approx(
        [0.9, 0.9, 0.1, 0.1, 0.1, 0.1], abs=0.008
    )
    assert 0 < promised.beyond[6:].sum() <= 0.1
    assert found.summary.promise.tolist() == ["at least", "at most", "each subgroup", "at most"]


def test_a_broken_promise_to_a_subgroup_is_found(monkeypatch):
    careless = RULES["naive-precision"]().cut
    monkeypatch.setattr(
        "conformal_study.tasks.decisions.rules.cut_of_rows", lambda delta, *a: careless(*a)
    )
    found = study(answers(), seeds=100, alpha=0.1, methods="precision-mondrian", by="topic")
    assert found.claims.query("promised and claim == 'topic'").verdict.tolist() == ["violated"] * 2


def test_fdr_promises_nothing_to_the_subgroups_of_two_columns():
    table = answers(600).assign(side=np.tile(["a", "b"], 300))
    found = study(
        table, seeds=2, methods=["fdr-mondrian", "precision-mondrian"], by=["topic", "side"]
    )
    assert found.summary.promise.tolist() == ["none", "at most"]


def test_the_rules_for_groups_by_hand():
    """Levels count from the top. Four groups weigh 1 each, and the new one makes five."""
    levels, groups = np.arange(1, 9), np.array([0, 1, 2, 3, 3, 3, 3, 3])
    for name, positive, lowest in (("recall", True, 3), ("false-alarms", False, 1)):
        members = Members(levels, np.full(8, positive), groups)
        assert RULES[name]().lowest_of_groups(members, 0.4) == lowest


def alike(frame, size=8):
    """Each row becomes a group of equal ones, whose number differs."""
    sizes = 1 + np.arange(len(frame)) % size
    return frame.assign(id=range(len(frame))).loc[frame.index.repeat(sizes)].reset_index(drop=True)


@pytest.mark.parametrize("name", ["recall", "false-alarms"])
def test_on_groups_of_equal_rows_a_rank_rule_is_the_plain_one_on_single_rows(name):
    data, split = {"label": "y", "score": "score"}, {"group": "id"}
    single = cs.Study(data={"scores": scored(200), "label": "y"}, methods=name, alpha=0.1)
    groups = cs.Study(data={"scores": alike(scored(200)), **data}, split=split, alpha=0.1)
    found = cs.calibrate(groups, f"{name}-hierarchical")
    assert found.thresholds.threshold.item() == cs.calibrate(single).thresholds.threshold.item()
    assert "On new groups" in repr(found)


def on_groups(data, names, calibration):
    methods = [own for name in names for own in (name, f"{name}-hierarchical")]
    split = {"group": "id", "resample": True, "calibration": calibration}
    found = study(
        data, seeds="auto", max_seeds=900, methods=methods, split=split, tolerance=0.02, alpha=0.1
    )
    return found.summary.set_index("method")


def test_where_a_groups_rows_are_alike_only_the_forms_for_groups_keep_the_promises():
    data = {"scores": alike(scored(600, 0.5), 12), "label": "y", "score": "score"}
    ranks = on_groups(data, ["recall", "false-alarms"], 30)
    assert ranks.verdict.tolist() == ["violated", "holds"] * 2
    assert ranks.promise.tolist() == ["none", "at least", "none", "at most"]
    precision = on_groups(data, ["precision"], 400)
    assert precision.verdict.tolist() == ["violated", "holds"]
    assert precision.recall["precision-hierarchical"] > 0.3


def test_precision_for_groups_counts_every_flag_where_the_large_groups_are_worse():
    rng, ids = np.random.default_rng(0), np.arange(6000)
    ids = np.repeat(ids, np.where(ids % 10, 1, 12))
    sure = rng.normal(size=len(ids))
    right = rng.random(len(ids)) < expit(np.where(ids % 10, 6, 1) + 2 * sure)
    data = {"scores": pd.DataFrame({"s": sure, "y": right, "id": ids}), "label": "y", "score": "s"}
    design = cs.Study(data=data, split={"group": "id"}, alpha=0.1, methods="precision-hierarchical")
    flags = cs.calibrate(design).predict(data["scores"]).flagged
    assert 0.04 < 1 - right[flags].mean() < 0.1
    data["scores"] = data["scores"].assign(id=np.where(ids < 900, 0, ids))
    found = study(data, seeds=2, alpha=0.1, methods="precision-hierarchical", split={"group": "id"})
    assert "groups of up to 1,890 rows" in found.answer


def test_the_same_for_losses():
    data = {"losses": alike(pd.DataFrame(steps(400).round()), 12)}
    assert on_groups(data, ["crc"], 12).verdict.tolist() == ["violated", "holds"]
    rcps = on_groups(data, ["rcps"], 100)
    assert rcps.verdict.tolist() == ["violated", "holds"] and rcps.risk.min() > 0.01


def test_with_groups_and_subgroups_the_defaults_have_a_method_for_each_topic():
    table = alike(answers(900), 3)
    found = study(
        {"scores": table, "label": "y", "score": "score"}, by="topic", split={"group": "id"}
    )
    assert [name for name in found.summary.method if "mondrian" in name] == [
        f"{name}-hierarchical-mondrian" for name in ("recall", "false-alarms", "precision")
    ]
    promised = found.claims.query("promised and claim == 'topic' and quantity == 'recall'")
    assert promised.estimate.tolist() == pytest.approx([0.8, 0.8], abs=0.03)


def losses(count=400, seed=0):
    side = np.tile(["easy", "hard"], count // 2)
    table = np.where((side == "hard")[:, None], steps(count, seed=seed), 0)
    table[side == "easy", :11] = steps(count // 2, 11, seed)
    return pd.DataFrame(table).add_prefix("c").assign(side=side)


@pytest.mark.parametrize("name", ["crc", "rcps"])
def test_each_subgroup_gets_a_column_of_losses_in_a_study_and_in_production(name, tmp_path):
    found = study({"losses": losses()}, methods=[name, f"{name}-mondrian"], by="side", seeds=60)
    hard = found.claims.query("group == 'hard'")
    assert hard.estimate.iloc[0] > 0.25 and 0.05 < hard.estimate.iloc[1] < 0.2
    assert hard.promised.tolist() == [False, True]
    cs.calibrate(found, f"{name}-mondrian").save(tmp_path / "c.json")
    stored = cs.load_calibration(tmp_path / "c.json")
    if name == "crc":
        each = [own.iloc[:, :-1].to_numpy() for _, own in losses().groupby("side")]
        assert stored.thresholds.column.tolist() == [f"c{risks.crc(own, 0.2)}" for own in each]
    (monitor := cs.monitor(stored)).update(losses(seed=1))
    assert not monitor.alarm
    monitor.update(losses(1000, seed=2).assign(side="easy"))
    assert monitor.alarm and "side = easy" in monitor.answer


@pytest.mark.parametrize("name", ["recall", "false-alarms", "fdr", "precision"])
def test_a_stored_mondrian_rule_flags_as_written_out_and_is_monitored(name, tmp_path):
    known, new = answers(), answers(1500, seed=1)
    data = {"scores": known, "label": "y"}
    cs.calibrate(cs.Study(data=data, by="topic", alpha=0.1), f"{name}-mondrian").save(
        tmp_path / "c.json"
    )
    stored = cs.load_calibration(tmp_path / "c.json")
    codes = ((own.topic == "law").to_numpy() for own in (known, new))
    rows = (own.to_numpy() for own in (known.score, known.y, new.score))
    assert np.array_equal(
        stored.predict(new).flagged, in_each_subgroup(FLAGS[name])(*rows, 0.1, *codes)
    )
    with pytest.warns(UserWarning, match="never calibrated"):
        assert set(stored.predict(new.assign(topic="art")).flagged) == {name == "recall"}
    (monitor := cs.monitor(stored)).update(new)
    assert not monitor.alarm
    worse = answers(6000, seed=2)
    monitor.update(worse.assign(y=np.where(worse.topic == "law", np.roll(worse.y, 1), worse.y)))
    assert monitor.alarm and "topic = law" in monitor.answer


def test_a_topic_with_too_few_rows_for_a_batch_gets_no_flags():
    table = scored(6000, 0.05, 3.5).assign(topic=np.tile(["a", "b"], 3000))
    stored = cs.calibrate(
        cs.Study(data={"scores": table, "label": "y"}, by="topic", alpha=0.1), "fdr-mondrian"
    )
    batch = pd.concat(
        [table.query("topic == 'a'"), table.query("topic == 'b'")[:2].assign(score=9)]
    )
    with pytest.warns(UserWarning, match="too few rows for a batch.*topic = b"):
        assert stored.predict(batch).flagged.groupby(batch.topic).any().tolist() == [True, False]
    with pytest.raises(InputError, match="rows with topic = b, and"):
        stored.predict(batch[-2:])


def test_a_monitor_counts_false_flags_in_groups_as_the_promise_does():
    def documents(first):
        """Each has four rows. In one of five only a wrong row is sure, and else four right ones."""
        ids = np.repeat(first + np.arange(1000), 4)
        sure = (ids % 5 > 0) | (np.arange(4000) % 4 == 0)
        noise = np.random.default_rng(first).random(4000)
        return pd.DataFrame({"score": 9 * sure + noise, "y": ids % 5 > 0, "id": ids})

    data = {"scores": documents(0), "label": "y", "score": "score"}
    study = cs.Study(data=data, split={"group": "id"}, alpha=0.08, methods="precision-hierarchical")
    (monitor := cs.monitor(cs.calibrate(study))).update(documents(1000))
    assert f"{1 / 17:.3f}" in monitor.answer  # the mean of the groups' own shares is 0.2


@pytest.mark.parametrize(
    ("method", "said"),
    [
        ("fdr-hierarchical", "fdr takes only -mondrian."),
        ("recall-pac", "-mondrian and -hierarchical"),
    ],
)
def test_another_form_is_refused(method, said):
    with pytest.raises(InputError, match=said):
        cs.Study(task="decisions", methods=method)


def test_calibrate_asks_for_the_column_that_a_form_needs():
    with pytest.raises(InputError, match="name their columns with --by"):
        cs.calibrate(cs.Study(data={"scores": scored(), "label": "y"}), "recall-mondrian")


def test_copies_of_a_groups_row_are_no_further_evidence_of_precision():
    positive, rule = np.arange(300) % 40 < 39 - np.arange(300) // 15, RULES["precision"]()
    found = [
        rule.lowest_of_groups(Members(rows + 1, positive[rows], rows), 0.2)
        for rows in (np.arange(300).repeat(copies) for copies in (1, 2, 9))
    ]
    assert found[0] == found[1] == found[2] > 30


def test_a_topic_that_is_clearly_over_its_share_of_false_flags_rules_a_method_out():
    found = study(answers(9000, law=-1.2), seeds=60, alpha=0.1, methods="fdr", by="topic")
    assert 0.125 < found.claims.query("quantity == 'FDP' and group == 'law'").estimate.item() < 0.18
    assert not row(found).recommended


def test_a_promise_to_a_subgroup_of_groups_counts_each_group_the_same():
    table = scored(800, 0.5).assign(id=range(800), side=["a", "b"] * 400)
    table = table.loc[table.index.repeat(np.where(table.score < 1.5, 9, 1))]  # the missed ones
    data, split = {"scores": table, "label": "y", "score": "score"}, {"group": "id"}
    found = study(data, by="side", split=split, methods="recall-hierarchical-mondrian")
    promised = found.claims.query("promised").estimate
    assert promised.tolist() == pytest.approx([0.805] * 3, abs=0.025)
