import numpy as np
import pytest
from conformal_study.core.method import Outcome
from conformal_study.metrics.measurement import pooled_worst_stratum
from conformal_study.metrics.sets import smallest_size
from conformal_study.tasks import TASKS
from support import measured


def measure(sizes, covered, y, **truth):
    outcome = Outcome(np.array([[covered]], bool), np.array([[sizes]]), np.zeros((1, 1)), **truth)
    return measured(TASKS["classification"], outcome, y, ("a", "b", "c"))


def test_metrics_by_hand():
    seen, found = measure([0, 1, 1, 1, 1, 3], [0, 1, 1, 1, 0, 1], [0, 0, 0, 2, 2, 2])
    assert found == {
        **{"coverage": 4 / 6, "SSC": 0.75, "oneC": 4 / 6},
        **{"avgC": 7 / 6, "empty": 1 / 6, "tied": 0, "covgap": pytest.approx(0.9 - 2 / 3)},
    }
    assert seen.by_group["class", ("a", "b", "c")][0, 0, :, :2].tolist() == [[1, 2], [0, 0], [1, 2]]


def test_ssc_is_undefined_when_every_set_is_empty():
    assert np.isnan(measure([0, 0], [0, 0], [0, 1])[1]["SSC"])


def test_pooled_ssc_leaves_out_sizes_under_one_percent():
    by_size = np.array([[100, 0], [89, 801], [2, 8]])
    assert pooled_worst_stratum(by_size) == 2
    by_size[1, 1] += 9
    by_size[1, 0] += 1
    assert pooled_worst_stratum(by_size) == 1


def test_shortfall_counts_only_what_is_lacking():
    _, found = measure([1, 1], [1, 1], [0, 0], true_coverage=np.array([[[0.7, 1.0]]]))
    assert found["shortfall"] == pytest.approx(0.1)


def test_smallest_size_takes_the_likeliest_labels_of_all_rows():
    truth = np.array([[0.9, 0.1], [0.6, 0.4]])
    assert smallest_size(truth)([0.45, 0.75, 0.85]) == pytest.approx([0.5, 1, 1.25])
