"""The function under audit, reduced to one question: which test rows does it miss?"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import USER_FAULTS, InputError, RunError, describe, warn
from ..core.rows import FEATURES
from ..core.streams import globals_restored
from ..engine.isolation import machine_fault
from ..methods.user_methods import BlackBox, refits
from ..usercode.reference import find_reference, is_builtin, short_name
from .intervals import INTERVALS
from .pools import Call, Pool
from .sets import SETS
from .situations import Kind

# A function, its module:name, a built-in name, or an entry {"score": ..., "form": ...}.
Auditable = Callable[..., Any] | str | Mapping[str, Any]


class Refusal(Exception):
    """The function raised; the message describes its exception."""


@dataclass(frozen=True)
class AuditedFunction:
    given: Auditable  # as the user named it
    black_box: BlackBox
    kind: Kind
    alpha: float
    rng: np.random.Generator

    @property
    def name(self) -> str:
        given = self.given
        return self.black_box.reference.name if isinstance(given, Mapping) else short_name(given)

    @property
    def asks(self) -> set[str]:
        """The named inputs that it takes, such as "spread"."""
        return {_input_of(parameter) for parameter in self.black_box.inputs}

    @contextmanager
    def calling(self) -> Iterator[None]:
        """The context of its calls: quiet, and without a trace in the global generators."""
        with (
            globals_restored(),
            self.black_box.reference.importable(),
            warnings.catch_warnings(action="ignore"),
        ):
            yield

    def output(self, rows: Pool, call: Call) -> Array:
        """One call with fresh randomness. Raises Refusal or WrongOutput."""
        calibration, test, _ = call
        rng = self.rng
        if self.black_box.reference.takes("rng"):  # it must not get hold of the audit's own
            rng = np.random.default_rng(rng.integers(2**63))
        tested = rows.predictions.take(test, axis=0)
        given = rows.predictions.take(calibration, axis=0), rows.y[calibration], tested
        named = {
            name: rows.named[_input_of(name)][calibration if name.endswith("_cal") else test]
            for name in self.black_box.inputs
        }
        try:
            output = self.black_box(given, self.alpha, rng, named)
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The audit stopped without a verdict, with {fault}.") from error
            raise Refusal(describe(error)) from error
        return self.kind.checked(output, tested)

    def miss_rate(self, rows: Pool, call: Call) -> float:
        output, test = self.output(rows, call)[call.judged], call.test[call.judged]
        covered = self.kind.covers(output, rows.y[test], rows.predictions.take(test, axis=0))
        return (len(test) - int(np.count_nonzero(covered))) / len(test)


def find_function(
    method: Auditable, regression: bool, alpha: float, rng: np.random.Generator
) -> AuditedFunction:
    kind, target = INTERVALS if regression else SETS, method
    if isinstance(method, Mapping):
        if "score" not in method:
            raise InputError('A method given as a dict needs a score, as in {"score": function}.')
        target = kind.of_score(method)
    elif isinstance(method, str) and is_builtin(method):
        target = kind.builtin(method)
    users = kind.users
    # An audit's rows have predictions but no features.
    offered = {name: offer for name, offer in users.inputs.items() if offer.needs != FEATURES}
    refitting = refits(reference := find_reference(target))
    if refitting or FEATURES in users.black_box(reference, {}).needs:
        wish = "refits the model" if refitting else "needs features"
        raise InputError(
            f"'{reference.name}' {wish}, and an audit has only predictions to give it. "
            f"Judge it in a study instead, with: conformal-study run --method {reference.name}"
            + (" --regression" if regression else "")
        )
    if reference.first_parameters(3) == ("score_cal", "y_cal", "score_test"):
        warn(
            f"An audit takes '{reference.name}' for a method of sets or intervals. If it flags "
            "rows by their scores, this audit says nothing about it: judge it with run --scores."
        )
    black_box = replace(users, inputs=offered).black_box(reference, {})
    return AuditedFunction(given=method, black_box=black_box, kind=kind, alpha=alpha, rng=rng)


def _input_of(parameter: str) -> str:
    return parameter.rpartition("_")[0]
