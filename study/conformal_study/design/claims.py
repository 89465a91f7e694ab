"""The claims on which an arm is judged: those that its method makes, and those that are asked."""

from typing import Any

from ..core.claims import (
    CLASS,
    COVERAGE,
    EVERY_SEED,
    GROUPED,
    OVERALL,
    PAIR,
    QUARTER,
    SECOND_FILE,
    SUBGROUP,
    TIME_ORDER,
    Claim,
    pairs_in,
)
from ..core.method import Caveat, Method
from ..core.rank_rule import as_typed
from ..core.sampling import ALL
from ..engine.plan import Cell
from ..methods.nesting import nests
from ..store.manifest import ClaimRecord
from .study import Study, design_of


def caveat_of(method: Method[Any, Any], cell: Cell, alpha: float) -> Caveat | None:
    if cell.dealer.caveat or not method.caveat or (rows := cell.source.example) is None:
        return cell.dealer.caveat
    calibrating = cell.dealer.sizes.calibration * len(rows) // cell.source.count  # in rows
    return rows.once(method.caveat, calibrating, alpha)


def claims_of(
    study: Study, method: Method[Any, Any], cell: Cell, alpha: float
) -> list[ClaimRecord]:
    """In each grouping, the promises that hold in this cell come before the rest.

    A long-run bound comes last, since it only tests the code.
    """
    sizes, sampling, breaches = cell.dealer.sizes, cell.dealer.sampling, cell.dealer.breaches
    tested = _law_on_second_file(method, cell, alpha)
    by_groups = breaches == {SECOND_FILE, GROUPED} and not method.wants  # it compares the files
    made = [
        own
        for own in _made(method, cell, alpha)
        if tested
        or ({GROUPED} if by_groups and own.grouping == OVERALL else breaches) <= own.survives
    ]
    # Subgroups that have a probable promise need no claim about their mean beside that.
    probable = {
        (own.grouping, own.quantity) for own in made if own.delta and own.grouping != OVERALL
    }
    usual = (c for c in design_of(study).task.asked if (c.grouping, c.quantity) not in probable)
    asked = (*method.judged_on, *usual)
    claims = [*((claim, True) for claim in made), *((claim, False) for claim in asked)]
    # The exact law counts single rows that are tested once, and have not calibrated.
    has_law = not (sampling.weighted or tested or GROUPED in breaches or sampling.tested == ALL)
    if (rows := cell.source.fixed) and rows.alphas and nests(method):
        has_law = False  # to hold the narrower ones, an interval may cover more
    columns = getattr(cell.source.example, "subgroups", ())
    records: dict[object, ClaimRecord] = {}
    subgroups = [(SUBGROUP, column) for column in columns]
    subgroups += [(PAIR, pairs_in(column)) for column in columns]
    for kind, grouping in [(OVERALL, OVERALL), (CLASS, CLASS), *subgroups, (QUARTER, QUARTER)]:
        for claim, promised in claims:
            if claim.grouping != kind:
                continue
            level = claim.level(alpha, sizes)
            record = ClaimRecord(
                grouping=grouping,
                quantity=claim.quantity,
                side=claim.side,
                sense=claim.sense,
                target=level,
                tolerance=_tolerance(study, claim, level, alpha),
                promised=promised,
                delta=claim.delta,
                rank=claim.rank(sizes.calibration, alpha) if claim.rank and has_law else None,
                pooled=sampling.weighted and claim.quantity == COVERAGE and not claim.delta,
                estimated=bool(claim.delta and sizes.test and sampling.tested != ALL),
                **(tested if promised else {}),
            )
            records.setdefault((grouping, record.aim), record)
    return sorted(records.values(), key=lambda record: record.sense == EVERY_SEED)


def _made(method: Method[Any, Any], cell: Cell, alpha: float) -> tuple[Claim, ...]:
    """What a user states is judged even if the rows fail a condition of the built-in theorems."""
    caveat = caveat_of(method, cell, alpha)
    return () if caveat and caveat.unmet and not method.black_box else method.claims


def _law_on_second_file(method: Method[Any, Any], cell: Cell, alpha: float) -> dict[str, Any]:
    """Fields of a ClaimRecord. That file tests what a rank among independent rows would promise."""
    fixed, rows, n = method.fixed, cell.source.fixed, cell.dealer.sizes.calibration
    if not (rows and fixed and fixed.rank and cell.dealer.breaches == {SECOND_FILE}):
        return {}
    if fixed.per:  # no counts are kept of each class within each subgroup
        return {} if fixed.per[1:] else {"ranked_in": fixed.per[0], "rank_delta": fixed.delta}
    m = cell.dealer.sizes.test
    if fixed.among is not None:
        n, m = (int((part == fixed.among).sum()) for part in (rows.y[:n], rows.y[n:]))
    law = {"ranked_in": OVERALL, "single_rank": fixed.rank(n, alpha), "ranked_rows": (n, m)}
    return law if m else {}


def promises_if_shuffled(study: Study, method: Method[Any, Any], cell: Cell, alpha: float) -> bool:
    """Whether it would promise what is asked of it, if the order of the rows did not matter."""
    sizes, broken = cell.dealer.sizes, cell.dealer.breaches - {TIME_ORDER, SECOND_FILE}
    made = [own for own in _made(method, cell, alpha) if own.grouping == OVERALL]
    asked = (own for own in design_of(study).task.asked if own.grouping == OVERALL)
    aim = next(asked, made[0] if made else None)
    if aim is None or cell.dealer.caveat:
        return False
    return any(
        broken <= claim.survives
        and (claim.quantity, claim.side) == (aim.quantity, aim.side)
        and (claim is aim or claim.level(alpha, sizes) >= aim.level(alpha, sizes))
        for claim in made
    )


def _tolerance(study: Study, claim: Claim, level: float, alpha: float) -> float:
    if claim.delta is not None:
        return float(as_typed(claim.delta) / 5)
    usual = design_of(study).task.defaults.tolerance(level, alpha)
    return usual if study.tolerance is None else study.tolerance
