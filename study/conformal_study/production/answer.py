"""What a monitor says: whether all is well, since when it has not been, for whom, what to do."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.claims import CLASS, OVERALL
from ..core.levels import as_percent
from ..report.phrases import capitalised, counted, joined, number, unrounded
from ..store.history import History
from ..tasks.serving import Measure, Watched
from .drift import WINDOW
from .tallies import COST
from .watch import Watch

_DOUBTFUL, _SUSPECT = math.log(5), math.log(20)  # evidence that is worth a word, but no alarm
_MANY = 0.25  # of the rows of a batch
_MOST_NAMED, _STALE = 3, 10  # claims, and batches without labels


def answer(watch: Watch, history: History, measure: Measure, restart: str) -> list[str]:
    """`restart` says how to start afresh."""
    words = _Words(watch, history, measure)
    if not len(history):
        return [f"No batch has arrived yet for {watch.record.method}."]
    if not watch.alarm:
        return [words.on_the_calm(), *words.on_what_would_show()]
    found = [*words.on_the_claims(), *words.on_the_outputs()]
    first = f"Alarm: {found[0]}."
    again = "calibrate again on rows from since then"
    if watch.record.settled is not None:
        again = "study a backtest that has these rows, calibrate again"
    cause = "the model and its inputs" if watch.outputs.raised else "the inputs and the labels"
    advice = (
        f"Look for a fault in {cause}; if the change is real, {again}, and in either case start "
        f"afresh with {restart}."
    )
    return [first, *(f"{capitalised(own)}." for own in found[1:2]), advice]


def claim_name(claim: Watched) -> str:
    level = f"the {as_percent(claim.alpha)}% intervals" if claim.alpha else ""
    if claim.grouping == OVERALL:
        return level or "all rows"
    who = f"the class {claim.name}" if claim.grouping == CLASS else f"{claim.column} = {claim.name}"
    return f"{level} with {who}" if level else who


def as_measured(loss: float, measure: Measure) -> float:
    return 1 - loss if measure.is_rest else loss


class _Words:
    def __init__(self, watch: Watch, history: History, measure: Measure) -> None:
        self.watch, self.history, self.measure = watch, history, measure
        self.claims, self.evidence = watch.record.baseline.claims, watch.evidence

    def _target(self, claim: int) -> str:
        return f"{as_measured(self.watch.tests.alpha[claim], self.measure):.10g}"

    def _whose(self, claim: int) -> str:
        is_named = claim or self.claims[claim].alpha
        return f" for {claim_name(self.claims[claim])}" if is_named else ""

    def on_the_calm(self) -> str:
        watch, after = self.watch, f"after {counted(len(self.history), 'batch')}"
        outputs = ", and the model's outputs show no gross change" * bool(watch.outputs.windows)
        if doubt := next(self._doubts(), ""):
            return f"There is no alarm {after}, but {doubt}."
        short = ", which chance can explain" if round(self._loss, 3) > watch.record.alpha else ""
        levels = f" at all {len(watch.record.alphas)} levels" if watch.record.alphas[1:] else ""
        return f"All is well{levels} {after}: {self._overall}{short}{outputs}."

    def _doubts(self) -> Iterator[str]:
        """The alarm is slow by design, and until it comes, a bad spell must not be called well."""
        watch, evidence, tests = self.watch, self.evidence, self.watch.tests
        if not watch.judged:
            label = f"a label in the column “{watch.record.reading.label or 'label'}”"
            lacking = (
                f"no {self.measure.among} have come with {label if self.measure.cost else 'a loss'}"
            )
            yield f"{lacking}, so the {self.measure.noun} is unknown"
        needed = np.full(len(self.claims), _SUSPECT + math.log(len(self.claims)))
        needed[0] = _DOUBTFUL
        below, fallen = evidence.likeliest.max(axis=1)  # chance moves the second far more
        suspect = (below >= needed) | (fallen >= needed + _SUSPECT) | (evidence.level >= _SUSPECT)
        is_short = evidence.spell[2] > tests.alpha * evidence.spell[1]
        for claim in np.flatnonzero(suspect & is_short & tests.promised).tolist():
            yield f"one may be coming: {self._spell(claim)}"
        if evidence.level.max() >= tests.bar + math.log(len(self.claims)):
            spell = self._spell(int(evidence.level.argmax()))
            yield f"{spell}, which {watch.record.method} does not promise for those rows"
        if watch.returning > _MANY:
            yield (
                f"{watch.returning:.0%} of the latest labelled rows were left out, since a group "
                "counts only once; if the same ones keep coming, calibrate with --time and "
                "--no-group"
            )
        if watch.infinite > _MANY:
            yield f"{watch.infinite:.0%} of the latest intervals are infinite, and so of no use"
        if len(self.history) - watch.judged >= _STALE:
            yield f"no new labels have come since {self._batch(watch.judged)}"
        # As for --check, a monitor that would not notice three times the errors has shown nothing.
        grave = min(3 * watch.record.alpha, (1 + watch.record.alpha) / 2)
        if self._loss > tests.floors[0] or not evidence.noticed(tests, 0) <= grave:
            yield f"it is too early to be sure: {self._overall}"

    @property
    def _loss(self) -> float:
        return self.evidence.losses[0] / self.evidence.units[0]

    @property
    def _overall(self) -> str:
        judged, units = self.watch.judged, self._units(self.evidence.units[0])
        units += f" up to batch {judged:,}" * (judged < len(self.history))
        value = self._value(self._loss)
        noun = self.measure.noun + self._whose(0)
        return f"the {noun} is {value} in {units}, for a target of {self._target(0)}"

    def on_what_would_show(self) -> list[str]:
        watch, baseline = self.watch, self.watch.record.baseline
        said = [self._on_the_reach()] if watch.judged else []
        if baseline.outputs and not watch.outputs.windows:
            limits = [f"the model's outputs are judged once {WINDOW} rows have come"]
        elif baseline.outputs:
            limits = [] if watch.judged else ["the model's outputs show no gross change"]
        else:
            unwatched = (
                "this file holds nothing of the model's outputs, so calibrate again to watch those"
            )
            limits = [unwatched] * bool(self.measure.cost)
        if baseline.approximate:
            limits.append(
                "these rows are not independent, so the chance of a false alarm is only "
                "approximate, and at the default error it was under 5% a year in simulations"
            )
        return said + [f"{capitalised('; '.join(limits))}."] * bool(limits)

    def _on_the_reach(self) -> str:
        tests, evidence, noun = self.watch.tests, self.evidence, self.measure.noun
        change = "drop" if self.measure.is_rest else "rise"
        if math.isnan(loss := evidence.noticed(tests, 0)):
            return f"No {change} of the {noun}, however large, would have shown by now."
        said = f"A lasting {change} to {self._value(loss)} would most likely have shown by now"
        others = np.flatnonzero(tests.promised & (tests.alpha == tests.alpha[0]))[1:]
        if not len(others):
            return f"{said}."
        fewest = int(others[(evidence.units * tests.worth)[others].argmin()])
        who, loss = claim_name(self.claims[fewest]), evidence.noticed(tests, fewest)
        if math.isnan(loss):
            return f"{said}, but none that is only for {who}."
        return f"{said}, and for {who} alone one to {self._value(loss)}."

    def on_the_claims(self) -> list[str]:
        """The widest claim that is broken, and then the rows with the strongest evidence."""
        evidence, broken = self.evidence, self.watch.broken
        if not broken.any():
            return []
        strength = np.where(evidence.raised, evidence.peak, evidence.level)
        lead = 0 if broken[0] else int(np.where(broken, strength, -np.inf).argmax())
        said = [self._spell(lead)]
        suspects = [
            own
            for own in np.argsort(-strength)
            if own not in (0, lead) and strength[own] >= _SUSPECT
        ]
        if self.watch.outputs.raised or not suspects:
            return said
        names = [f"{claim_name(self.claims[own])} ({self._in_spell(own)})" for own in suspects]
        link = "it shows most clearly for" if lead == 0 else "it is also off for"
        return [*said, f"{link} {joined(names, _MOST_NAMED + 1)}"]

    def on_the_outputs(self) -> list[str]:
        if not (outputs := self.watch.outputs).raised:
            return []
        what = self.measure.cost if outputs.name == COST else f"model's {outputs.name}"
        then = self.watch.record.baseline.outputs[outputs.name].median
        how = "is far from what it was in the calibration rows"
        if outputs.is_constant:
            how = f"is {'infinite' if math.isinf(outputs.median) else 'the same'} in every row"
        elif not math.isclose(outputs.median, then, rel_tol=0.05):
            how += f", with a median of {unrounded(outputs.median)} in place of {unrounded(then)}"
        return [f"since {self._batch(outputs.since)}, the {what} {how}"]

    def _spell(self, claim: int) -> str:
        start, units, _ = self.evidence.spell[:, claim]
        who, target = self._whose(claim), self._target(claim)
        return (
            f"since about {self._batch(int(start))}, the {self.measure.noun}{who} has been "
            f"{self._in_spell(claim)} in {self._units(units)}, for a target of {target}"
        )

    def _in_spell(self, claim: int) -> str:
        _, units, losses = self.evidence.spell[:, claim]
        return self._value(losses / units)

    def _batch(self, place: int) -> str:
        entry = self.history[place]
        return f"batch {place:,} ({', '.join(filter(None, [entry.file, entry.received[:10]]))})"

    def _value(self, loss: float) -> str:
        return number(as_measured(loss, self.measure), 3 + (self.watch.record.alpha < 0.01))

    def _units(self, count: float) -> str:
        noun = "group" if self.watch.record.reading.group else self.measure.among.removesuffix("s")
        return counted(round(count), noun)
