"""Audit a function, of which only the signature is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import InputError
from ..core.process import interrupts_honoured
from ..core.rank_rule import check_alpha
from ..core.streams import Streams
from ..engine.isolation import directory_restored, early_exit_fails
from ..engine.progress import progress_bar
from ..inference.verdict import FAMILY_ERROR
from .checks import EXCESSIVE, MALFORMED, SKIPPED, VIOLATED, Check, Observation, company_needed
from .counterexample import Counterexample, counterexample_of
from .diagnosis import diagnose, is_steady
from .function import Auditable, AuditedFunction, find_function
from .notes import excess, ignored_alpha, lack_of_information, reliance_on_order, unfair_refusals
from .scope import Scope, scope_of, situations_of
from .situations import ORDINARY, Covering

SMALLEST_ALPHA = 0.001  # the pools grow as 1/α


@dataclass(frozen=True)
class Audit:
    name: str
    alpha: float
    passed: bool
    findings: tuple[Observation, ...]  # one per situation
    counterexample: Counterexample | None
    diagnosis: str  # why it failed; for a pass, the notes
    notes: tuple[str, ...] = ()  # what is worth knowing, but did not fail it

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


def audit(
    method: Auditable,
    *,
    alpha: float = 0.1,
    regression: bool = False,
    promise: str = "at least",
    delta: float | None = None,
    skip: Iterable[str] = (),
    strict: bool = False,
) -> Audit:
    """Search for input on which `method` covers less than 1 − `alpha`.

    `method(p_cal, y_cal, p_test, alpha)` returns a boolean array (n_test, K); with `regression`,
    `method(prediction_cal, y_cal, prediction_test, alpha)` returns bounds (n_test, 2). It may
    ask for `rng`, features, subgroups, weights, spreads or quantiles, as in a study. A built-in
    name or "module:function" serves too, and so does a score alone, as {"score": function}.

    `promise` is "at least", "exact", "each class" or "each subgroup". It is "recall", "false
    alarms", "fdr" or "precision" for `method(score_cal, y_cal, score_test, alpha)`, which flags
    rows, and "risk" for `method(losses_cal, alpha)`, which chooses a column. With `delta`, those
    five are about all but that share of the calibration sets, and not about the mean.

    `skip` names situations to leave out. With `strict` it also fails if it raises on valid input,
    or if its answers carry no information. A valid method fails with probability at most 0.001.

    >>> audit("lac").passed, audit("naive").passed
    (True, False)
    """
    return audit_each(method, [alpha], regression, promise, skip, strict, delta=delta)[0]


def assert_covers(
    method: Auditable,
    *,
    alpha: float | Sequence[float] = 0.1,
    regression: bool = False,
    promise: str = "at least",
    delta: float | None = None,
    skip: Iterable[str] = (),
    strict: bool = False,
) -> None:
    """Raise AssertionError unless `method` passes `audit` at each alpha. Notes are printed.

    >>> assert_covers("naive")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: naive failed the audit at α = 0.1...
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    alphas = list(alpha) if np.iterable(alpha) and not isinstance(alpha, str) else [alpha]
    results = audit_each(method, alphas, regression, promise, skip, strict, delta=delta)
    if not results[-1].passed:
        raise AssertionError(_failure(results[-1]))
    for result in results:
        if result.notes:
            print(result.conclusion)


@early_exit_fails()
@directory_restored()
def audit_each(
    method: Auditable,
    alphas: Sequence[object],
    regression: bool,
    promise: str,
    skip: Iterable[str],
    strict: bool,
    *,
    delta: float | None = None,
    error: float = FAMILY_ERROR,
    seed: int = 0,
) -> list[Audit]:
    """An audit at each alpha, up to the first that fails. They share the `error`."""
    checked = list(dict.fromkeys(map(check_alpha, alphas)))
    if not checked:
        raise InputError("The list of alphas is empty. Give at least one, such as 0.1.")
    if min(checked) < SMALLEST_ALPHA:
        raise InputError(f"An audit needs alpha of at least {SMALLEST_ALPHA}.")
    streams, results = Streams(0, seed), []
    skip = [skip] if isinstance(skip, str) else list(skip)
    for alpha in checked:
        scope = scope_of(alpha, regression, promise, delta, skip, strict)
        function = find_function(method, scope.kind, alpha, streams("probes"))
        results.append(_examine(function, scope, error / len(checked), streams))
        if not results[-1].passed:
            break
    return results


