"""The example's page and numbers.json."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import warn
from ...core.parameters import checked
from ...inference.planning import chance_below_target, coverage_range
from ...sources.generators import Sigma
from ...store import outputs, ownership
from ...tasks import classification
from ..figures.saving import picture_of
from ..figures.style import Drawn, styled
from ..html import render, write_picture
from .figures import FIGURES
from .run import ALPHA, CALIBRATION, RANK, TEST, Example, has_libsvm_probabilities, run_example

NUMBERS = "numbers.json"
SUBSTITUTE = (
    "This scikit-learn has no SVC(probability=True), so the svm model stands in for it and the "
    "numbers differ a little from those usually taught."
)
# The study that shows where the shortcut fails.
_SHORTCUT_STUDY = {
    "seeds": 200,
    "methods": ["aps-shortcut", "aps"],
    "models": "oracle",
    "data": {"source": "many-classes", "rows": 2001},
    "split": {"calibration": 1000, "test": 1000},
}


def write_example(
    sigma: float, summarise: Callable[[dict[str, Any]], pd.DataFrame], folder: Path
) -> Path:
    """`summarise` runs a study from its keys, which a report cannot do by itself."""
    sigma = checked(Sigma, sigma, "sigma")
    names = [outputs.PAGE, NUMBERS, outputs.MANIFEST, *outputs.figure_files(FIGURES)]
    ownership.refuse_strangers(folder, names, "example")
    substitute = "" if has_libsvm_probabilities() else SUBSTITUTE
    if substitute:
        warn(substitute)
    example = run_example(sigma)
    numbers = {"sigma": sigma, "alpha": ALPHA, **numbers_of(example)}
    with styled():
        figures = {name: Drawn(draw(example), title, "") for name, (title, draw) in FIGURES.items()}
    text = render(
        "example.html",
        numbers=numbers,
        substitute=substitute,
        pictures={
            name: write_picture(picture_of(name, own), folder) for name, own in figures.items()
        },
        k=RANK,
        first_p=example.p_test[0],
        first_label=example.y[-TEST],
        shortcut=summarise(_SHORTCUT_STUDY).set_index("method"),
        usual=coverage_range(ALPHA, CALIBRATION, TEST, 0.9),
        chance_below=chance_below_target(ALPHA, CALIBRATION, TEST),
    )
    ownership.write(folder, outputs.PAGE, text.encode())
    ownership.write(folder, NUMBERS, json.dumps(numbers, indent=2).encode())
    return folder / outputs.PAGE


def numbers_of(example: Example) -> dict[str, Any]:
    numbers: dict[str, Any] = {
        "accuracy": example.accuracy,
        "threshold": example.threshold,
        "first_p_values": example.first_p_values.tolist(),
    }
    metrics: dict[str, Any] = {q.name: q.measure for q in classification.TASK.quantities}
    for method in example.sets:
        seen = example.measured(method)
        for name in ("coverage", "oneC", "avgC", "SSC", "empty"):
            numbers[f"{method.replace('-', '_')}_{name}"] = np.asarray(metrics[name](seen)).item()
    return numbers
