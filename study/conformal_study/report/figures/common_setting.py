"""The small type at the foot of a figure, which lets it stand alone."""

import pandas as pd

from ...store.manifest import Manifest
from ..words import counted, setting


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
    if len({(cell.n_calibration, cell.n_test, cell.unit) for cell in cells}) == 1:
        parts.append(f"{first.n_calibration:,} calibration and {first.n_test:,} test {first.unit}s")
    for name in ("model", "alpha"):
        if rows[name].nunique() == 1:
            parts.append(setting(manifest, **{name: rows[name].iloc[0]}))
    fewest, most = rows.seeds.min(), rows.seeds.max()
    seeds = f"{fewest:,} to " * int(fewest < most) + counted(most, "seed")
    parts.append(f"the first of {seeds}" if first_seed and most > 1 else seeds)
    return parts


def _source(manifest: Manifest) -> str:
    """The generator of a study whose cells differ in its parameters."""
    data = manifest.study["data"]
    varies = {"data", "data.source"} & set(manifest.factors)
    return "" if varies or not isinstance(data, dict) else data.get("source", "")
