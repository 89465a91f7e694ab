"""Manifests of format 3, read as today's. The files of results have not changed since."""

from typing import Any

from ..core.sampling import ALL, HELD_OUT, LATEST, SECOND, UNDIVIDED

_TESTED = {
    **dict.fromkeys(("row", "group"), HELD_OUT),
    **dict.fromkeys(("time", "shuffled"), LATEST),
    **dict.fromkeys(("given", "pooled"), SECOND),
    "resampled": ALL,
    "undivided": UNDIVIDED,
}


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Each way to deal rows had a name, and only its claims told of a cell's weights."""
    weighted = {arm["cell"] for arm in content["arms"] for c in arm["claims"] if c.get("pooled")}
    for place, cell in enumerate(content["cells"]):
        cell["sampling"] = {
            "unit": cell.get("unit", "row"),
            "tested": _TESTED[cell["split"]],
            "in_time": _TESTED[cell["split"]] == LATEST,
            "weighted": place in weighted,
            "shuffled": cell["split"] in ("shuffled", "pooled"),
        }
    return content
