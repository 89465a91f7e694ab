"""Audits that several tests share, and short ones of a few situations."""

import re
import subprocess
import sys
from functools import cache

import conformal_study as cs
import numpy as np
from conformal_study.auditing import intervals, sets
from conformal_study.auditing.situations import PIVOT, SHARED, Scale

whole_audit = cache(cs.audit)


@cache
def situations(regression=False, alpha=0.1):
    found = (intervals if regression else sets).situations(Scale(alpha), np.random.default_rng(0))
    return [*(situation.name for situation in found), SHARED, PIVOT][1:]


def all_but(*kept, **options):
    """The options of an audit of ordinary input, of `kept`, and of what the options add."""
    names = situations(options.get("regression", False), options.get("alpha", 0.1))
    assert set(kept) <= set(names)
    return {"skip": [name for name in names if name not in kept], **options}


def audit_in(method, *kept, **options):
    return cs.audit(method, **all_but(*kept, **options))


def statuses(result):
    return {f.situation: f.status for f in result.findings if f.status != "skipped"}


def replayed(folder):
    """The shares that the saved script prints: missed, and allowed."""
    printed = subprocess.check_output([sys.executable, f"{folder}/replay.py"], text=True)
    return tuple(map(float, re.findall(r"\d\.\d+", printed)))
