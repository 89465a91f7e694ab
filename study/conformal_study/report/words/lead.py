"""The answer in at most five sentences: what holds, what does not, what to use and what to do."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...core.claims import OVERALL, nominal
from ...inference.analysis import Analysis
from ...inference.law import REJECTED
from ...inference.repeats import repeated_draws
from ...inference.verdict import VIOLATED
from .. import status
from ..view import choose_view
from . import groups
from .advice import recommendation
from .phrases import joined, number, percent, roughly, setting
from .series import in_one_series, of_one_series

MOST_SENTENCES = 5
ESSENTIAL, IMPORTANT, USEFUL, OPTIONAL = range(4)
Ranked = tuple[int, str]  # where there is too much to say, the highest ranks are left out


def lead(analysis: Analysis) -> list[str]:
    rows = analysis.summary.assign(status_=status.statuses(analysis))
    if not rows.seeds.any() and not rows.failed.any():
        return ["No seed has run yet.", "Run the same command again to continue."]
    series = [(ESSENTIAL, sentence) for sentence in of_one_series(analysis)]
    if series:  # the shuffled rows are only a yardstick, unless a promise breaks even there
        rows = rows[in_one_series(analysis, rows) | rows.index.isin(analysis.broken.index)]
    repeats = repeated_draws(analysis.tally)
    said = [
        *([(ESSENTIAL, repeats)] if repeats else []),
        *series,
        *_undecided(analysis, rows),
        *_broken(analysis, rows),
        *_kept(analysis, rows),
        *_in_the_long_run(analysis, rows),
        *((IMPORTANT, sentence) for sentence in groups.for_whom(analysis)),
        *((IMPORTANT, sentence) for sentence in groups.left_open(analysis)),
        *_unpromised(analysis, rows),
        *([] if series else [(ESSENTIAL, recommendation(analysis, choose_view(analysis)))]),
        *_next_step(analysis, rows),
    ]
    kept = sorted(range(len(said)), key=lambda place: said[place][0])[:MOST_SENTENCES]
    return [said[place][1] for place in sorted(kept)]


def _named(rows: pd.DataFrame, one: str, several: str) -> str:
    """The methods of these rows as the subject of a sentence, with the verb that fits."""
    methods = rows.method.unique()
    return f"{joined(methods, 6)} {one if len(methods) == 1 else several}"


def _covers(analysis: Analysis, rows: pd.DataFrame, row: Any) -> str:
    """One row's coverage, with its method and setting where those are not plain."""
    who = "it" if rows.method.nunique() == 1 else row.method
    where = ""
    if (analysis.summary.method == row.method).sum() > 1:
        where = f" ({setting(analysis.manifest, row.cell, row.model, row.alpha)})"
    return f"{who} covers {number(row.coverage)} for a target of {row.target:.4g}{where}"


def _lowest(rows: pd.DataFrame) -> Any:
    return rows.loc[(rows.coverage - rows.target).idxmin()]


