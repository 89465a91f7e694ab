"""The names of our own columns, which a user's quantity cannot have."""

from collections.abc import Collection

from ..core.errors import InputError
from ..core.quantity import CLAIMED
from ..tasks.task import Task

BY_SIZE, BY_GROUP = "missed_covered_by_size", "missed_covered_calibrating_by_group"
FIRST_SEED, DRAWS = "first_seed_", "digest_of_drawn_rows"

# In the files of results, the summary and the replications, where every quantity has a column.
_BESIDE_ALL = {
    *("arm", "factors", "groups", "notes", BY_SIZE, BY_GROUP, DRAWS),
    *("data", "order", "cell", "model", "method", "alpha", "n_calibration", "n_test"),
    *("seed", "seeds", "failed", "error", "n_effective", "recommended", "chosen", "use"),
    *("promise", "quantity", "target", "verdict", "bounds", "seeds_needed", "law", "law_p"),
    *("delta", "beyond", "beyond_lower", "beyond_upper"),
    *("population_lower", "population_upper", "population_verdict"),
}
# In the tables of claims and classes, where only a claimed quantity has one.
_BESIDE_CLAIMED = {"claim", "group", "class", "rows", "promised", "estimate", "estimate_se"}
_PREFIXES = (FIRST_SEED, "data.", "split.")  # the last two start the factors of a grid


def reserved(task: Task, names: Collection[str], claimed: Collection[str] = ()) -> list[str]:
    """Which of a user's quantities have the name of a column, or of one that another brings.

    >>> from conformal_study.tasks import TASKS
    >>> reserved(TASKS["experiment"], ["error", "slope", "slope_se", "robust_se", "estimate"])
    ['error', 'slope_se']
    """
    ours = task.quantities
    bounded = [*claimed, *(own.name for own in ours if own.role == CLAIMED)]
    taken = {
        *_BESIDE_ALL,
        *_BESIDE_CLAIMED.intersection(claimed),
        *(own.name for own in ours),
        *(f"{name}_se" for name in (*names, *(own.name for own in ours))),
        *(f"{name}_{side}" for name in bounded for side in ("lower", "upper")),
        *(f"expected_{own.name}" for own in ours if own.known_spread),
        *(f"{own.name}_pooled{end}" for own in ours if own.pooled for end in ("", "_se")),
    }
    return [name for name in names if name in taken or name.startswith(_PREFIXES)]


def check_names(task: Task, names: Collection[str], claimed: Collection[str] = ()) -> None:
    for name in reserved(task, names, claimed):
        remedy = "metric a label of its own" if task.quantities else "quantity another name"
        raise InputError(
            f"The tables have a column '{name}', so that name is reserved. Give your {remedy}."
        )
