"""The examples in docstrings run, and nothing that needs one lacks it."""

import dataclasses
import doctest
import importlib
import inspect
import re

import conformal_study as cs
import pytest
from conformal_study.core.parameters import keywords_of
from conformal_study.design.splitting import split_keys
from conformal_study.methods import intervals, sets
from conformal_study.methods.forms import FORMS
from conformal_study.production.calibration import Calibration
from conformal_study.report.tables.paper import Table
from conformal_study.results import Results
from conformal_study.tasks import TASKS
from conformal_study.tasks.decisions import rules as flag_rules
from conformal_study.tasks.losses import methods as loss_rules
from support import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT / "study").with_suffix("").parts)
    for path in sorted(ROOT.glob("study/**/*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_run(here, few_splits, module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert (outcome.failed, outcome.attempted > 0, list(here.iterdir())) == (0, True, [])


def test_every_public_function_score_and_form_has_an_example():
    needing = [getattr(cs, name) for name in cs.__all__] + list(FORMS.values())
    needing += [*flag_rules.RULES.values(), *loss_rules.RULES.values()]
    for owner in (cs.Study, Results, Table, Calibration):
        members = inspect.getmembers(owner, lambda m: inspect.isfunction(m) or inspect.ismethod(m))
        needing += [member for name, member in members if not name.startswith("_")]
    for score in (*sets.SCORES.values(), *intervals.SCORES.values()):
        needing += filter(None, [score.function, score.candidate])
    assert [own.__qualname__ for own in needing if ">>>" not in (own.__doc__ or "")] == []


def test_the_help_of_a_study_explains_every_key():
    keys = {field.name for field in dataclasses.fields(cs.Study)}
    keys |= {"source", "regression", "distribution", "latex", "sweep", "promise", "form", "better"}
    keys |= {"floor", "ceiling"}
    for task in TASKS.values():
        for definition in (*task.sources.files.values(), split_keys):
            keys |= keywords_of(definition).keys()
    explained = re.findall(r"^(\w+(?:, \w+)?)  +[A-Z]", inspect.getdoc(cs.Study), re.MULTILINE)
    assert keys == {key for line in explained for key in line.split(", ")}
