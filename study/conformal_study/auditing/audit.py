"""Audit a function, of which only the signature is known."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import InputError
from ..core.rank_rule import check_alpha
from ..core.streams import Streams, globals_restored
from ..engine.isolation import (
    directory_restored,
    early_exit_fails,
    interrupts_honoured,
)
from ..engine.progress import progress_bar
from ..inference.verdict import FAMILY_ERROR
from ..methods.custom import BlackBox
from ..usercode.reference import find_reference, is_builtin, short_name
from .counterexample import Counterexample, counterexample_of
from .diagnosis import diagnose, is_steady
from .examination import Examination, Finding
from .situation import ORDINARY, Scale
from .subject import INTERVALS, SETS, Subject

SMALLEST_ALPHA = 0.001  # the pools grow as 1/α


@dataclass(frozen=True)
class Audit:
    name: str
    alpha: float
    passed: bool
    findings: tuple[Finding, ...]  # one per situation
    counterexample: Counterexample | None
    diagnosis: str

    def __str__(self) -> str:
        lines = [f"{f.situation}: {f.status} ({f.detail})" for f in self.findings]
        return "\n".join([*lines, self.conclusion])

    @property
    def conclusion(self) -> str:
        if self.passed:
            return f"{self.name} passed the audit at α = {self.alpha:g}. {self.diagnosis}".strip()
        text = f"{self.name} failed the audit at α = {self.alpha:g}. {self.diagnosis}"
        if found := self.counterexample:
            text += f"\nSmallest counterexample ({found.situation}): {found.description}."
        return text


@early_exit_fails()
@directory_restored()
def audit(
    method: Callable[..., Any] | str, *, alpha: float = 0.1, regression: bool = False
) -> Audit:
    """Search for input on which `method` covers less than 1 − `alpha`.

    `method(p_cal, y_cal, p_test, alpha)` returns a boolean array (n_test, K); with `regression`,
    `method(prediction_cal, y_cal, prediction_test, alpha)` returns bounds (n_test, 2). If it
    takes `rng` it is given a Generator. A built-in name or "module:function" serves too.
    A valid method fails with probability at most 0.001.
    """
    alpha, kind = check_alpha(alpha), INTERVALS if regression else SETS
    if alpha < SMALLEST_ALPHA:
        raise InputError(f"An audit needs alpha of at least {SMALLEST_ALPHA}.")
    target = kind.builtin(method) if isinstance(method, str) and is_builtin(method) else method
    function = BlackBox(find_reference(target), {})
    function.check_call(kind.task.methods.users.arguments)
    streams = Streams(0, 0)
    subject = Subject(function, kind, alpha, streams("probes"))
    situations = list(kind.situations(Scale(alpha), streams("situations")))
    seen: dict[str, Examination] = {}
    with (
        interrupts_honoured() as stop_if_interrupted,
        globals_restored(),
        function.reference.importable(),
        warnings.catch_warnings(action="ignore"),
        progress_bar("situations", len(situations)) as advance,
    ):
        for situation in situations:
            own = replace(subject, rng=streams(situation.name))
            seen[situation.name] = Examination(own, situation, FAMILY_ERROR / len(situations)).run()
            stop_if_interrupted()
            advance(1)
        return _conclude(method, subject, seen)


def assert_covers(
    method: Callable[..., Any] | str, *, alpha: float = 0.1, regression: bool = False
) -> None:
    """Raise AssertionError, with the findings, unless `method` passes `audit`."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    result = audit(method, alpha=alpha, regression=regression)
    if not result.passed:
        raise AssertionError(
            f"{result.conclusion}\n\n{str(result).removesuffix(result.conclusion)}"
        )


def _conclude(method: Any, subject: Subject, seen: dict[str, Examination]) -> Audit:
    steady = all(is_steady(subject, splits) for e in seen.values() for splits in e.situation.splits)
    findings = tuple(examination.finding(steady) for examination in seen.values())
    faults, counterexample = [], None
    if seen[ORDINARY].refused_batches:
        faults.append(f"It refuses ordinary input: {seen[ORDINARY].refusals[-1].rstrip('.')}.")
    if malformed := next((e for e in seen.values() if e.malformed), None):
        faults.append(f"Its output is wrong ({malformed.situation.name}): {malformed.malformed}.")
    if seen[ORDINARY].malformed or not seen[ORDINARY].answers:
        noun = subject.kind.task.noun
        faults.append(f"It was audited for {noun}; --regression is for intervals, and only those.")
    if violations := [(name, e.violation) for name, e in seen.items() if e.violation]:
        name, smallest = min(
            violations,
            key=lambda item: (not item[1].replayed, item[1].splits.rows.predictions.size),
        )
        faults.append(diagnose(subject, seen, smallest, steady))
        counterexample = counterexample_of(smallest, name, subject, method)
    refusing = sum(bool(examination.refusals) for examination in seen.values())
    remark = f"It raised in {refusing} of {len(seen)} situations, which is no violation." * bool(
        refusing
    )
    diagnosis = " ".join(faults) or remark
    return Audit(short_name(method), subject.alpha, not faults, findings, counterexample, diagnosis)
