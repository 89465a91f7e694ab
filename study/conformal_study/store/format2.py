"""Manifests of format 2, read as today's. The files of results have not changed since."""

import re
from typing import Any

from ..core.claims import AT_LEAST, COVERAGE, EVERY_SEED, MEAN
from ..core.errors import DATES, REPEATED_ID

_ID_NOTICE = re.compile(r"Column '(.*)' looks like a repeated id: ([\d,]+) values")


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Every claim was one about coverage, and only a notice's text told of a repeated id."""
    study = content["study"]
    implied = {"quantity": COVERAGE, "side": AT_LEAST, "tolerance": study["tolerance"]}
    for arm in content["arms"]:
        for claim in arm["claims"]:
            claim |= implied | {"sense": EVERY_SEED if claim.get("long_run") else MEAN}
    promising = {arm["method"] for arm in content["arms"] if arm["claims"][0]["promised"]}
    for arm in content["arms"]:
        arm["promises_if_shuffled"] = bool(arm.get("score")) or arm["method"] in promising
    ids = next(filter(None, map(_ID_NOTICE.match, content["notices"])), None)
    for cell in content["cells"]:
        if ids and cell["fixed"]:
            size = cell["n_train"] + cell["n_calibration"] + cell["n_test"]
            units = min(size, int(ids[2].replace(",", "")))
            cell["sample"] = {"size": size, "units": units, "id_column": ids[1]}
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
