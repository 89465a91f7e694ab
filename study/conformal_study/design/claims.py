"""The claims on which an arm is judged: those that its method makes, and those that are asked."""

from collections.abc import Sequence
from typing import Any

from ..core.claims import CLASS, GROUPED, OVERALL, SECOND_FILE, SUBGROUP, TIME_ORDER, Claim, nominal
from ..core.method import Caveat, Method
from ..core.rank_rule import as_typed
from ..core.sampling import ALL
from ..engine.plan import Cell
from ..store.manifest import ClaimRecord
from .study import Study, design_of


def caveat_of(method: Method[Any, Any], cell: Cell, alpha: float) -> Caveat | None:
    if not method.caveat or cell.source.example is None:
        return None
    return cell.source.example.once(method.caveat, cell.dealer.sizes.calibration, alpha)


def claims_of(
    study: Study, method: Method[Any, Any], cell: Cell, alpha: float
) -> list[ClaimRecord]:
    """In each grouping, the promises that hold in this cell come before the rest."""
    sizes, pooled = cell.dealer.sizes, cell.dealer.sampling.weighted
    # A second file tests what a rank among independent rows would have promised.
    fixed = method.fixed if cell.dealer.breaches == {SECOND_FILE} else None
    tested: dict[str, Any] = {}
    if fixed and fixed.rank and len(fixed.per) < 2:
        single = fixed.rank(sizes.calibration, alpha) if not fixed.per else None
        tested = {
            "ranked_in": (*fixed.per, OVERALL)[0],
            "single_rank": single,
            "rank_delta": fixed.delta,
        }
    claims = [
        (claim, True) for claim in method.claims if tested or cell.dealer.breaches <= claim.survives
    ]
    if (caveat := caveat_of(method, cell, alpha)) and caveat.unmet and not method.black_box:
        claims = []
    claims += [(claim, False) for claim in (*method.judged_on, *design_of(study).task.asked)]
    columns = getattr(cell.source.example, "subgroups", ())
    records: dict[object, ClaimRecord] = {}
    for kind, grouping in [(OVERALL, OVERALL), (CLASS, CLASS), *((SUBGROUP, c) for c in columns)]:
        for claim, promised in claims:
            if claim.grouping != kind:
                continue
            level = claim.level(alpha, sizes)
            # The exact law counts single rows, so in groups or under weights no promise has it.
            exact = None if pooled or tested or GROUPED in cell.dealer.breaches else claim.rank
            record = ClaimRecord(
                grouping=grouping,
                quantity=claim.quantity,
                side=claim.side,
                sense=claim.sense,
                target=level,
                tolerance=_tolerance(study, claim, level),
                promised=promised,
                delta=claim.delta,
                rank=exact(sizes.calibration, alpha) if exact else None,
                pooled=pooled,
                estimated=bool(claim.delta and sizes.test and cell.dealer.sampling.tested != ALL),
                **(tested if promised else {}),
            )
            records.setdefault((grouping, record.aim), record)
    return list(records.values())


def promises_if_shuffled(made: Sequence[Claim], cell: Cell, alpha: float) -> bool:
    return any(
        claim.grouping == OVERALL
        and cell.dealer.breaches - {TIME_ORDER} <= claim.survives
        and claim.level(alpha, cell.dealer.sizes) >= nominal(alpha)
        for claim in made
    )


def _tolerance(study: Study, claim: Claim, level: float) -> float:
    if claim.delta is not None:
        return float(as_typed(claim.delta) / 5)
    usual = design_of(study).task.defaults.tolerance_at(level)
    return usual if study.tolerance is None else study.tolerance
