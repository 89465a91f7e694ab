"""Every task under every design, with every kind of form: numbers, or a refusal of one sentence."""

import itertools
import re

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.methods.forms import Form, every_form
from conformal_study.tasks import TASKS
from conformal_study.tasks.decisions.rules import RULES as FLAG_RULES
from conformal_study.tasks.losses.methods import RULES as LOSS_RULES
from scipy.special import expit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CHOICES = ("group", "time", "weights", "test_file", "resample")
DESIGNS = [set(own) for count in range(6) for own in itertools.combinations(CHOICES, count)]
SIDES = ["id", "day", "w", "area"]


def rows(kind, first=0, count=160, rng=None):
    rng, place = rng or np.random.default_rng(first), first + np.arange(count)
    x, noise = rng.standard_normal((2, count))
    outputs = {
        "probabilities": {"0": expit(-x), "1": expit(x), "y": (x + noise > 0).astype(int)},
        "predictions": {"guess": x, "y": x + noise},
        "table": {"x": x, "y": x + noise},
        "scores": {"score": x, "y": x + noise / 2 > 0},
        "losses": {f"cut {cut}": (x > cut) / 2 for cut in (0, 0.5, 1, 2, 9)},
    }
    sides = place // 2, place // 4, rng.uniform(0.5, 2, count), np.where(place // 2 % 2, "n", "s")
    return pd.DataFrame(outputs[kind] | dict(zip(SIDES, sides, strict=True)))


def draw(rng, count, kind, unused):
    return rows(kind, count=count, rng=rng).drop(columns=unused)


def forms_of(score):
    return [score, *(f"{score}-{form.name}" for form in every_form() if form != Form())]


def risk_forms(*names):
    forms = "mondrian", "hierarchical", "hierarchical-mondrian"
    return [f"{name}-{form}" for name in names for form in forms]


# By the key of [data]: the task, and its methods.
SOURCES = {
    "probabilities": ("classification", ["naive", "lac-cv+", *forms_of("lac")]),
    "predictions": ("regression", forms_of("absolute")),
    "table": ("regression", ["cv+", "absolute", "absolute-aci", "absolute-hierarchical-mondrian"]),
    "scores": ("decisions", [*FLAG_RULES, *risk_forms("recall", "fdr", "precision")]),
    "losses": ("losses", [*LOSS_RULES, "crc-pac", *risk_forms("crc", "rcps")]),
}


def settings_of(kind, design, generated=False):
    named = dict(zip(("group", "time", "weights"), SIDES, strict=False))
    unused = [column for key, column in named.items() if key not in design]
    data = {kind: rows(kind).drop(columns=unused)}
    if generated:
        data = {"source": draw, "rows": 160, "kind": kind, "unused": unused}
    if "test_file" in design:
        data["test_file"] = rows(kind, 160, 60).drop(columns=unused)
    if "weights" in design:
        data["weights"] = "w"
    split = {key: named[key] for key in design & {"group", "time"}}
    split |= {"resample": "resample" in design}
    if kind == "table":
        split |= {"calibration": 0.5}
    data |= {} if kind == "losses" else {"label": "y"}
    return {"task": SOURCES[kind][0], "data": data, "split": split, "by": "area"}


def has_no_meaning(method, kind, design):
    """Written out here, so that a new refusal cannot slip in."""
    suffixes = set(method.split("-"))
    return any(
        [
            "hierarchical" in suffixes and "group" not in design,
            suffixes & {"rolling", "decay", "aci", "tracking"} and "time" not in design,
            suffixes & {"classwise", "clustered"} and kind != "probabilities",
            "cv+" in suffixes and (kind != "table" or design & {"time", "resample"}),
            kind in ("scores", "losses") and "pac" in suffixes,
            method.startswith("fdr-hierarchical"),
        ]
    )


def run(methods, settings):
    return cs.run(cs.Study(methods=methods, alpha=0.25, seeds=2, **settings), jobs=1)


def assert_refused(methods, settings):
    with pytest.raises(InputError) as refusal:
        run(methods, settings)
    assert re.fullmatch(r"((?!\. ).){20,200}\.", str(refusal.value))


def check(kind, design, generated=False):
    (task, methods), settings = SOURCES[kind], settings_of(kind, design, generated)
    refused = [method for method in methods if has_no_meaning(method, kind, design)]
    methods = [method for method in methods if method not in refused]
    if "resample" in design and design & {"time", "test_file"}:
        assert_refused(methods, settings)
        return
    for method in refused[len(design) :: 4]:  # so that the designs share the work
        assert_refused(method, settings)
    results = run(methods, settings)
    summary, claims = results.summary, results.claims
    assert list(summary.method.unique()) == methods
    assert not summary.failed.any(), results.replications.error.dropna().iloc[0]
    claimed = {"decisions": "recall", "losses": "risk"}.get(task, "coverage")
    assert summary[claimed].between(0, 1).all()
    assert set(claims.query("claim == 'area'").group) == {"n", "s"}
    assert not re.search(r"\b(nan|inf)\b", repr(results))
    if "group" in design or design & {"weights", "test_file"} == {"weights"}:
        assert set(summary[~summary.method.str.contains("hierarchical|weighted")].promise) == {
            "none"
        }


def test_every_task_with_rows_is_here():
    assert {task for task, _ in SOURCES.values()} == {task.name for task in TASKS.values()} - {
        "experiment"
    }


@pytest.mark.parametrize(
    ("kind", "design"),
    [
        pytest.param(kind, design, id="+".join([kind, *sorted(design)]))
        for (first, kind), (second, design) in itertools.product(
            *map(enumerate, (SOURCES, DESIGNS))
        )
        if len(design) != 3 or (first + second) % 2  # the kinds share the designs of three choices
    ],
)
def test_a_file(kind, design):
    check(kind, design)


@pytest.mark.parametrize(
    "design", [{"group", "time", "weights"}, {"group", "resample"}, set()], ids=len
)
@pytest.mark.parametrize("kind", ["table", "scores", "losses"])
def test_a_generator(kind, design):
    check(kind, design, generated=True)