def _examine(function: AuditedFunction, scope: Scope, error: float, streams: Streams) -> Audit:
    situations = situations_of(function, scope, streams("situations"))
    chosen = [situation for situation in situations if not scope.skips(situation.name)]
    seen: dict[str, Check] = {}
    with (
        interrupts_honoured() as stop_if_interrupted,
        function.calling(),
        progress_bar("situations", len(chosen)) as advance,
    ):
        company = company_needed(function, situations[0].splits[0])
        # Skipped situations keep their share, so that skipping one changes no other finding.
        level = error / len(situations)
        for situation in chosen:
            own = replace(function, rng=streams(situation.name))
            seen[situation.name] = Check(own, situation, level, scope, company).run()
            stop_if_interrupted()
            advance(1)
        # Rows of equal hardness differ in their features, so no one call stands for them all.
        steady = "x" not in function.asks and all(
            is_steady(function, splits) for one in chosen for splits in one.splits
        )
        findings = tuple(
            seen[name].finding(steady)
            if name in seen
            else Observation(name, SKIPPED, "as requested")
            for name in (situation.name for situation in situations)
        )
        faults, counterexample = _faults(function, seen, steady)
        weaknesses = [unfair_refusals(seen), lack_of_information(function)]
        notes = [ignored_alpha(function, seen[ORDINARY])]
        if isinstance(function.kind, Covering):
            notes += [excess(seen[ORDINARY]), "" if faults else reliance_on_order(seen[ORDINARY])]
    if scope.strict and not seen[ORDINARY].refused_batch:
        faults += filter(None, weaknesses)
    else:
        notes += weaknesses
    told = tuple(filter(None, notes))
    return Audit(
        name=function.name,
        alpha=function.alpha,
        passed=not faults,
        findings=findings,
        counterexample=counterexample,
        diagnosis=" ".join(faults or told),
        notes=told,
    )


def _faults(
    function: AuditedFunction, seen: dict[str, Check], steady: bool
) -> tuple[list[str], Counterexample | None]:
    faults = []
    if refusal := seen[ORDINARY].refused_batch:
        faults.append(f"It refuses ordinary input: {refusal.rstrip('.')}.")
    if malformed := next((e for e in seen.values() if e.malformed), None):
        faults.append(f"Its output is wrong ({malformed.situation.name}): {malformed.malformed}.")
    if seen[ORDINARY].malformed or not seen[ORDINARY].answers:
        faults.append(
            f"It was audited for {function.kind.noun}; --regression is for intervals, and "
            "--promise tells decisions and losses from sets."
        )
    violations = [(name, e.violation) for name, e in seen.items() if e.violation]
    if not violations:
        return faults, None
    name, smallest = min(violations, key=lambda found: found[1].precedence)
    faults.append(diagnose(function, seen, smallest, steady))
    return faults, counterexample_of(smallest, name, function)


def _failure(result: Audit) -> str:
    """All that the reader of a failed test needs: what failed, on which rows, and how to replay."""
    failed = [f for f in result.findings if f.status in (VIOLATED, EXCESSIVE, MALFORMED)]
    parts = [result.conclusion]
    if (found := result.counterexample) and isinstance(found.kind, Covering):
        parts[0] += f"\nThe rows in question include:\n{found.excerpt()}"
    if failed:
        lines = "".join(f"\n  {f.situation}: {f.detail}" for f in failed)
        parts.append(f"It failed in {len(failed)} of {len(result.findings)} situations:{lines}")
    if found:
        misses = found.kind.misses.format(f"{found.missed:.1%}")
        parts.append(
            f"To replay it, call cs.audit(method, alpha={result.alpha}) with the other arguments "
            "of this test. On its result:\n"
            f"  .counterexample.replay(method)  # {misses}, "
            f"where the promise means {'at least' if found.splits.over else 'at most'} "
            f"{found.allowed:.1%}\n"
            '  .counterexample.save("found")   # writes the rows, and the script found/replay.py'
        )
    return "\n\n".join(parts)
