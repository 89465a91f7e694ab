"""A user's generator whose columns serve the design."""

import warnings

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.claims import COVARIATE_SHIFT, TIME_ORDER
from conformal_study.core.errors import InputError
from conformal_study.core.streams import Streams
from conformal_study.settling import settle_and_resolve

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def visits(rng, rows):
    age = rng.random(rows)
    columns = {"age": age, "who": rng.integers(rows // 2, size=rows), "w": 1 + age}
    return pd.DataFrame(columns | {"day": rng.permutation(rows), "y": age + rng.normal(size=rows)})


def source_of(draw, task="regression", by=(), split=None, **data):
    study = cs.Study(
        task=task, data={"source": draw, "rows": 200, **data}, by=by, split=split or {}
    )
    return settle_and_resolve(study, digests=False)[0].arms[0].cell.source


def test_each_seed_is_read_as_a_table_with_the_subgroups_of_the_example():
    split = {"group": "who", "time": "day"}
    source = source_of(visits, by="age", split=split, label="y", weights="w")
    assert (source.fixed, source.breaches) == (None, {COVARIATE_SHIFT, TIME_ORDER})
    assert source.count == len(set(source.example.groups))
    cuts = source.example.schema.by[0].cuts[:-1]
    for streams in (Streams(0, 0), Streams(0, 1)):
        rows, drawn = source.make(None, streams), visits(streams("data"), 200).sort_values("day")
        assert rows.table.values.tolist() == drawn[["age"]].to_numpy().tolist()
        assert rows.y.tolist() == drawn.y.tolist()
        assert rows.weights[:, 0] == pytest.approx(drawn.w / drawn.w.mean(), abs=1e-6)
        assert pd.factorize(rows.groups)[0].tolist() == pd.factorize(drawn.who)[0].tolist()
        assert rows.subgroups["age"].codes.tolist() == np.searchsorted(cuts, drawn.age).tolist()


def test_only_the_example_gets_notices():
    with pytest.warns(UserWarning, match="'day' looks like a row id"):
        source = source_of(visits, label="y")
    with warnings.catch_warnings(action="error"):
        source.make(None, Streams(0, 0))


def test_features_and_labels_without_named_columns_are_not_drawn_before_the_run():
    assert source_of(lambda rng, rows: 1 / 0).example is None


def scored(rng, rows):
    y = rng.random(rows) < 0.5
    return rng.normal(y), y


def falling(rng, rows):
    return rng.random((rows, 1)) > np.linspace(0, 1, 401), np.arange(401)


@pytest.mark.parametrize(
    ("draw", "task", "method", "quantity"),
    [
        (scored, "decisions", "false-alarms", "false_alarms"),
        (falling, "losses", "crc", "risk"),
    ],
)
def test_scores_and_losses_are_drawn_afresh(draw, task, method, quantity):
    """Either rule is tight to within one calibration row."""
    study = cs.Study(task=task, data={"source": draw, "rows": 400}, methods=method, seeds=60)
    summary = cs.run(study, jobs=1, report=False).summary
    assert summary[quantity].item() == pytest.approx(0.05, abs=0.012)


def test_a_frame_of_scores_or_of_losses_names_its_columns():
    def both(rng, rows):
        return visits(rng, rows).assign(y=lambda d: np.where(d.age > 0.5, "ill", "well"), safe=0)

    source = source_of(both, "decisions", label="y", score="age", positive="ill")
    assert source.facts["positives"] == np.count_nonzero(source.example.array > 0.5)
    source = source_of(both, "losses", by="y", drop=["who", "day"], weights="w")
    assert source.facts["names"] == ["age", "safe"]


@pytest.mark.parametrize(
    ("draw", "keys", "said"),
    [
        (visits, {"by": "age"}, "name its column of labels"),
        (lambda rng, rows, weights=1: None, {}, "'weights' is a reserved key"),
        (visits, {"label": "y", "test_file": "b.csv"}, "cannot go with a generator"),
        (visits, {"label": "y", "score": "age"}, 'task = "decisions"'),
        (scored, {"label": "y"}, "leave out data.label"),
        (lambda rng, rows: 1 / 0, {"label": "y"}, "ZeroDivisionError"),
    ],
)
def test_what_cannot_run_is_refused_before_the_run(draw, keys, said):
    with pytest.raises(InputError, match=said):
        source_of(draw, **keys)


def test_a_seed_whose_rows_are_unlike_the_example_fails():
    with pytest.raises(InputError, match="name its column of labels"):
        source_of(visits).make(None, Streams(0, 0))
    source = source_of(lambda rng, rows: visits(rng, rows + rng.integers(1000)), label="y")
    with pytest.raises(ValueError, match="in every seed"):
        source.make(None, Streams(0, 0))
