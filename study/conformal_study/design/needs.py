"""What models and methods need of the data and of each other, and how to supply it."""

from typing import Any

from ..core.errors import InputError
from ..core.method import Method, Model
from ..core.rows import CLASSES, DISTRIBUTION, FEATURES, GROUP, SAVED, SUBGROUPS, Source
from ..tasks.task import Task

_LACKING = {
    FEATURES: "features, and saved outputs have none",
    DISTRIBUTION: "the true conditional law, which only some built-in generators know",
    SAVED: "saved probabilities or predictions, and this study has none",
    CLASSES: "classes, and a regression has none",
    GROUP: "groups. Name their column with --group",
    SUBGROUPS: "subgroups. Name their columns with --by",
}
_LACKING_IN_FILE = {
    "point": "a point prediction. Name its column with --point",
    "spread": "a spread. Name its column with --spread",
    "quantiles": "quantiles. Name their columns with --lower and --upper",
    "residuals": "the residuals of the training rows, which saved predictions do not have",
}
_LACKING_IN_MODEL = {
    "quantiles": "quantiles. Say in the model's entry how one is set, such as "
    'quantile = { loss = "quantile", alpha = "level" }',
}


def offered(task: Task, source: Source, model: Model[Any]) -> frozenset[str]:
    """All that a method may ask for. Saved outputs have only the predictions in their file."""
    predictions = frozenset() if model.needs == SAVED else model.offers
    return task.sources.offer | source.offers | predictions


def check_model(source: Source, name: str, model: Model[Any]) -> None:
    if model.needs not in source.offers:
        remedy = "; leave models out" if SAVED in source.offers else ""
        raise InputError(f"Model '{name}' needs {_LACKING[model.needs]}{remedy}.")


def unmet(
    task: Task, source: Source, model_name: str, model: Model[Any], name: str, method: Method[Any]
) -> str:
    """Why the method cannot run on this source with this model, or nothing if it can."""
    for need in sorted(method.needs - offered(task, source, model)):
        if need in _LACKING:
            return f"Method '{name}' needs {_LACKING[need]}."
        if model.needs == SAVED:
            return f"Method '{name}' needs {_LACKING_IN_FILE[need]}."
        lacking = _LACKING_IN_MODEL.get(need, need)
        return f"Model '{model_name}' cannot serve method '{name}', which needs {lacking}."
    return ""
