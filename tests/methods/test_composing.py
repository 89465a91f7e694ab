"""Forms with several suffixes, and the state that a study and a calibration share."""

import itertools

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.methods.calibrator import Context
from conformal_study.methods.forms import FORMS, PARTITIONS, without_suffixes
from conformal_study.methods.replay import by_hand
from conformal_study.methods.rules import read_form
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from support import pool, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def outputs(rows, seed=0):
    p, y = pool(rows, 3, seed=seed)
    areas = np.random.default_rng(seed + 1).choice(["east", "west"], rows)
    return pd.DataFrame(p, columns=["0", "1", "2"]).assign(y=y, area=areas)


@pytest.mark.parametrize("rule", [rule for rule in FORMS if rule not in ("plain", "clustered")])
def test_the_order_of_suffixes_does_not_matter(rule):
    names = map("-".join, itertools.permutations([rule, *PARTITIONS]))
    (found,) = {without_suffixes(f"top-k-{name}") for name in names}
    assert (found[0], found[1].rule, found[1].per) == ("top-k", rule, ("class", "subgroup"))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lac-pac-mondrian-aci", "-pac and -aci are two ways"),
        ("lac-cv+-mondrian", "no threshold for -mondrian"),
        ("lac-mondrian-pac-mondrian", "-mondrian twice"),
        ("lac-classwise-clustered", "-clustered and -classwise are two ways"),
        ("naive-classwise", "not calibrated"),
    ],
)
def test_a_pair_without_meaning_gets_one_sentence(name, said):
    with pytest.raises(InputError, match=said) as refusal:
        cs.Study(methods=name)
    assert ". " not in str(refusal.value)


def test_a_misspelt_suffix_gets_a_short_list():
    with pytest.raises(InputError, match="Did you mean 'lac-pac-mondrian'") as refusal:
        cs.Study(methods="lac-pac-mondrain")
    assert str(refusal.value).count(",") < 12


@pytest.mark.parametrize("form", [form for form in FORMS.values() if form().batched])
@given(st.integers(1, 60), st.integers(0, 99))
def test_the_batched_path_equals_the_state(form, n, seed):
    scores, alphas = np.random.default_rng(seed).integers(0, 30, (3, n)) / 7, [0.05, 0.3]
    calibrator = form()
    one_by_one = [
        [
            calibrator.thresholds(calibrator.fit(own, Context(n), alpha), Context(1))
            for own in scores
        ]
        for alpha in alphas
    ]
    assert np.array_equal(calibrator.batched(scores, alphas), np.squeeze(one_by_one))


@pytest.mark.parametrize("form", ["mondrian-classwise", "classwise-pac-mondrian"])
def test_each_class_in_each_subgroup_gets_its_own_rank_in_a_study_and_in_a_file(form, tmp_path):
    known, new, seen = outputs(600), outputs(200, seed=5), []

    def remember(sets):
        seen.append(sets)
        return 0

    study = cs.Study(
        data={"probabilities": known, "label": "y", "test_file": new},
        by="area",
        methods=f"lac-{form}",
        metrics=remember,
        alpha=0.2,
        seeds=1,
    )
    cs.run(study, jobs=1)
    expected = np.empty((200, 3), bool)
    for (label, area), own in known.groupby(["y", "area"]):
        n, scores = len(own), np.sort(1 - own[str(label)])
        k = 1 + int(binom.isf(0.1, n, 0.8)) if "pac" in form else -(-(n + 1) * 4 // 5)
        expected[new.area == area, label] = 1 - new[str(label)][new.area == area] <= scores[k - 1]
    cs.calibrate(study).save(tmp_path / "lac.json")
    stored = cs.load_calibration(tmp_path / "lac.json")
    assert np.array_equal(seen[0], expected)
    assert np.array_equal(stored.predict(new), expected)
    assert "2 and area = west" in stored.thresholds.group.tolist()


def test_each_class_follows_its_own_misses():
    """Both start at 3. The rows are of the classes 0, 0 and 1, and only the first is missed."""
    form = read_form("classwise-tracking").calibrator(eta=1)
    found = by_hand(form, [1, 2, 3] * 2, 0.25, test=[9, 0, 0], groups=[0, 0, 0, 1, 1, 1, 0, 0, 1])
    assert found == [3, 3, 3.75, 3, 3.5, 3]


def test_weights_by_label_leave_each_class_its_plain_rank():
    p, y = pool(300)
    split, ratios = (p[:200], y[:200], p[200:]), np.array([1, 2, 4, 8])
    weights = ratios[y[:200]], ratios[None]
    found = cs.p_values("lac-weighted-classwise", *split, weights=weights)
    assert found == pytest.approx(cs.p_values("lac-classwise", *split))


def customers(area_of_each_row=False):
    """One in ten has 40 rows and large errors, so that most rows are of those."""
    rng, ids = np.random.default_rng(0), np.arange(400)
    ids = np.repeat(ids, np.where(ids % 10 == 0, 40, 1))
    areas = rng.integers(0, 2, len(ids)) if area_of_each_row else ids // 200
    error = rng.random(400)[ids] * (1 + 3 * areas) + 9 * (ids % 10 == 0)
    return pd.DataFrame({"guess": 0.0, "y": error, "id": ids, "area": areas})


def by_customer(frame):
    data = {"predictions": frame, "label": "y", "point": "guess"}
    settings = {"split": {"group": "id"}, "by": "area", "alpha": 0.2, "tolerance": 0.03}
    return run(data=data, methods="absolute-hierarchical-mondrian", seeds=60, **settings)


def test_the_promise_to_a_subgroup_of_groups_counts_each_group_the_same():
    promised = by_customer(customers()).claims.query("promised")
    assert promised.verdict.tolist() == ["holds"] * 3
    assert promised.estimate.tolist() == pytest.approx([0.805] * 3, abs=0.025)


def test_groups_that_lie_in_several_subgroups_are_promised_nothing():
    results = by_customer(customers(area_of_each_row=True))
    assert row(results).promise == "none"
    assert "more than one subgroup" in repr(results)
