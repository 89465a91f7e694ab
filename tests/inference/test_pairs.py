"""Each class within each subgroup."""

import numpy as np
import pandas as pd
import pytest
from answers import told
from scipy.special import softmax
from support import row, run


def pets(hard, rows=9000):
    """`hard` marks, from the class and the area, the rows that the model tells apart badly."""
    rng = np.random.default_rng(0)
    y, area = rng.integers(4, size=rows), rng.choice(list("abcd"), rows)
    skill = np.where(hard(y, area), 0.7, 2.2)
    p = softmax(2 * rng.normal(np.eye(4)[y] * skill[:, None]), axis=1)
    return {"probabilities": pd.DataFrame(p).add_prefix("p").assign(y=y, area=area), "label": "y"}


ONE_PAIR = pets(lambda y, area: (y == 0) & (area == "b"))


def test_a_neglected_pair_rules_a_method_out_and_names_the_form_for_pairs():
    found = run(data=ONE_PAIR, by="area", methods=["lac-classwise", "lac-mondrian"], seeds=60)
    pair = found.claims.query("claim == 'class and area' and group == '0 and area = b'")
    assert (pair.estimate < 0.78).all() and set(pair.population_verdict) == {"violated"}
    assert not found.summary.recommended.any()
    assert "class 0 and area = b, which lac-classwise-mondrian would protect" in found.answer
    assert f"{pair.estimate.iloc[0]:.3f} violated" in told(found)


def test_the_form_for_pairs_promises_each_of_them():
    found = run(data=ONE_PAIR, by="area", methods=["lac", "lac-classwise-mondrian"], seeds=60)
    pairs = found.claims.query("claim == 'class and area' and promised")
    assert pairs.estimate.tolist() == pytest.approx([0.902] * 16, abs=0.012)
    assert row(found, chosen=True).method == "lac-classwise-mondrian"


def test_where_a_whole_class_is_neglected_its_pairs_are_no_news():
    found = run(data=pets(lambda y, area: y == 0), by="area", methods="lac", seeds=60)
    assert "which lac-classwise would protect" in found.answer and "area =" not in found.answer


def test_pairs_of_a_few_rows_raise_no_doubt():
    data = pets(lambda y, area: y < 0, rows=1200)
    data["probabilities"]["area"] = np.arange(1200) % 20
    found = run(data=data, by="area", methods="lac", seeds=60)
    assert found.claims.query("claim == 'class and area'").estimate.min() < 0.8
    assert "and area" not in found.answer


def test_a_pair_that_is_far_worse_than_its_class_is_named_first():
    data = pets(lambda y, area: (y == 0) & (area != "a"))
    frame = data["probabilities"]
    frame.loc[(frame.y == 0) & (frame.area == "b") & (frame.p0 < 0.5), "area"] = "a"
    frame.loc[(frame.y == 0) & (frame.area == "a") & (frame.p0 > 0.5), "area"] = "b"
    found = run(data=data, by="area", methods="lac", seeds=60)
    assert found.claims.query("claim == 'class' and group == '0'").estimate.item() < 0.78
    assert "which lac-classwise-mondrian would protect" in found.answer
