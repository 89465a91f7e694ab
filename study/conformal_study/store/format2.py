"""Manifests of format 2, read as today's. The files of results have not changed since."""

from typing import Any

from ..core.claims import AT_LEAST, COVERAGE, EVERY_SEED, MEAN
from ..core.errors import DATES, REPEATED_ID


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Every claim was one about coverage, and a notice was only its text."""
    study = content["study"]
    implied = {"quantity": COVERAGE, "side": AT_LEAST, "tolerance": study["tolerance"]}
    for arm in content["arms"]:
        for claim in arm["claims"]:
            claim |= implied | {"sense": EVERY_SEED if claim.get("long_run") else MEAN}
    for cell in content["cells"]:
        cell["split"] = cell.get("order") or cell.get("unit", "row")
    # Version 0.2 wrote `raw = false` where a study left it out. Today that forces the matrix.
    data = study.get("data", {})
    for table in data if isinstance(data, list) else [data]:
        if not content.get("revision") and "source" not in table and table.get("raw") is False:
            del table["raw"]
    return content | {"notices": list(map(_notice, content["notices"]))}


def _notice(text: str) -> dict[str, str]:
    kinds = {'pass --group "': REPEATED_ID, 'pass --time "': DATES}
    return {"text": text, "kind": next((kinds[hint] for hint in kinds if hint in text), "")}
