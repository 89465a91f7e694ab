"""The function under audit, reduced to one question: which test rows does it miss?"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import USER_FAULTS, InputError, RunError, describe
from ..core.levels import LEVELS
from ..core.streams import globals_restored
from ..engine.isolation import machine_fault
from ..methods.user_methods import BlackBox, refits
from ..tasks.decisions import methods as decisions
from ..tasks.losses import methods as losses
from ..usercode.reference import find_reference, is_builtin, short_name
from .intervals import INTERVALS
from .pools import Call, Pool
from .sets import SETS
from .situations import Covering, Kind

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
            output = self.black_box(given[: len(self.kind.arguments) - 1], self.alpha, rng, named)
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The audit stopped without a verdict, with {fault}.") from error
            raise Refusal(describe(error)) from error
        return self.kind.checked(output, tested)

    def miss_rate(self, rows: Pool, call: Call) -> float:
        output, test = self.output(rows, call)[call.judged], call.test[call.judged]
        return self.kind.miss_rate(output, rows.predictions, rows.y, test)

    def seeded(self, seed: int) -> "AuditedFunction":
        """For calls that must differ in their input alone, and not in their randomness."""
        return replace(self, rng=np.random.default_rng(seed))


def find_function(
    method: Auditable, kind: Kind, alpha: float, rng: np.random.Generator
) -> AuditedFunction:
    reference = find_reference(_target(method, kind))
    if refits(reference):
        raise InputError(
            f"'{reference.name}' refits the model, and an audit has no model to give it. "
            f"Judge it in a study instead, with: conformal-study run --method {reference.name}"
            + (" --regression" if kind is INTERVALS else "")
        )
    if kind is SETS and reference.first_parameters(3) == decisions.ARGUMENTS[:3]:
        raise InputError(
            f"'{reference.name}' has the parameters of a function that flags rows. Name what it "
            "promises: --promise recall, 'false alarms', fdr or precision. If it returns sets, "
            "call its first parameter p_cal."
        )
    if kind is SETS and reference.first_parameters(1) == losses.ARGUMENTS[:1]:
        raise InputError(f"'{reference.name}' chooses among losses, so add --promise risk.")
    black_box = BlackBox.checked(reference, {}, kind.arguments, kind.inputs)
    if any(own.needs == LEVELS for own in black_box.inputs.values()):
        raise InputError(
            f"'{reference.name}' asks for all quantiles of a file, and an audit has none to give "
            "it. Judge it in a study of that file instead."
        )
    return AuditedFunction(given=method, black_box=black_box, kind=kind, alpha=alpha, rng=rng)


def _target(method: Auditable, kind: Kind) -> Callable[..., Any] | str:
    if not isinstance(method, Mapping) and not is_builtin(method):
        return method
    if not isinstance(kind, Covering):
        raise InputError(f"An audit of {kind.noun} takes your own function, as module:function.")
    if not isinstance(method, Mapping):
        return kind.builtin(str(method))
    if "score" not in method:
        raise InputError('A method given as a dict needs a score, as in {"score": function}.')
    return kind.of_score(method)


def _input_of(parameter: str) -> str:
    return parameter.rpartition("_")[0]
