"""Audit a function, of which only the signature is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import InputError, listing
from ..core.process import interrupts_honoured
from ..core.rank_rule import check_alpha
from ..core.streams import Streams
from ..engine.isolation import directory_restored, early_exit_fails
from ..engine.progress import progress_bar
from ..inference.verdict import FAMILY_ERROR
from . import probes
from .counterexample import Counterexample, counterexample_of
from .diagnosis import diagnose, is_steady
from .examination import (
    EXCESSIVE,
    MALFORMED,
    SKIPPED,
    VIOLATED,
    Examination,
    Observation,
    Violation,
)
from .programme import programme
from .situation import ORDINARY
from .subject import Auditable, Subject, calling, name_of, subject_of
from .terms import Terms, terms_of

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
    skip: Iterable[str] = (),
    strict: bool = False,
) -> Audit:
    """Search for input on which `method` covers less than 1 − `alpha`.

    `method(p_cal, y_cal, p_test, alpha)` returns a boolean array (n_test, K); with `regression`,
    `method(prediction_cal, y_cal, prediction_test, alpha)` returns bounds (n_test, 2). It may
    ask for `rng`, subgroups, weights, spreads or quantiles, as in a study. A built-in name or
    "module:function" serves too, and so does a score alone, as {"score": function}.

    `promise` is "at least", "exact", "each class" or "each subgroup". `skip` names situations to
    leave out. With `strict` it also fails if it raises on valid input, or if its answers carry no
    information. A valid method fails with probability at most 0.001.

    >>> audit("lac").passed, audit("naive").passed
    (True, False)
    """
    return audit_each(method, [alpha], regression, promise, skip, strict)[0]


def assert_covers(
    method: Auditable,
    *,
    alpha: float | Sequence[float] = 0.1,
    regression: bool = False,
    promise: str = "at least",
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
    results = audit_each(method, alphas, regression, promise, skip, strict)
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
        subject = subject_of(method, regression, alpha, streams("probes"))
        terms = terms_of(subject, promise, skip, strict)
        results.append(_examine(method, subject, terms, error / len(checked), streams))
        if not results[-1].passed:
            break
    return results


def _examine(
    method: Auditable, subject: Subject, terms: Terms, error: float, streams: Streams
) -> Audit:
    situations = programme(subject, terms, streams("situations"))
    chosen = [situation for situation in situations if not terms.skips(situation.name)]
    seen: dict[str, Examination] = {}
    with (
        interrupts_honoured() as stop_if_interrupted,
        calling(subject),
        progress_bar("situations", len(chosen)) as advance,
    ):
        company = probes.company_needed(subject, situations[0].splits[0])
        # Skipped situations keep their share, so that skipping one changes no other finding.
        level = error / len(situations)
        for situation in chosen:
            own = replace(subject, rng=streams(situation.name))
            seen[situation.name] = Examination(own, situation, level, terms, company).run()
            stop_if_interrupted()
            advance(1)
        steady = all(is_steady(subject, splits) for one in chosen for splits in one.splits)
        findings = tuple(
            seen[name].finding(steady)
            if name in seen
            else Observation(name, SKIPPED, "as requested")
            for name in (situation.name for situation in situations)
        )
        faults, counterexample = _faults(method, subject, seen, steady)
        weaknesses = [_refusals(seen), probes.lack_of_information(subject)]
        notes = [probes.ignored_alpha(subject, seen[ORDINARY]), probes.excess(seen[ORDINARY])]
    if terms.strict and not seen[ORDINARY].refused_batch:
        faults += filter(None, weaknesses)
    else:
        notes += weaknesses
    told = tuple(filter(None, notes))
    diagnosis = " ".join(faults or told)
    return Audit(
        name_of(method, subject),
        subject.alpha,
        not faults,
        findings,
        counterexample,
        diagnosis,
        told,
    )


def _faults(
    method: Auditable, subject: Subject, seen: dict[str, Examination], steady: bool
) -> tuple[list[str], Counterexample | None]:
    faults = []
    if refusal := seen[ORDINARY].refused_batch:
        faults.append(f"It refuses ordinary input: {refusal.rstrip('.')}.")
    if malformed := next((e for e in seen.values() if e.malformed), None):
        faults.append(f"Its output is wrong ({malformed.situation.name}): {malformed.malformed}.")
    if seen[ORDINARY].malformed or not seen[ORDINARY].answers:
        noun = subject.kind.noun
        faults.append(f"It was audited for {noun}; --regression is for intervals, and only those.")
    violations = [(name, e.violation) for name, e in seen.items() if e.violation]
    if not violations:
        return faults, None

    def order(item: tuple[str, Violation]) -> tuple[bool, bool, int]:
        """A breach of the plain promise explains those of the further ones, so it comes first."""
        splits = item[1].splits
        further = splits.over or bool(splits.grouping)
        return further, not item[1].replayed, splits.rows.predictions.size

    name, smallest = min(violations, key=order)
    faults.append(diagnose(subject, seen, smallest, steady))
    return faults, counterexample_of(smallest, name, subject, method)


def _refusals(seen: dict[str, Examination]) -> str:
    names = [name for name, examination in seen.items() if examination.unfair_refusal]
    if not names:
        return ""
    quoted = listing((f"'{name}'" for name in names), 5)
    return (
        f"It raised on valid input in {quoted}. For example, "
        f"{seen[names[0]].unfair_refusal.rstrip('.')}. That fails only a strict audit, and you can "
        "skip a situation that your function is not meant for."
    )


def _failure(result: Audit) -> str:
    """All that the reader of a failed test needs: what failed, on which rows, and how to replay."""
    failed = [f for f in result.findings if f.status in (VIOLATED, EXCESSIVE, MALFORMED)]
    parts = [result.conclusion]
    if found := result.counterexample:
        parts[0] += f"\nThe rows in question include:\n{found.excerpt()}"
    if failed:
        lines = "".join(f"\n  {f.situation}: {f.detail}" for f in failed)
        parts.append(f"It failed in {len(failed)} of {len(result.findings)} situations:{lines}")
    if found:
        parts.append(
            f"To replay it, call cs.audit(method, alpha={result.alpha}) with the other arguments "
            "of this test. On its result:\n"
            f"  .counterexample.replay(method)  # misses {found.missed:.1%} of those rows, where "
            f"the promise means {'at least' if found.splits.over else 'at most'} "
            f"{found.allowed:.1%}\n"
            '  .counterexample.save("found")   # writes the rows, and the script found/replay.py'
        )
    return "\n\n".join(parts)