def _undecided(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    if len(still_open := rows[rows.status_ == status.OPEN]):
        partly = bool(len(still_open) < rows.method.isin(still_open.method).sum())
        why = (
            "because some seeds failed"
            if still_open.failed.all()
            else "because these seeds are too few to tell"
        )
        verb = _named(still_open, "keeps its promise", "keep their promise")
        yield (
            ESSENTIAL,
            f"It is still undecided{' in some settings' * partly} whether {verb}, {why}.",
        )
    if len(unjudged := rows[rows.status_ == status.UNJUDGED]):
        verb = _named(unjudged, "keeps its promise", "keep their promise")
        covers = _covers(analysis, unjudged, _lowest(unjudged))
        yield IMPORTANT, f"One series cannot show whether {verb}, but {covers}."


def _broken(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    if len(broken := rows[rows.status_ == status.BROKEN]):
        verb = _named(broken, "breaks its promise", "break their promise")
        yield ESSENTIAL, f"{verb}: {_covers(analysis, broken, _lowest(broken))}."
    if len(rejected := rows[(rows.law == REJECTED) & (rows.status_ != status.BROKEN)]):
        verb = _named(rejected, "does", "do")
        yield ESSENTIAL, f"{verb} not cover as an exact method must, whose law is known."
    if len(failed := rows[rows.status_ == status.FAILED]):
        yield ESSENTIAL, f"{_named(failed, 'has', 'have')} no results, because every seed failed."


def _kept(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    promised = rows[~rows.promise.isin(["none", "long run"])]
    kept = promised[~promised.method.isin(promised.method[promised.status_ != status.KEPT])]
    if kept.empty:
        return
    truth = f"the true {'label' if analysis.task.noun == 'sets' else 'value'}"
    verb = _named(kept, "keeps its promise", "keep their promise")
    if (kept.target != kept.alpha.map(nominal)).any():
        low, high = percent(kept.target.min()), percent(kept.target.max())
        share = low if low == high else f"{low} to {high}, depending on the method and the setting,"
    else:
        share = percent(kept.target.iloc[0]) if kept.alpha.nunique() == 1 else "the asked share"
    limited = ", where there is one," * bool(len(kept) < rows.method.isin(kept.method).sum())
    within = f", to within {analysis.manifest.tolerance:g}"
    yield (
        IMPORTANT,
        f"{verb}{limited} to include {truth} for at least {share} of the test rows{within}.",
    )


def _in_the_long_run(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    """On a short series this promise is weak or empty, so it comes with the coverage reached."""
    kept = rows[(rows.promise == "long run") & (rows.status_ == status.KEPT)]
    if kept.empty:
        return
    verb = _named(kept, "keeps its long-run promise", "keep their long-run promise")
    worst = kept.loc[(kept.coverage + kept.alpha).idxmin()]
    who = "it" if kept.method.nunique() == 1 else f"at the lowest, {worst.method}"
    bound = number(worst.target) if worst.target > 0 else "nothing"
    yield (
        IMPORTANT,
        f"{verb}: {who} covers {number(worst.coverage)} where {nominal(worst.alpha):g} was asked, "
        f"and guarantees {bound} over so many steps.",
    )


def _unpromised(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    """Without a promise, a method can only be described."""
    if len(short := rows[rows.status_ == status.TOO_LITTLE]):
        elsewhere = (rows.promise[rows.method.isin(short.method)] != "none").any()
        at = "in some settings" if elsewhere else "here"
        verb = _named(short, f"makes no promise {at} and covers", f"make no promise {at} and cover")
        yield IMPORTANT, f"{verb} too little: {_covers(analysis, short, _lowest(short))}."
    elif len(ample := rows[rows.status_.isin([status.TOO_MUCH, status.ENOUGH])]):
        verb = _named(ample, "makes no promise, and happens", "make no promise, and happen")
        amount = "more than asked" if (ample.status_ == status.TOO_MUCH).all() else "enough"
        yield OPTIONAL, f"{verb} to cover {amount} here."
    if len(unknown := rows[rows.status_ == status.UNKNOWN]):
        verb = _named(unknown, "makes no promise", "make no promise")
        breaches = (
            name for cell in unknown.cell for name in analysis.manifest.cells[cell].breaches
        )
        under = f"under {joined(named)}" if (named := dict.fromkeys(breaches)) else "here"
        yield (
            USEFUL if (rows.promise != "none").any() else IMPORTANT,
            f"{verb} {under}, and these seeds do not decide whether that matters: "
            f"{_covers(analysis, unknown, _lowest(unknown))}.",
        )
    claims = analysis.claims
    modest = claims[(claims.claim == OVERALL) & ~claims.promised & (claims.verdict == VIOLATED)]
    kept = rows[(rows.status_ == status.KEPT) & (rows.promise != "long run")]
    if len(modest := modest[modest.index.isin(kept.index)]):
        yield IMPORTANT, f"But {_covers(analysis, rows, _lowest(modest))}, which it never promised."


def _next_step(analysis: Analysis, rows: pd.DataFrame) -> Iterator[Ranked]:
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    promised = not rows.promise.isin(["none", "long run"]).all()
    still_open = rows[rows.status_ == (status.OPEN if promised else status.UNKNOWN)]
    own = [manifest.arms[arm].black_box for arm in rows.index[rows.status_ == status.BROKEN]]
    flags = [
        flag for flag in ("--group", "--time") if f'pass {flag} "' in " ".join(manifest.notices)
    ]
    if done < seeds:
        yield ESSENTIAL, "Next, run the same command again, since the study is unfinished."
    elif rows.failed.any():
        yield ESSENTIAL, "Next, mend the failures listed below; `replay` runs one seed again."
    elif flags:  # the verdicts may be about a split that does not match real use
        yield (
            ESSENTIAL,
            f"Next, pass {joined(flags, link='or')}: a split at random may flatter these rows.",
        )
    elif len(still_open) and manifest.until_decided:
        yield ESSENTIAL, "Next, raise --max-seeds or the tolerance to decide."
    elif len(still_open):
        needed = still_open.seeds_needed.max(skipna=False)
        about = "" if pd.isna(needed) else f" (about {roughly(needed)} seeds should do)"
        yield ESSENTIAL, f"Next, pass --seeds auto to run until that is decided{about}."
    elif any(own):
        yield USEFUL, "Next, run `conformal-study audit` on your function to find the cause."
    elif manifest.cells[0].fixed and not manifest.study.get("by"):
        yield (
            OPTIONAL,
            "Next, you can pass --by with a column to see whether any subgroup falls short.",
        )
    else:
        yield OPTIONAL, "Next, you can add methods or alphas, and only those will be computed."
