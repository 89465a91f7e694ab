"""A violation as data, with a few lines that replay it."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array, Ints
from ..store.outputs import write_atomically
from ..usercode.reference import is_builtin, short_name
from .examination import Violation, describe_violation
from .subject import Subject

DATA, SCRIPT = "counterexample.npz", "replay.py"

_SCRIPT = """\
# A counterexample from conformal-study audit: {description}.
from pathlib import Path
import numpy as np
{loading}

data = np.load(Path(__file__).with_name("{data}"))
predictions, y, suspects = data["predictions"], data["y"], data["suspects"]
rng, missed = np.random.default_rng(0), []
for _ in range({calls}):
    test = rng.choice(suspects, {m}, replace=False)
    cal = rng.permutation(np.delete(np.arange(len(y)), test))[:{n}]
    output = np.asarray(method(predictions[cal], y[cal], predictions[test], {alpha}{rng}))
    missed.append(1 - np.mean({covers}))
print(f"Missed {{np.mean(missed):.3f}} of the suspect rows; the promise allows {allowed:.3f}.")
"""


@dataclass(frozen=True)
class Counterexample:
    """Test `n_test` of the `suspects` after calibrating on `n_calibration` of the other rows:
    the function misses the share `missed` of them, where a valid one misses at most `allowed`."""

    situation: str
    description: str
    alpha: float
    n_calibration: int
    n_test: int
    missed: float
    allowed: float
    predictions: Array = field(repr=False)
    y: Array = field(repr=False)
    suspects: Ints = field(repr=False)
    script: str = field(repr=False)


def counterexample_of(
    violation: Violation, situation: str, subject: Subject, method: Any
) -> Counterexample:
    splits, alpha = violation.splits, subject.alpha
    description = describe_violation(violation, alpha)
    script = _SCRIPT.format(
        description=description,
        loading=subject.kind.imports_code + _loading(method, subject),
        data=DATA,
        calls=50 if violation.replayed else 5 * splits.calls,
        m=splits.m,
        n=splits.n,
        alpha=alpha,
        rng=", rng=rng" * subject.function.reference.takes("rng"),
        covers=subject.kind.covers_code,
        allowed=splits.allowed(alpha),
    )
    return Counterexample(
        situation,
        description,
        alpha,
        splits.n,
        splits.m,
        violation.miss_rate,
        splits.allowed(alpha),
        splits.rows.predictions,
        splits.rows.y,
        splits.suspects,
        script,
    )


def save(counterexample: Counterexample, folder: Path) -> None:
    buffer = io.BytesIO()
    arrays = {name: getattr(counterexample, name) for name in ("predictions", "y", "suspects")}
    np.savez_compressed(buffer, **arrays)
    write_atomically(folder / DATA, buffer.getvalue())
    write_atomically(folder / SCRIPT, counterexample.script.encode())


def _loading(method: Any, subject: Subject) -> str:
    """The lines that bind the audited function to the name `method`."""
    if is_builtin(method):
        return subject.kind.builtin_code.format(name=method)
    if not isinstance(method, str):
        return f"method = {short_name(method)}  # define or import it above"
    place, _, attribute = method.rpartition(":")
    module = Path(place).name.removesuffix(".py")
    return (
        f"import pkgutil, sys\nsys.path.insert(0, {str(Path(place).absolute().parent)!r})\n"
        f"method = pkgutil.resolve_name({f'{module}:{attribute}'!r})"
    )
