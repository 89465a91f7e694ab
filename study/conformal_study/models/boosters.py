"""What LightGBM, XGBoost and CatBoost must be told, which scikit-learn's estimators need not."""

import sys
from typing import Any

# The parameter of each that sets its number of threads, whatever OpenMP's limit is.
THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}


def library_of(part: Any) -> str:
    """One of the three, also for a user's subclass; otherwise empty."""
    homes = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    return next((home for home in homes if home in THREADS), "")


def let_catboost_be_cloned() -> None:
    """Its `get_params` copies each list, such as `cat_features`, and `clone` then refuses it.

    The class is mended, since a search, a stack or a user's method clones by itself.
    """
    base: Any = getattr(sys.modules.get("catboost"), "CatBoost", None)
    if base and not hasattr(base, "__sklearn_clone__"):
        base.__sklearn_clone__ = lambda self: type(self)(**self.get_params())
