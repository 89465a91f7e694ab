import numpy as np
import pytest
from conformal_study.core.method import Outcome
from conformal_study.metrics.intervals import _weighted_median
from conformal_study.metrics.measurement import pooled_worst_stratum
from conformal_study.metrics.sets import size_violation, smallest_size
from conformal_study.tasks import TASKS
from support import measured, run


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


@pytest.mark.parametrize(
    ("sizes", "covered", "expected"),
    [
        ([0, 1, 1, 1, 1], [0, 1, 1, 1, 1], 0.9 - 4 / 5),  # an empty set counts with the singletons
        ([1, 1, 2, 3], [1, 1, 0, 1], 0.9 - 1 / 2),
        ([3, 4, 7, 10, 11], [1, 0, 1, 1, 1], 0.9 - 2 / 3),
        ([11, 100, 100, 100, 101], [0, 1, 1, 1, 1], 0.9 - 3 / 4),
        ([2, 120], [1, 1], 1 - 0.9),  # too much coverage is a violation too
    ],
)
def test_sscv_is_the_largest_gap_among_the_strata_that_occur(sizes, covered, expected):
    outcome = Outcome(np.array([[covered]], bool), np.array([[sizes]]), np.zeros((1, 1)))
    classes = tuple(map(str, range(max(sizes))))
    seen, _ = measured(TASKS["classification"], outcome, [0] * len(sizes), classes)
    assert size_violation(seen).item() == pytest.approx(expected)


def test_a_weighted_median_is_that_of_repeated_rows():
    values = np.array([3, np.inf, 1, 2])
    for weights in ([1, 1, 1, 1], [1, 3, 1, 0], [0, 0, 2, 2], [4, 2, 1, 0]):
        assert _weighted_median(values, np.array(weights)) == np.median(values.repeat(weights))


def test_infinite_and_median_width_are_shown_when_asked_or_when_a_width_is_infinite():
    def partly(prediction_cal, y_cal, prediction_test, alpha):
        upper = np.array([1, 2, 3, 5, 8, 13, np.inf, np.inf])
        return np.column_stack([np.where(upper < np.inf, 0, -np.inf), upper])

    def study(methods, **keys):
        return run(seeds=2, methods=methods, data={"source": "curve"}, split={"test": 8}, **keys)

    def shown(results):
        return {"infinite", "median_width"} & set(results.table().to_markdown().split())

    found, finite = study(partly), study("absolute")
    assert found.summary.loc[0, ["width", "infinite", "median_width"]].tolist() == [
        np.inf,
        0.25,
        6.5,
    ]
    assert (shown(found), shown(finite)) == ({"infinite", "median_width"}, set())
    assert finite.summary.median_width[0] == pytest.approx(finite.summary.width[0])
    assert shown(study("absolute", metrics="infinite")) == {"infinite"}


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
