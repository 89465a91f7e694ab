import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import conformal_study as cs
import faulty
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conformal_study.core.rows import Rows
from conformal_study.core.streams import Streams
from conformal_study.models.classifiers import classifier
from conformal_study.models.estimators import seeded
from conformal_study.usercode.fingerprint import fingerprint
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from support import lac, pool, row, run, saved

MODULE = """
import numpy as np

def draw(rng, rows, gap=1.0):
    y = np.sort(rng.choice(["lo", "mid", "hi"], rows))
    return rng.normal(gap * (y == "hi"))[:, None], y

def method(p_cal, y_cal, p_test, alpha, extra=0):
    from parts.helper import KEPT
    return np.arange(p_test.shape[1]) < np.full((len(p_test), 1), KEPT + extra)
"""
STUDY = """
seeds = 4
methods = ["mine:method", { name = "mine:method", extra = 1 }]
models = [{ name = "sklearn.naive_bayes:GaussianNB", var_smoothing = 1e-6 }]
data = { source = "mine:draw", rows = 300, gap = 2.0 }
"""


def project(folder, kept):
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    (folder / "parts/helper.py").write_text(f"KEPT = {kept}")
    (folder / "mine.py").write_text(MODULE)
    (folder / "study.toml").write_text(STUDY)
    return cs.Study.from_file(folder / "study.toml")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_study_runs_the_current_text_of_the_modules_beside_its_file(here, jobs):
    for folder, kept in [("a", 1), ("b", 2), ("a", 2), ("a", 1)]:
        summary = cs.run(project(here / folder, kept), jobs=jobs).summary
        assert summary.avgC.tolist() == [kept, kept + 1]
    assert summary.method.tolist() == ["mine:method", "mine:method(extra=1)"]
    assert set(summary.promise) == {"at least"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "mine:metod"}, "Did you mean 'method'"),
        ({"methods": {"name": "mine:method", "extr": 1}}, "Did you mean 'extra'"),
        ({"methods": "mine:draw"}, "cannot be called with"),
        ({"methods": "mine:np"}, "not a function"),
        ({"methods": "broken:f"}, "Importing 'broken' failed with SyntaxError"),
        ({"data": {"source": "mine:draw", "gaps": 1}, "models": "knn"}, "Did you mean 'gap'"),
        ({"models": "sklearn.svm:LinearSVC"}, "no predict_proba"),
    ],
)
def test_code_that_cannot_work_is_refused_before_the_run(here, settings, message):
    project(here, 1)
    (here / "broken.py").write_text("def f(:")
    with pytest.raises(ValueError, match=message):
        run(**settings)


def test_a_generator_may_sort_its_rows_and_vary_its_classes(here):
    def draw(rng, rows):
        y = np.sort(rng.choice([3, 5, 9], rows, p=[0.002, 0.499, 0.499]))
        return pd.DataFrame({"x": rng.normal(y)}), y

    settings = {"seeds": 40, "methods": "lac", "models": "naive-bayes"}
    found = row(
        run("out", jobs=2, data={"source": draw, "rows": 400}, split={"test": 0.5}, **settings)
    )
    assert (found.failed, found.law) == (0, "agrees")
    classes = pd.read_csv("out/classes.csv").set_index("class").rows
    assert classes.sum() == 40 * 200
    assert classes[3] < 40 < classes[5]


def test_what_cannot_be_sent_to_workers_gets_a_message():
    lock = threading.Lock()

    def guarded(*arguments):
        with lock:
            return lac(*arguments)

    assert row(run(methods=guarded)).failed == 0
    with pytest.raises(ValueError, match="jobs=1"):
        run(methods=guarded, jobs=2)


def test_a_users_lac_equals_the_built_in():
    frame = run(methods=["lac", {"name": lac, "label": "own"}], data=saved(*pool())).replications
    builtin, own = (rows.drop(columns="method").to_numpy() for _, rows in frame.groupby("method"))
    assert pd.DataFrame(builtin).equals(pd.DataFrame(own))


def test_every_random_state_comes_from_the_seed():
    def state(seed):
        return seeded(
            lambda: make_pipeline(RandomForestClassifier(random_state=7)), Streams(0, seed)
        )[0].random_state

    assert state(1) == state(1) != state(2)


def test_a_class_that_training_lacks_keeps_its_column():
    class Fixed:
        def fit(self, x, y):
            self.classes_ = np.unique(y)

        def predict_proba(self, x):
            return [[0.7, 0.3]]

    rows = Rows(np.zeros((2, 1)), np.array([0, 2]), ("a", "b", "c"))
    predictor = classifier(Fixed, "fixed").fit(rows, Streams(0, 0))
    assert predictor(rows.take(slice(1))).p.tolist() == [[0.7, 0, 0.3]]


