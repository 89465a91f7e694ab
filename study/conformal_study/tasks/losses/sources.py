"""Losses from a file, or generated. The keyword-only arguments are the keys of [data]."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from ...core.errors import InputError
from ...core.loss_table import LossTable
from ...core.rows import Rows, check_size
from ...core.source import NOTHING_MORE, Request, Source
from .quantities import SIZES


def losses(
    request: Request = NOTHING_MORE, *, losses: Any = None, sizes: Any = None, header: bool = True
) -> Source:
    from ...readers.losses import read_losses

    if request.by:
        raise InputError(
            "A table of losses has no column for --by. To judge a subgroup, give its rows alone."
        )
    return _source(*read_losses(losses, sizes, header))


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
    return _source(table, f"{rows:,} generated rows, each with some of {labels:,} labels")


def _source(table: LossTable, description: str) -> Source:
    rows = Rows(table, np.zeros(len(table.losses), bool))
    source = Source.of(rows, description, [] if table.sizes is None else [SIZES])
    return replace(source, facts={"choices": table.losses.shape[1], "names": list(table.names)})
