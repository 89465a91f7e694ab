"""Losses from a file, or generated. The keyword-only arguments are the keys of [data]."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from ...core.parameters import Names
from ...core.rows import SIZES, LossTable, Rows, check_size
from ...core.source import NOTHING_MORE, Request, Source


def losses(
    request: Request = NOTHING_MORE,
    *,
    losses: Any = None,
    sizes: Any = None,
    drop: Names = None,
    header: bool = True,
    weights: Any = None,
    test_file: Any = None,
) -> Source:
    """Each row's loss under each choice, and what each choice costs."""
    from ...readers.losses import read_losses

    request = replace(request, drop=drop, header=header, weights=weights, test_file=test_file)
    return _source(*read_losses(losses, sizes, request))


def multi_label(
    *, rows: Annotated[int, Ge(2)] = 4000, labels: Annotated[int, Ge(2), Le(1000)] = 12
) -> Source:
    """Each choice keeps the labels whose true probability is at least its name.

    The loss is the share of a row's labels that it leaves out, and the size the number it keeps.
    """
    rng, cuts = np.random.default_rng(0), np.arange(100, -1, -1) / 100
    check_size(rows, max(labels, len(cuts)))
    p = 1 / (1 + np.exp(rng.normal(1.5, 2, (rows, labels))))
    has = rng.random(p.shape) < p
    missed = np.column_stack([(has & (p < cut)).sum(axis=1) for cut in cuts])
    kept = np.column_stack([(p >= cut).sum(axis=1) for cut in cuts])
    names = tuple(f"{cut:.2f}" for cut in cuts)
    table = LossTable(missed / np.maximum(has.sum(axis=1), 1)[:, None], kept.astype(float), names)
    said = f"{rows:,} generated rows, each with some of {labels:,} labels"
    return _source(Rows(table, np.zeros(rows, bool)), said)


def _source(rows: Rows, description: str) -> Source:
    table = rows.loss_table
    source = Source.of(rows, description, [] if table.sizes is None else [SIZES])
    return replace(source, facts={"choices": table.losses.shape[1], "names": list(table.names)})
