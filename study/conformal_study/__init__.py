"""Repeat conformal prediction over thousands of seeds and judge its coverage promise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import calibrate, load, run
    from .auditing.audit import assert_covers, audit
    from .design.study import Study
    from .inference.planning import calibration_size
    from .methods.direct import p_values, predict_sets
    from .production.calibration import load_calibration
    from .production.monitoring import monitor

__all__ = [
    "Study",
    "assert_covers",
    "audit",
    "calibrate",
    "calibration_size",
    "load",
    "load_calibration",
    "monitor",
    "p_values",
    "predict_sets",
    "run",
]

# Imported on first use, so that `--help` and worker processes load only what they need.
_HOMES = {
    "Study": "design.study",
    "assert_covers": "auditing.audit",
    "audit": "auditing.audit",
    "calibrate": "api",
    "calibration_size": "inference.planning",
    "load": "api",
    "load_calibration": "production.calibration",
    "monitor": "production.monitoring",
    "p_values": "methods.direct",
    "predict_sets": "methods.direct",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
