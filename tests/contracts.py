"""Every registered method that runs on plain rows. A new one enters the contract tests here."""

from conformal_study.core.rank_rule import rank
from conformal_study.methods import intervals, sets
from conformal_study.methods.rules import find_rule, method_names


def rules_of(scores, offered):
    rules = {name: find_rule(scores, name, {}) for name in method_names(scores)}
    return {name: rule for name, rule in rules.items() if rule.calibrator.needs <= offered}


SET_RULES, INTERVAL_RULES = rules_of(sets.SCORES, {"classes"}), rules_of(intervals.SCORES, set())


def rank_of(rule, n, alpha):
    """The rank that an exact rule claims, and for any other that of the rank rule."""
    return (rule.claims[0].rank or rank)(n, alpha)