def test_a_fingerprint_follows_behaviour_not_place():
    def made(source, **names):
        exec(source, names := {"__name__": "__main__", **names})
        return fingerprint(names["f"])

    plain = "def g(): return LIMIT\ndef f(x): return x < g()"
    assert made(plain, LIMIT=1) == made("\n\n" + plain, LIMIT=1, UNUSED=2)
    assert made(plain, LIMIT=1) != made(plain, LIMIT=2)
    assert made(plain, LIMIT=1) != made(plain.replace("<", "<="), LIMIT=1)
    assert made(plain, LIMIT=np.zeros(3000)) != made(plain, LIMIT=np.eye(1, 3000, 1500)[0])
    assert fingerprint(RandomForestClassifier(5)) != fingerprint(RandomForestClassifier(6))


def test_a_fingerprint_sees_fitted_state_and_slots():
    @dataclass(slots=True)
    class Method:
        level: float

    first, second = (GaussianNB().fit([[0], [1]], y) for y in ([0, 1], [1, 0]))
    assert fingerprint(FrozenEstimator(first)) != fingerprint(FrozenEstimator(second))
    assert fingerprint(Method(0.1)) == fingerprint(Method(0.1)) != fingerprint(Method(0.5))


def test_a_notebook_function_takes_its_helper_module_along(here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    (here / "aide.py").write_text("LEVEL = 0.5\ndef sets(p): return p > LEVEL")
    notebook = {"__name__": "__main__"}
    exec("import aide\ndef mine(p_cal, y_cal, p_test, alpha): return aide.sets(p_test)", notebook)
    assert row(run("out", jobs=2, methods=notebook["mine"])).avgC <= 1
    notebook["aide"].LEVEL = -1
    assert row(run(jobs=2, methods=notebook["mine"])).avgC == 4
    with pytest.raises(ValueError, match="has changed"):
        run("out", methods=notebook["mine"])


def test_a_file_that_a_parameter_names_is_watched(here):
    def draw(rng, rows, path):
        return rng.random((rows, 1)), rng.integers(int((Path(path)).read_text()), size=rows)

    settings = {"seeds": 2, "models": "knn", "data": {"source": draw, "rows": 99, "path": "k.txt"}}
    (here / "k.txt").write_text("2")
    run("out", **settings)
    (here / "k.txt").write_text("3")
    with pytest.raises(ValueError, match="file k.txt has changed"):
        run("out", **settings)


def test_hidden_ties_of_a_users_exact_method_are_no_rejection():
    def cumulative(p_cal, y_cal, p_test, alpha):
        return faulty.aps(p_test, 1) <= faulty.kth(faulty.true(faulty.aps(p_cal, 1), y_cal), alpha)

    data = {"classes": 2, "sigma": 1.5, "rows": 2000}
    found = row(run(seeds=40, methods={"name": cumulative, "promise": "exact"}, data=data))
    assert found.law == "conservative because of ties"


def versions(folder, name, text):
    for version in (1, 2):
        (folder / f"v{version}").mkdir(parents=True, exist_ok=True)
        (folder / f"v{version}" / name).write_text(text % version)


KEEPS = "def f(p_cal, y_cal, p_test, alpha): return p_test.argsort().argsort() < %d"


def methods_of(*folders):
    return [{"name": f"{folder}/mine.py:f", "label": f"m{i}"} for i, folder in enumerate(folders)]


@pytest.mark.parametrize(
    ("before", "after"),
    [("v1", "v2"), ("v1 v2", "v2 v1"), ("v1 v2", "v2 v2"), ("v1 v2 v1", "v1 v2 v2")],
)
def test_modules_of_one_name_cannot_be_swapped(here, before, after):
    versions(here, "mine.py", KEEPS)
    run("out", methods=methods_of(*before.split()))
    with pytest.raises(ValueError, match="module mine has changed"):
        run("out", methods=methods_of(*after.split()))


def test_modules_of_one_name_are_each_watched_and_may_move_together(here):
    versions(here / "a", "mine.py", KEEPS)
    assert run("out", methods=methods_of("a/v1", "a/v2")).summary.avgC.tolist() == [1, 2]
    (here / "a").rename("b")
    assert run("out", methods=methods_of("b/v1", "b/v2")).summary.avgC.tolist() == [1, 2]
    (here / "b/v1/mine.py").write_text(KEEPS % 3)
    with pytest.raises(ValueError, match="module mine has changed"):
        run("out", methods=methods_of("b/v1", "b/v2"))


@pytest.mark.parametrize("name", ["inner/k.txt", "inner"])
def test_files_and_folders_of_one_name_cannot_be_swapped(here, name):
    def method(p_cal, y_cal, p_test, alpha, paths):
        return p_test > 0

    def study(*folders):
        paths = [str(here / folder / name) for folder in folders]
        return run("out", methods={"name": method, "label": "m", "paths": paths})

    for folder in ("v1", "v2"):
        (here / folder / "inner").mkdir(parents=True)
        (here / folder / "inner/k.txt").write_text(folder)
    study("v1", "v2", "v1")
    with pytest.raises(ValueError, match=f"{Path(name).name} has changed"):
        study("v1", "v2", "v2")


IMPORTS = """
import abc, dataclasses, enum, functools, types, typing
import numpy as np, pydantic, sklearn.base
"""
# Each defines f, whose behaviour depends on the number that replaces the question mark.
CHANGES = [
    "class f: level = ?",
    "class f: _level = ?",
    "class f: __level = ?",
    "class f: __level__ = ?",
    "class Base: _level = ?\nclass f(Base): pass",
    "class Meta(type): level = ?\nclass f(metaclass=Meta): pass",
    "class f(abc.ABC):\n @staticmethod\n def _level(): return ?",
    "class f:\n @classmethod\n def _level(cls): return ?",
    "class f:\n @property\n def _level(self): return ?",
    "class f:\n @functools.cached_property\n def level(self): return ?",
    "class f: level = functools.partialmethod(lambda self, x: x + ?, 0)",
    "class f: levels = types.MappingProxyType({'a': ?})",
    "class f(sklearn.base.BaseEstimator):\n _level = ?\n def fit(self, x, y, weight=None): pass",
    "class f(enum.Enum): LEVEL = ?",
    "class F(pydantic.BaseModel): level: int = ?\nf = F()",
    "@dataclasses.dataclass\nclass F:\n x: int = 0\n _level = ?\nf = F()",
    "class F(typing.NamedTuple):\n x: int\n def __call__(self): return ?\nf = F(0)",
    "class F(dict): level = ?\nf = F()",
    "class A: __slots__ = ('x',)\nclass B(A): __slots__ = ()\nf = B(); f.x = ?",
    "class F: pass\nf = functools.update_wrapper(F(), len); f.level = ?",
    "def f(): return f.level\nf.level = ?",
    "@functools.wraps(np.mean)\ndef f(): return ?",
    "@functools.singledispatch\ndef f(x): pass\nf.register(int, lambda x: ?)",
    "def g(): return ?\nf = types.SimpleNamespace(score=g)",
    "class C: level = ?\nf = np.array([C()])",
]


@pytest.mark.parametrize("source", CHANGES)
def test_a_fingerprint_sees_all_that_a_class_or_function_holds(source):
    def made(level, above=""):
        exec(above + IMPORTS + source.replace("?", str(level)), names := {"__name__": "__main__"})
        return fingerprint(names["f"])

    assert made(1) == made(1, above="\n\n") != made(2)


def test_a_changed_class_attribute_stops_a_study_from_continuing(here):
    class Method:
        _level = 0.1

        def __call__(self, p_cal, y_cal, p_test, alpha):
            return p_test > self._level

    run("out", methods=Method(), jobs=2)
    assert row(run("out", methods=Method(), seeds=14)).seeds == 14
    Method._level = 0.5
    with pytest.raises(ValueError, match="has changed"):
        run("out", methods=Method())


def test_a_fingerprint_sees_every_cell_of_a_polars_frame():
    def frame(last=0.0, name="a"):
        x = np.append(np.zeros(5000), last)
        return pl.DataFrame({"x": x, "y": pl.Series([name] * len(x), dtype=pl.Categorical)})

    assert fingerprint(frame()) == fingerprint(frame())
    assert len({fingerprint(f) for f in (frame(), frame(1e-12), frame(name="b"))}) == 3
    assert fingerprint(frame()["x"]) != fingerprint(frame(1e-12)["x"])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_function_may_close_over_a_variable_that_is_never_assigned(here, jobs):
    def method(p_cal, y_cal, p_test, alpha):
        return p_test > (level if jobs == 0 else 0)

    if jobs == 0:
        level = 0.5
    assert row(run("out", methods=method, jobs=jobs)).avgC == 4


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
@pytest.mark.parametrize("jobs", [1, 2])
def test_annotations_may_name_what_is_never_imported(here, jobs):
    source = (
        "def f(p_cal: Array, y_cal, p_test, alpha) -> Array: return p_test > 0\n"
        "class F:\n level: Level = 0\n"
        " def __call__(self, p_cal: Array, y_cal, p_test, alpha): return p_test > self.level"
    )
    (here / "mine.py").write_text(source)
    exec(source, notebook := {"__name__": "__main__"})
    methods = ["mine:f", notebook["f"], notebook["F"]()]
    for seeds in (6, 12):
        assert run("out", methods=methods, jobs=jobs, seeds=seeds).summary.avgC.tolist() == [4] * 3


def test_studies_can_be_keys():
    def study(seed, **settings):
        return cs.Study(data=saved(*pool(seed=seed)), **settings)

    raps = {"name": "raps", "free": 2}
    assert len({cs.Study(), cs.Study(), cs.Study(seeds=5), cs.Study(data={"sigma": 2})}) == 3
    assert len({study(0), study(0), study(1), study(0, methods=raps), study(0, methods=raps)}) == 3
