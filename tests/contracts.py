"""Every registered method. A new score, form or refitting method enters the contract tests here."""

from conformal_study.core.rank_rule import rank
from conformal_study.methods import intervals, sets
from conformal_study.methods.catalogue import crossed_scores, interval_method, set_method
from conformal_study.methods.refit_intervals import REFITTING
from conformal_study.methods.rules import find_rule, method_names

_INTERVALS = {
    name: interval_method(name, {}) for name in [*method_names(intervals.SCORES), *REFITTING]
}
METHODS = {
    "sets": {
        name: set_method(name, {}) for name in [*method_names(sets.SCORES), *crossed_scores()]
    },
    "intervals": {
        name: method for name, method in _INTERVALS.items() if "classes" not in method.needs
    },
}


def rules_of(scores, offered):
    rules = {name: find_rule(scores, name, {}) for name in method_names(scores)}
    return {name: rule for name, rule in rules.items() if rule.calibrator.needs <= offered}


# Those that run on plain rows, and so have plain definitions to be compared with.
SET_RULES, INTERVAL_RULES = rules_of(sets.SCORES, {"classes"}), rules_of(intervals.SCORES, set())


def rank_of(rule, n, alpha):
    """The rank that an exact rule claims, and for any other that of the rank rule."""
    return next((claim.rank for claim in rule.claims if claim.rank), rank)(n, alpha)
