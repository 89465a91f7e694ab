"""A user's score, in the built-in forms."""

import faulty
import numpy as np
import pytest
from conformal_study.methods.user_scores import as_function
from support import lac, pool, run, saved

NUMBERS = ["coverage", "avgC", "SSC", "covgap", "accuracy", "tied"]


def own_lac(p):
    return 1 - p


def own_aps(p, u):
    return faulty.aps(p, 0) + u[:, None] * p


@pytest.mark.parametrize("form", ["plain", "classwise", "pac", "cv+"])
@pytest.mark.parametrize(("name", "score"), [("lac", own_lac), ("aps", own_aps)])
def test_a_users_score_equals_the_built_in_one_in_any_form(name, score, form):
    data = (
        {"data": {"rows": 200}, "models": "naive-bayes"}
        if form == "cv+"
        else {"data": saved(*pool())}
    )
    methods = [f"{name}-{form}".removesuffix("-plain"), {"score": score, "form": form}]
    ours, theirs = run(seeds=4, methods=methods, **data).summary.to_dict("records")
    for column in (*NUMBERS, "promise", "target"):
        assert theirs[column] == pytest.approx(ours[column]), column
    assert theirs["method"] == "own_" + ours["method"]


def test_a_score_is_computed_once_for_all_seeds_of_a_pool():
    calls = []

    def counted(p, power):
        calls.append(len(p))
        return -(p**power)

    run(seeds=300, alpha=[0.1, 0.2], methods={"score": counted, "power": 2}, data=saved(*pool()))
    assert calls == [400]


def test_a_score_as_a_function_and_its_faults():
    (p, y), method = pool(), as_function({"score": own_lac})
    assert np.array_equal(method(p[:99], y[:99], p[99:], 0.1), lac(p[:99], y[:99], p[99:], 0.1))
    assert "scores without NaN" in run(methods={"score": lambda p: p[:, 0]}).replications.error[0]
    for entry, message in [
        ({"score": "lac"}, "suffix"),
        ({"score": own_lac, "form": "clas"}, "form"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(methods=entry)
