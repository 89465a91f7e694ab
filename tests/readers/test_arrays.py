"""Arrays and frames of the less usual kinds."""

import conformal_study as cs
import numpy as np
import polars as pl
import pytest
from conformal_study.sources import files
from conformal_study.usercode.fingerprint import fingerprint
from scipy import sparse
from support import pool, run

P, Y = pool(60, 3, scale=3)
FIRST = np.arange(60) == 0
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("labels", [Y, Y * 1.0, np.array([*"abc"])[Y], Y + 2**60])
def test_a_masked_label_is_missing(labels):
    rows = files.table(True, table=P, label=np.ma.array(labels, mask=FIRST)).fixed
    assert (rows.y.tolist(), len(rows.classes)) == (Y[1:].tolist(), 3)


def test_no_value_under_a_mask_is_used():
    masked = np.ma.array(P, mask=np.outer(FIRST, [1, 0, 0]))
    assert np.isnan(files.table(True, table=masked, label=Y).fixed.x.values[0, 0])
    assert fingerprint(masked) != fingerprint(np.ma.array(P, mask=masked.mask[::-1]))
    for call in (
        lambda: files.probabilities(probabilities=masked, label=Y),
        lambda: files.probabilities(probabilities=P, label=Y, weights=masked[:, 0]),
        lambda: cs.predict_sets("lac", masked, Y, P, 0.1),
        lambda: cs.predict_sets("lac", P, np.ma.array(Y, mask=FIRST), P, 0.1),
    ):
        with pytest.raises(ValueError, match="row 0"):
            call()


def test_a_method_cannot_answer_with_masked_sets():
    def hiding(p_cal, y_cal, p_test, alpha):
        return np.ma.array(p_test > -1, mask=p_test < 0.5)

    assert run(seeds=2, methods=["lac", hiding]).summary.failed.tolist() == [0, 2]


def test_numpys_strings_of_any_length_are_labels():
    labels = np.array(["a", "b", "c", None], np.dtypes.StringDType(na_object=None))
    rows = files.probabilities(probabilities=P, label=labels[np.where(FIRST, 3, Y)]).fixed
    assert (rows.classes, rows.y.tolist()) == (("a", "b", "c"), Y[1:].tolist())


@pytest.mark.parametrize(
    ("given", "method"),
    [
        (sparse.csr_array(P), "toarray"),
        (sparse.coo_matrix(P), "toarray"),
        (pl.LazyFrame(P), "collect"),
    ],
)
def test_values_that_are_not_laid_out_are_named_as_the_cause(given, method):
    with pytest.raises(ValueError, match=rf"sparse or lazy.*\.{method}\(\)"):
        run(data={"table": given, "label": Y}, models="logistic")
    found = files.table(True, table=getattr(given, method)(), label=Y).fixed
    assert np.array_equal(found.x.values, P)
