"""The answer: the five sentences that matter most, and where all the others go."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...core.errors import CUTOFFS, FEW_CUTOFFS, IN_ORDER, SETTLED
from ...core.estimates import ESTIMATE
from ...core.quantity import RAW
from ...inference.analysis import Analysis, repeated_draws
from ..phrases import counted, joined, percent
from .advice import advice
from .design import on_the_design
from .estimators import on_estimators
from .evidence import wordings
from .findings import methods_of
from .groups import on_groups
from .levels import on_levels
from .next_step import later_steps, next_step
from .promises import on_promises
from .ranks import Rank, Sentence

_MOST_SENTENCES, _MOST_FINDINGS, _MOST_BAD_NEWS = 5, 2, 3
_NOTICES = {SETTLED: Rank.BAD_NEWS, FEW_CUTOFFS: Rank.BAD_NEWS, IN_ORDER: Rank.LIMIT}


@dataclass(frozen=True)
class Answer:
    lead: list[str]
    bad_news: list[str]  # for which the lead had no room
    details: list[str]
    next_step: str

    @property
    def printed(self) -> list[str]:
        return self.lead + self.bad_news


def answer(analysis: Analysis) -> Answer:
    if not any(row.seeds or row.failed for row in analysis.rows):
        return Answer(["No seed has run yet."], [], [], next_step(analysis))
    ranks: dict[str, Rank] = {}
    for rank, text in sorted(_sentences(analysis), key=lambda sentence: sentence[0]):
        ranks.setdefault(f"{text.removesuffix('.')}.", rank)
    findings, decisions, bad_news, verdicts, remarks, limits, _ = (
        [text for text in ranks if ranks[text] is rank] for rank in Rank
    )
    first = max(1, min(_MOST_FINDINGS, _MOST_SENTENCES - len(decisions)))
    bad_news = findings[first:] + bad_news
    pressing = [*findings[:first], *decisions, *bad_news[:1], *limits, *bad_news[1:]]
    lead = [*pressing, *verdicts, *remarks][:_MOST_SENTENCES]
    lead.sort(key=lambda text: ranks[text] is Rank.LIMIT)
    more = pressing[_MOST_SENTENCES:]
    if len(more) > _MOST_BAD_NEWS:
        more[_MOST_BAD_NEWS:] = ["The page has more bad news, under “The answer in detail”."]
    details = [text for text in ranks if text not in lead and text not in more]
    return Answer(lead, more, details, next_step(analysis))


def _sentences(analysis: Analysis) -> Iterator[Sentence]:
    """Within each rank, the gravest come first."""
    if notice := repeated_draws(analysis):
        yield Rank.FINDING, notice
    done, seeds = analysis.tally.progress()
    if done < seeds:
        yield Rank.FINDING, f"The study is unfinished: {done:,} of {seeds:,} seeds have run"
    of_evidence = [sentence for words in wordings(analysis) for sentence in words.sentences()]
    yield from (sentence for sentence in of_evidence if sentence[0] is Rank.FINDING)
    yield from on_promises(analysis)
    yield from on_estimators(analysis)
    yield from advice(analysis)
    yield from on_levels(analysis)
    yield from of_evidence
    for own in analysis.manifest.notices:
        yield from [(_NOTICES[own.kind], own.text)] if own.kind in _NOTICES else ()
    yield from _on_what_is_missing(analysis)
    yield _limit(analysis)
    for text in *on_groups(analysis), *on_the_design(analysis), *later_steps(analysis):
        yield Rank.DETAIL, text


def _limit(analysis: Analysis) -> Sentence:
    manifest = analysis.manifest
    if not any(cell.fixed for cell in manifest.cells):
        subject, *others = dict.fromkeys(cell.subject for cell in manifest.cells)
        data = "the data that were generated" if others else subject
        return Rank.REMARK, f"These results speak only of {data}"
    if any(notice.kind == CUTOFFS for notice in manifest.notices):
        ignored = "The study ignores a column that looks like the cutoffs of these forecasts"
        return Rank.LIMIT, f"{ignored}, so its figures may be better than real use could reach"
    return Rank.LIMIT, wordings(analysis)[0].limit()


def _on_what_is_missing(analysis: Analysis) -> Iterator[Sentence]:
    tally = analysis.tally
    if (failed := tally.failed_seeds()) and not analysis.task.measures:
        said = f"The means leave out what failed in {counted(failed, 'seed')}"
        yield Rank.BAD_NEWS, said
        yield Rank.DETAIL, "A promise holds only if it would with the worst result in failed seeds"
    for name, quantity in analysis.quantities.items():
        if quantity.meaning and quantity.role != RAW and name != ESTIMATE:
            continue
        given = (~np.isnan(tally.metrics[name])).sum(axis=1)
        if partly := [row for row in analysis.rows if 0 < given[row.position] < row.seeds]:
            most = percent(max(1 - given[row.position] / row.seeds for row in partly), 2)
            lacks = f"{name} has no value for {joined(methods_of(partly), 6)}"
            yield Rank.BAD_NEWS, f"The means leave out up to {most} of the seeds, in which {lacks}"
        elif not (given.any() or quantity.meaning) and any(row.seeds for row in analysis.rows):
            yield Rank.BAD_NEWS, f"No seed gave a value of {name}"
