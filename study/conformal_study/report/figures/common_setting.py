"""The small type at the foot of a figure, which lets it stand alone."""

import pandas as pd

from ...store.manifest import CellRecord, Manifest
from ..view import DATA
from ..words.phrases import counted, setting


def setting_of(manifest: Manifest, rows: pd.DataFrame, first_seed: bool) -> list[str]:
    """All that the summary rows behind a figure have in common."""
    cells = [manifest.cells[cell] for cell in rows.cell.unique()]
    first, parts = cells[0], []
    if len({cell.description for cell in cells}) == 1:
        parts.append(first.description.partition(";")[0])  # the rest lists a file's columns
    elif source := _source(manifest):
        parts.append(f"data: {source}")
    parts += [
        f"{name} = {value}"
        for name, value in first.factors.items()
        if all(cell.factors[name] == value for cell in cells)
    ]
    by_data = dict.fromkeys((cell.factors.get(DATA), _sizes(cell)) for cell in cells)
    if len({sizes for _, sizes in by_data}) == 1:
        parts.append(_sizes(first))
    elif len(by_data) == len({name for name, _ in by_data}):
        parts += [f"{name}: {sizes}" for name, sizes in by_data]
    for name in ("model", "alpha"):
        if rows[name].nunique() == 1:
            parts.append(setting(manifest, **{name: rows[name].iloc[0]}))
    fewest, most = rows.seeds.min(), rows.seeds.max()
    seeds = f"{fewest:,} to " * int(fewest < most) + counted(most, "seed")
    parts.append(f"the first of {seeds}" if first_seed and most > 1 else seeds)
    return parts


def _sizes(cell: CellRecord) -> str:
    return f"{cell.n_calibration:,} calibration and {cell.n_test:,} test {cell.unit}s"


def _source(manifest: Manifest) -> str:
    """The generator of a study whose cells differ in its parameters."""
    data = manifest.study["data"]
    varies = {DATA, "data.source"} & set(manifest.factors)
    return "" if varies or not isinstance(data, dict) else data.get("source", "")
