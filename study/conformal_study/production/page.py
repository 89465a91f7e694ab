"""A monitor's page. Its charts are plain SVG, since matplotlib takes longer to load than a run."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..report.html import render
from ..report.phrases import capitalised, number
from ..store.history import History
from ..tasks.serving import Measure
from .answer import as_measured, claim_name
from .watch import Watch

_MOST_POINTS, _MOST_CLAIMS = 200, 60
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 704, 10, 150  # of a chart, which is 720 by 190
_EVIDENCE_SHOWN = 1e-4, 1e4


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    lines: dict[str, list[tuple[float, float]]]  # the points of each, by its name
    rule: float | None  # the height of a dashed line
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    alarm: float | None  # where it was raised


def page(watch: Watch, history: History, measure: Measure, said: list[str]) -> str:
    evidence, tests = watch.evidence, watch.tests
    order = np.lexsort((-evidence.level, evidence.raised == 0))
    others = [own for own in order.tolist() if own and tests.promised[own]]
    table = [_line(watch, measure, own) for own in [0, *others[:_MOST_CLAIMS]]]
    alike = [own for own in others if tests.alpha[own] == tests.alpha[0]]  # they share its target
    lead = others[0] if others and watch.broken[others[0]] and not watch.broken[0] else 0
    shown = [0, *alike[:1]] if tests.alpha[lead] == tests.alpha[0] else [lead]
    charts = _charts(watch, history, measure, shown) if len(history) else []
    more = len(others[_MOST_CLAIMS:])
    return render(
        "monitor.html", record=watch.record, said=said, charts=charts, table=table, more=more
    )


def _line(watch: Watch, measure: Measure, claim: int) -> dict[str, str]:
    units, raised = watch.evidence.units[claim], watch.evidence.raised[claim]
    loss = watch.evidence.losses[claim] / units if units else math.nan
    return {
        "claim": claim_name(watch.record.baseline.claims[claim]),
        "groups" if watch.record.reading.group else measure.among: f"{units:,.0f}",
        measure.noun: number(as_measured(loss, measure)),
        "alarm": f"at batch {raised:,.0f}" if raised else "none",
    }


def _charts(watch: Watch, history: History, measure: Measure, shown: list[int]) -> list[Chart]:
    """A long history is shown by some of its batches, each with the rows since the one before."""
    batches = np.arange(len(history), 0, -math.ceil(len(history) / _MOST_POINTS))[::-1]
    entries = [history[own] for own in batches.tolist()]
    totals = np.array([own.totals[:, shown] for own in entries]).transpose(1, 2, 0)
    units, losses = np.diff(totals[:2], prepend=0)
    means = losses / np.where(units > 0, units, np.nan)
    names = [claim_name(watch.record.baseline.claims[own]) for own in shown]
    raised = [*watch.evidence.raised[watch.broken], *filter(None, [watch.outputs.raised])]

    def chart(
        title: str, caption: str, lines: dict[str, Floats], rule: float | None, log: bool = False
    ) -> list[Chart]:
        known = np.concatenate([own[np.isfinite(own)] for own in lines.values()])
        if not len(known):
            return []
        ticks = _ticks(np.append(known, [] if rule is None else rule), whole=log)
        steps = _ticks(np.array([0, max(2, batches[-1])]), whole=True)

        def x(batch: float) -> float:
            return round(float(np.interp(batch, steps[[0, -1]], [_LEFT, _RIGHT])), 1)

        def y(value: float) -> float:
            return round(float(np.interp(value, ticks[[0, -1]], [_BOTTOM, _TOP])), 1)

        points = {
            name: [
                (x(at), y(value))
                for at, value in zip(batches, own, strict=True)
                if np.isfinite(value)
            ]
            for name, own in lines.items()
        }
        found = Chart(
            title=title,
            caption=caption,
            lines=points,
            rule=None if rule is None else y(rule),
            x_ticks={x(own): f"{own:,.0f}" for own in steps},
            y_ticks={y(own): f"{10.0**own if log else own + 0:g}" for own in ticks},
            alarm=x(min(raised)) if raised else None,
        )
        return [found]

    levels = ((totals[2] - watch.tests.bar) / math.log(10)).clip(*np.log10(_EVIDENCE_SHOWN))
    levels[totals[0] == 0] = np.nan
    costs, distances = (
        np.array([getattr(own, key) for own in entries], float) for key in ("cost", "distance")
    )
    return [
        *chart(
            capitalised(measure.noun) + f" of {names[0]}" * bool(watch.record.alphas[1:]),
            "A point has the labelled rows since the one before it. The dashed line is the target.",
            dict(zip(names, 1 - means if measure.is_rest else means, strict=True)),
            as_measured(watch.tests.alpha[shown[0]], measure),
        ),
        *chart(
            "Evidence against the promise",
            "It builds up over the batches, and raises the alarm on reaching 1. Values beyond "
            "0.0001 and 10,000 are drawn there.",
            dict(zip(names, levels, strict=True)),
            0,
            log=True,
        ),
        *chart(
            capitalised(measure.cost),
            "The mean of each batch, without infinite values.",
            {"all rows": costs},
            None,
        ),
        *chart(
            "Distance of the outputs from those of the calibration rows",
            "It needs no labels, and raises the alarm on reaching 1.",
            {"all rows": distances},
            1,
        ),
    ]


def _ticks(values: Floats, whole: bool) -> Floats:
    """Round numbers that enclose the values."""
    low, high = values.min(), values.max()
    span = max(high - low, 0.05 * max(abs(low), abs(high))) or 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = max(next(own * power for own in (1, 2, 5, 10) if span / (own * power) <= 5), whole)
    first = math.floor(low / step)
    return np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step
