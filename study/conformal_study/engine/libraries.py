"""The libraries of which a release may change a per-seed number."""

import importlib.metadata
from functools import cache

LIBRARIES = ("conformal-study", "numpy", "scipy", "scikit-learn")


@cache
def library_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in LIBRARIES}
