"""A violation as data, with a few lines that replay it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.arrays import Array, Ints
from ..store import ownership
from ..usercode.reference import is_builtin, locate, parts_of, short_name
from .checks import Violation, describe_violation
from .function import Auditable, AuditedFunction, find_function
from .pools import Resamples, Splits
from .situations import Covering, Kind

DATA, SCRIPT = "counterexample.npz", "replay.py"

_SCRIPT = """\
# A counterexample from conformal-study audit: {description}.
from pathlib import Path
import numpy as np
{loading}
{rate}

data = np.load(Path(__file__).with_name("{data}"))
predictions, y, suspects = data["predictions"], data["y"], data["suspects"]
rng, missed = np.random.default_rng(0), []
for _ in range({calls}):
    {draw}
    output = np.atleast_1d(method({arguments}, {alpha}{keywords}))
    missed.append(rate(output[own], predictions, y, test[own]))
print(f"It {misses}; the promise {demands} {allowed:.3f}.")
"""
_SPLIT = """judged = rng.choice(suspects, {m}, replace=False)
    others = rng.permutation(np.delete(np.arange(len(y)), judged))
    cal, test = others[:{n}], {test}
    own = np.isin(test, judged)"""
_RESAMPLE = "cal, test, own = rng.choice(len(y), {n}), rng.choice(len(y), {m}), slice(None)"
_ARGUMENTS = ("predictions[cal]", "y[cal]", "predictions[test]")

_SHOWN_ROWS = 3


@dataclass(frozen=True)
class Counterexample:
    """Test `n_test` of the `suspects` after calibrating on `n_calibration` of the other rows:
    the function misses the share `missed` of them, where a valid one misses at most `allowed`.
    If it covers too much, `allowed` is the least that an exact method misses. For decisions and
    losses, both are the error that the description names."""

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
    kind: Kind = field(repr=False)
    splits: Splits = field(repr=False)
    calls: int = field(repr=False)  # of a replay

    def replay(self, method: Auditable) -> float:
        """The share of the suspects that `method` misses. Its exceptions are raised as Refusal."""
        rng, splits = np.random.default_rng(0), self.splits
        function = find_function(method, self.kind, self.alpha, rng)
        with function.calling():
            rates = [function.miss_rate(splits.rows, splits.draw(rng)) for _ in range(self.calls)]
        return float(np.mean(rates))

    def save(self, folder: Path | str) -> None:
        """Write the rows, and a script that replays them."""
        buffer, folder = io.BytesIO(), Path(folder)
        arrays = {name: getattr(self, name) for name in ("predictions", "y", "suspects")}
        arrays |= self.splits.rows.named
        np.savez_compressed(buffer, **arrays)
        ownership.refuse_strangers(folder, [DATA, SCRIPT])
        ownership.write(folder, DATA, buffer.getvalue())
        ownership.write(folder, SCRIPT, self.script.encode())

    def excerpt(self) -> str:
        """A few of the suspects, as lines of text."""
        lines = []
        for row in self.suspects[:_SHOWN_ROWS]:
            prediction = np.array2string(
                np.asarray(self.predictions[row]), separator=", ", threshold=10, precision=13
            )
            lines.append(f"  row {row}: prediction {prediction}, y = {self.y[row]}")
        return "\n".join(lines)


def counterexample_of(
    violation: Violation, situation: str, function: AuditedFunction
) -> Counterexample:
    splits, alpha = violation.splits, function.alpha
    description = describe_violation(violation, function)
    allowed = 1 - splits.allowed(alpha) if splits.over else splits.allowed(alpha)
    calls = 50 if violation.replayed else 5 * splits.calls
    if splits.over:  # an exact method misses rarely, and a replay must give it the chance
        calls = max(calls, round(10 / allowed))
    in_company = f"rng.permutation(np.append(judged, others[{splits.n}:]))"
    draw, kind = _RESAMPLE if isinstance(splits, Resamples) else _SPLIT, function.kind
    script = _SCRIPT.format(
        description=description,
        loading=_loading(function),
        data=DATA,
        calls=calls,
        draw=draw.format(m=splits.m, n=splits.n, test=in_company if splits.company else "judged"),
        arguments=", ".join(_ARGUMENTS[: len(kind.arguments) - 1]),
        alpha=alpha,
        keywords=_keywords(function),
        rate=kind.miss_rate_code,
        misses=kind.misses.format("{np.mean(missed):.3f}"),
        demands="needs at least" if splits.over else "allows",
        allowed=allowed,
    )
    return Counterexample(
        situation=situation,
        description=description,
        alpha=alpha,
        n_calibration=splits.n,
        n_test=splits.m,
        missed=violation.miss_rate,
        allowed=allowed,
        predictions=splits.rows.predictions,
        y=splits.rows.y,
        suspects=splits.suspects,
        script=script,
        kind=kind,
        splits=splits,
        calls=calls,
    )


def _keywords(function: AuditedFunction) -> str:
    named = [(name, *name.rsplit("_", 1)) for name in function.black_box.inputs]
    code = "".join(f', {name}=data["{array}"][{rows}]' for name, array, rows in named)
    return f"{code}, rng=rng" if function.black_box.reference.takes("rng") else code


def _loading(function: AuditedFunction) -> str:
    """The lines that bind the audited function to the name `method`."""
    method, kind = function.given, function.kind
    if isinstance(kind, Covering) and isinstance(method, Mapping):
        entry = {**method, "score": locate(method["score"], Path.cwd())}
        values = [(k, short_name(v) if callable(v) else repr(v)) for k, v in entry.items()]
        written = ", ".join(f"{key!r}: {value}" for key, value in values)
        hint = "  # define or import the score above" if callable(method["score"]) else ""
        return (
            f"from {kind.of_score.__module__} import as_function\n"
            f"method = as_function({{{written}}}){hint}"
        )
    if isinstance(kind, Covering) and is_builtin(method):
        return kind.builtin_code.format(name=method)
    if not isinstance(method, str):
        return f"method = {short_name(method)}  # define or import it above"
    folder, module, attribute = parts_of(method)
    return (
        f"import pkgutil, sys\nsys.path.insert(0, {str(folder)!r})\n"
        f"method = pkgutil.resolve_name({f'{module}:{attribute}'!r})"
    )
