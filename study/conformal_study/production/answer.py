"""What a monitor says: whether all is well, since when it has not been, for whom, what to do."""

import math

import numpy as np

from ..core.claims import CLASS, OVERALL
from ..readers.batches import NewBatch
from ..report.phrases import capitalised, counted, joined, number, unrounded
from ..store.history import History
from ..tasks.serving import Measure, Watched
from .drift import WINDOW
from .tallies import COST
from .watch import Watch

_SUSPECT = math.log(20)  # so much evidence is worth a word, though it raises no alarm
_MOST_NAMED = 3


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


def on_the_batch(batch: NewBatch, earlier: int) -> list[str]:
    if earlier:
        return [f"{batch.sheet.name} has the same rows as batch {earlier:,}, so it counts once."]
    return []


def claim_name(claim: Watched) -> str:
    if claim.grouping == OVERALL:
        return "all rows"
    return (
        f"the class {claim.name}" if claim.grouping == CLASS else f"{claim.column} = {claim.name}"
    )


def as_measured(loss: float, measure: Measure) -> float:
    return 1 - loss if measure.is_rest else loss


class _Words:
    def __init__(self, watch: Watch, history: History, measure: Measure) -> None:
        self.watch, self.history, self.measure = watch, history, measure
        self.claims, self.evidence = watch.record.baseline.claims, watch.evidence
        self.target = f"{as_measured(watch.record.alpha, measure):.10g}"

    def on_the_calm(self) -> str:
        watch, evidence = self.watch, self.evidence
        after = f"after {counted(len(self.history), 'batch')}"
        outputs = ""
        if watch.outputs.windows:
            outputs = "the model's outputs are near those of the calibration rows"
        if not evidence.units[0]:
            label = watch.record.reading.label or "label"
            unknown = f"no {self.measure.among} have come with a label in the column “{label}”"
            unknown = unknown if watch.record.reading.outputs else "no losses have come"
            so = f"{unknown}, so the {self.measure.noun} is unknown"
            return f"There is no alarm {after}, but {so}{outputs and '; '}{outputs}."
        levels = np.where(watch.tests.promised, evidence.level, -np.inf)
        if levels[worst := int(levels.argmax())] >= _SUSPECT:
            return f"There is no alarm {after}, but one may be near: {self._spell(worst)}."
        loss = evidence.losses[0] / evidence.units[0]
        overall = (
            f"the {self.measure.noun} is {self._value(loss)} in {self._units(evidence.units[0])}"
        )
        overall += f", for a target of {self.target}"
        if loss > watch.tests.floors[0] or not evidence.noticed(watch.tests, 0) <= self._grave:
            return f"There is no alarm {after}, but it is too early to be sure: {overall}."
        return f"All is well {after}: {overall}{outputs and ', and '}{outputs}."

    def on_what_would_show(self) -> list[str]:
        watch, evidence, said = self.watch, self.evidence, []
        if evidence.units[0]:
            said.append(self._on_the_reach())
        limits = []
        if watch.returning > 0.5:
            limits.append(
                f"{watch.returning:.0%} of the latest labelled rows were of groups that had been "
                "counted, and so were left out; if the same groups keep coming, calibrate with "
                "--time and --no-group"
            )
        if watch.record.baseline.approximate:
            limits.append(
                "since these rows are not independent, no theorem bounds the false alarms, and "
                "their chance of at most 5% in a year is approximate"
            )
        if watch.record.reading.outputs and not watch.record.baseline.outputs:
            limits.append(
                "this file holds nothing of the model's outputs, so calibrate again to watch those"
            )
        elif watch.record.baseline.outputs and not watch.outputs.windows:
            limits.append(f"the model's outputs are judged once {WINDOW} rows have come")
        return said + [f"{capitalised('; '.join(limits))}."] * bool(limits)

    def _on_the_reach(self) -> str:
        tests, evidence, noun = self.watch.tests, self.evidence, self.measure.noun
        change = "drop" if self.measure.is_rest else "rise"
        if math.isnan(loss := evidence.noticed(tests, 0)):
            return f"No {change} of the {noun}, however large, would have shown by now."
        said = f"A lasting {change} to {self._value(loss)} would most likely have shown by now"
        others = np.flatnonzero(tests.promised)[1:]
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
            how = "is the same in every row"
        elif not math.isclose(outputs.median, then, rel_tol=0.05):
            how += f", with a median of {unrounded(outputs.median)} in place of {unrounded(then)}"
        return [f"since {self._batch(outputs.since)}, the {what} {how}"]

    @property
    def _grave(self) -> float:
        """As for --check, a monitor that would not notice this has shown nothing."""
        alpha = self.watch.record.alpha
        return min(3 * alpha, (1 + alpha) / 2)

    def _spell(self, claim: int) -> str:
        start, units, _ = self.evidence.spell[:, claim]
        who = f" for {claim_name(self.claims[claim])}" if claim else ""
        return (
            f"since about {self._batch(int(start))}, the {self.measure.noun}{who} has been "
            f"{self._in_spell(claim)} in {self._units(units)}, for a target of {self.target}"
        )

    def _in_spell(self, claim: int) -> str:
        _, units, losses = self.evidence.spell[:, claim]
        return self._value(losses / units)

    def _batch(self, place: int) -> str:
        entry = self.history[place]
        return f"batch {place:,} ({', '.join(filter(None, [entry.name, entry.received[:10]]))})"

    def _value(self, loss: float) -> str:
        return number(as_measured(loss, self.measure), 3 + (self.watch.record.alpha < 0.01))

    def _units(self, count: float) -> str:
        noun = "group" if self.watch.record.reading.group else self.measure.among.removesuffix("s")
        return counted(round(count), noun)
