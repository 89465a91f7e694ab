"""The conditions that a user sets with `require`, and by how much a method misses them."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from ..core.claims import OVERALL, Miss, Requirement
from ..core.errors import InputError, unknown
from ..store.manifest import ClaimRecord, Manifest
from ..tasks import TASKS
from .findings import Estimate
from .quantities import Quantities
from .tally import Tally
from .verdict import ROUNDING


def for_its_shape(
    requirements: Sequence[Requirement], cost: str, void: Container[str]
) -> Sequence[Requirement]:
    """A method whose own cost is limited need not meet what is asked of other shapes of output."""
    if all(own.metric != cost for own in requirements):
        return requirements
    return [own for own in requirements if own.metric not in void]


def misses(
    requirements: Iterable[Requirement],
    means: Mapping[str, Estimate],
    claims: Sequence[ClaimRecord],
) -> Iterator[Miss]:
    """A claimed quantity is allowed its tolerance, or a correct method would miss half the time."""
    for requirement in requirements:
        value = means.get(requirement.metric, Estimate()).value
        about = (c for c in claims if c.quantity == requirement.metric and c.grouping == OVERALL)
        tolerance = next((claim.tolerance for claim in about if claim.delta is None), 0)
        if not requirement.sign * (value - requirement.level) >= -tolerance - ROUNDING:
            yield Miss(requirement, value)


def check_requirements(manifest: Manifest, tally: Tally) -> bool:
    """Refuse one whose metric the summary will not have. Returns whether that is known yet.

    Where the methods name their own quantities, it is known once each has returned some.
    """
    task, known = TASKS[manifest.task], Quantities(manifest, tally).with_pooled
    for name in (own.metric for own in manifest.requirements if own.metric not in known):
        if not task.quantities:
            ran = {arm.method for at, arm in enumerate(manifest.arms) if tally.succeeded(at).any()}
            if len(ran) < len(manifest.methods):
                return False
            rare = "If only some seeds return it, list it under `metrics`."
            raise InputError(f"{unknown('metric to require', name, known)} {rare}")
        if task.measures_on_request(name):
            raise InputError(f"To require {name}, measure it too, with --metric {name}.")
        raise unknown("metric to require", name, known)
    return True
