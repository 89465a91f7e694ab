"""A study that is limited to one aim, such as the recall."""

from collections.abc import Sequence

from ..core.claims import Claim
from ..core.errors import InputError, listing, unknown, warn
from ..tasks.task import Task
from .entries import Entry, as_default


def aimed(task: Task, aim: str | None, methods: Sequence[Entry]) -> tuple[Entry, ...]:
    """Those that have this aim, or none. It is named by a built-in method or by a quantity."""
    if aim is None:
        return tuple(methods)
    quantities = [own.name for own in task.quantities if own.aim and own.aim.purpose]
    if not quantities:
        raise InputError("`aim` chooses among the aims of scores or losses. Leave it out here.")
    if aim not in (names := dict.fromkeys([*task.methods.formed, *quantities])):
        raise unknown("aim", aim, names)
    model = None if aim in quantities else _claims(task, as_default(aim))[0]

    def has_it(claim: Claim) -> bool:
        if not model:
            return claim.quantity == aim
        return (claim.quantity, bool(claim.delta)) == (model.quantity, bool(model.delta))

    others = [own for own in methods if (of := _claims(task, own)) and not any(map(has_it, of))]
    if len(others) == len(methods):
        labels = listing(own.label for own in methods)
        raise InputError(f"None of the methods ({labels}) has the aim {aim}. Add one that has.")
    if listed := [own.label for own in others if not own.optional]:
        warn(f"The aim is {aim}, so these methods are left out: {listing(listed)}.")
    return tuple(own for own in methods if own not in others)


def _claims(task: Task, entry: Entry) -> Sequence[Claim]:
    if entry.is_builtin and task.methods.builtin:
        return task.methods.builtin(entry.name, {}).judged_on
    return task.methods.promises(entry.promise)
