"""A user's score for intervals, `band(prediction) -> (low, high, scale)`, under any form."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats
from ..core.errors import InputError
from ..core.levels import LEVELS
from ..core.method import Forecast, Trial
from ..core.rows import FEATURES
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .calibrator import Context
from .intervals import Band
from .rules import Score
from .user_methods import Input, WrongOutput, as_array
from .user_scores import for_an_audit

Inputs = Mapping[str, Input]  # what a score may name beside `alpha`
Parameters = Mapping[str, Any]
_PARTS: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "low": ("numbers or −∞", lambda low: low < np.inf),
    "high": ("numbers or ∞", lambda high: high > -np.inf),
    "scale": ("finite numbers above 0", lambda scale: (scale > 0) & (scale < np.inf)),
}


def users_band(offered: Inputs, reference: Reference, parameters: Parameters) -> Score:
    """A parameter that the entry sets is not filled in, nor is one that has a default in vain."""
    first = "".join(reference.first_parameters(1))
    if first in (*offered.keys() - {"x"}, "alpha") or "prediction" in reference.parameters_after(1):
        raise InputError(
            f"The first parameter of '{reference.name}' gets the prediction, even if the score has "
            f"no use for that. Write its parameters as (prediction, {first}, …)."
        )
    required = {k: v for k, v in reference.parameters_after(1).items() if k not in parameters}
    inputs = {name: offer for name, offer in offered.items() if name in required}
    band = _UsersBand(reference, Arguments(parameters), inputs, "alpha" in required)
    band.check_call()
    needs = frozenset(offer.needs for name, offer in inputs.items() if required[name])
    # A file of quantiles need have no point prediction, for which their middle then stands.
    return Score(band, "quantiles" if needs & {"quantiles", LEVELS} else "point", on_trial=needs)


@dataclass(frozen=True, eq=False)
class _UsersBand:
    reference: Reference
    parameters: Parameters
    inputs: Inputs
    takes_alpha: bool

    def __call__(self, trial: Trial[Forecast], alpha: float) -> Band:
        at_hand = {name: own for name, own in self.inputs.items() if own.needs in trial.offers}
        named = {name: offer.of(trial, alpha) for name, offer in at_hand.items()}
        return self.of(trial.predictions.point, named, alpha)

    def of(self, prediction: Floats, named: Mapping[str, Any], alpha: float) -> Band:
        seed_globals(0)  # many seeds may share this call
        copies = {name: values.copy() for name, values in named.items()}
        output = self.reference.target(prediction.copy(), **self._keywords(copies, alpha))
        return _as_band(output, len(prediction))

    def check_call(self) -> None:
        self.reference.check_call(("prediction",), self._keywords(dict.fromkeys(self.inputs), 0))

    def _keywords(self, named: Mapping[str, Any], alpha: float) -> dict[str, Any]:
        return {**named, **self.parameters, **({"alpha": alpha} if self.takes_alpha else {})}


def _as_band(output: Any, rows: int) -> Band:
    if not isinstance(output, tuple | list) or len(output) != len(_PARTS):
        raise WrongOutput(
            "a score for intervals returns the three values (low, high, scale), as in "
            f"`return prediction, prediction, 1`; got {type(output).__name__}"
            + (f" of length {len(output)}" if isinstance(output, tuple | list) else "")
        )
    low, high, scale = (_part(*named, rows) for named in zip(_PARTS, output, strict=True))
    return Band(low, high, scale, is_open=bool(np.isinf(low).any() or np.isinf(high).any()))


def _part(name: str, given: Any, rows: int) -> Floats:
    """One number serves for all rows."""
    meaning, is_valid = _PARTS[name]
    given = np.full(rows, given) if np.ndim(given) == 0 else given
    values = as_array(given, (rows,), f"numbers for `{name}`", lambda a: a.dtype.kind in "fiu")
    if not (valid := is_valid(values)).all():
        raise WrongOutput(f"`{name}` must hold {meaning}, but has {values[~valid][0]}")
    return values.astype(float)


def as_function(entry: Mapping[str, Any]) -> Callable[..., Floats]:
    """The entry `{"score": ..., "form": ...}` as a method with the signature of a user's."""
    name, reference, calibrator, parameters = for_an_audit(entry, frozenset())
    kinds = {"spread": "spread", "quantiles": "quantiles", "x": FEATURES}
    offered = {key: Input(lambda *_: None, needs) for key, needs in kinds.items()}
    score = users_band(offered, reference, parameters)
    band: Any = score.function
    asked = list(band.inputs)

    def method(
        prediction_cal: Floats, y_cal: Floats, prediction_test: Floats, alpha: float, **named: Array
    ) -> Floats:
        both = {key: np.concatenate([named[f"{key}_cal"], named[f"{key}_test"]]) for key in asked}
        with reference.importable():
            found = band.of(np.concatenate([prediction_cal, prediction_test]), both, alpha)
        n, rows = len(y_cal), np.arange(len(found.low))
        states = calibrator.fit(found.take(rows[:n]).scores(y_cal), Context(n), alpha)
        q = calibrator.thresholds(states, Context(len(rows) - n))[:, 0]
        return np.column_stack(found.take(rows[n:]).bounds(q))

    # An audit hands over only the inputs that a function names.
    *usual, _ = inspect.signature(method).parameters.values()
    names = (f"{key}_{part}" for key in asked for part in ("cal", "test"))
    more = [inspect.Parameter(own, inspect.Parameter.KEYWORD_ONLY) for own in names]
    method.__signature__ = inspect.Signature([*usual, *more])  # type: ignore[attr-defined]
    method.__name__ = name
    return method
