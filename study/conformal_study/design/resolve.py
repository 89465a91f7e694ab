"""From a study to a plan: files read, code imported, and every part checked against the others."""

from ..engine.plan import Cell, Plan
from ..errors import InputError, listing, warn
from ..methods import rank_rule
from ..methods.method import Method
from ..models.model import Model
from ..sources.source import Source
from .data import open_source, sizes_of
from .entries import build_method, build_model
from .study import Study, settings_of, task_of

_UNMET = {
    "features": "needs features to train on, and saved probabilities have none; leave models out",
    "law": "needs the true conditional law, which only the built-in generators know",
    "probabilities": "stands for saved probabilities, and this study has none",
}


def resolve(study: Study) -> Plan:
    task = task_of(study)
    models = {entry.label: build_model(task, entry) for entry in study.models}
    methods = {entry.label: build_method(task, entry) for entry in study.methods}
    sources: dict[str, Source] = {}
    cells = []
    for setting in settings_of(study):
        # Cells that differ only in their split share a source, so a file is read once.
        key = repr([v for factor, v in setting.factors.items() if factor.startswith("data.")])
        if key not in sources:
            sources[key] = open_source(task, setting.data)
        cells.append(Cell(sources[key], sizes_of(sources[key], setting.data, setting.split)))

    references = [reference for _, reference in (*models.values(), *methods.values())]
    references += [source.reference for source in sources.values()]
    plan = Plan(
        task,
        study.root_seed,
        study.alpha,
        tuple(cells),
        {label: model for label, (model, _) in models.items()},
        {label: method for label, (method, _) in methods.items()},
        tuple(reference for reference in references if reference),
    )
    for label, model in plan.models.items():
        _check_fit(label, model, list(sources.values()), plan.methods)
    _warn_of_few_rows(plan)
    rank_rule.warn_if_confidence(min(plan.alphas))  # a sweep over alphas may well pass 0.5
    return plan


def _check_fit(name: str, model: Model, sources: list[Source], methods: dict[str, Method]) -> None:
    if any(model.needs not in source.offers for source in sources):
        raise InputError(f"Model '{name}' {_UNMET[model.needs]}.")
    for label, method in methods.items():
        if lacking := method.needs - model.offers:
            raise InputError(
                f"Model '{name}' cannot serve method '{label}', which needs {listing(lacking)}; "
                f"the model offers {listing(sorted(model.offers))}. Name the methods to run, "
                "with --method or `methods`."
            )


def _warn_of_few_rows(plan: Plan) -> None:
    fewest = min(cell.sizes.calibration for cell in plan.cells)
    if any(method.promise != "none" for method in plan.methods.values()):
        for alpha in plan.alphas:
            if fewest < rank_rule.rows_needed(alpha):
                warn(rank_rule.too_few_rows(fewest, alpha))
