"""Every registered method. A new score, form or refitting method enters the contract tests here."""

from conformal_study.core.rank_rule import rank
from conformal_study.methods import intervals, sets
from conformal_study.methods.forms import Form, every_form
from conformal_study.methods.refitting import REFITTING
from conformal_study.methods.rules import find_rule
from conformal_study.tasks import TASKS

set_method, interval_method = (TASKS[t].methods.builtin for t in ("classification", "regression"))


def names_of(scores, plainest):
    """Every score in each form of one suffix, and the plainest in all the composed ones too."""
    calibrated = [name for name, score in scores.items() if not score.uncalibrated]
    forms = [form.name for form in every_form() if form != Form()]
    return [*scores, *(f"{s}-{f}" for f in forms for s in ([plainest] if "-" in f else calibrated))]


def _crossed(scores):
    return [f"{name}-cv+" for name, score in scores.items() if not score.uncalibrated]


_SETS = [*names_of(sets.SCORES, "lac"), *_crossed(sets.SCORES)]
_INTERVALS = [*names_of(intervals.SCORES, "absolute"), *REFITTING, "normalized-cv+"]
METHODS = {
    "sets": {name: set_method(name, {}) for name in _SETS},
    "intervals": {name: interval_method(name, {}) for name in _INTERVALS},
}
METHODS["intervals"] = {k: m for k, m in METHODS["intervals"].items() if "classes" not in m.needs}


def rules_of(scores, plainest, offered):
    rules = {name: find_rule(scores, name, {}) for name in names_of(scores, plainest)}
    return {name: rule for name, rule in rules.items() if rule.calibrator.needs <= offered}


# Those that run on plain rows, and so have plain definitions to be compared with.
SET_RULES = rules_of(sets.SCORES, "lac", {"classes"})
INTERVAL_RULES = rules_of(intervals.SCORES, "absolute", set())


def rank_of(rule, n, alpha):
    """The rank that an exact rule claims, and for any other that of the rank rule."""
    usual = 2 * rank(n, alpha / 2) - n - 1 if rule.score.by_tail else rank(n, alpha)
    return next((claim.rank(n, alpha) for claim in rule.claims if claim.rank), usual)
