"""The commands that explain: planning and the worked example."""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..core.errors import printable

_MOST_TEST_ROWS = 10**7


def plan(
    alpha: Annotated[float, Option(metavar="A", help="Miscoverage.")],
    slack: Annotated[
        float, Option(metavar="E", help="How far coverage may lie from 1 - A.")
    ] = 0.01,
    confidence: Annotated[float, Option(metavar="C", help="How surely.")] = 0.9,
    calibration: Annotated[
        int | None, Option(metavar="N", min=1, max=10**9, help="Calibration rows at hand.")
    ] = None,
    test: Annotated[
        int | None, Option(metavar="M", min=1, max=_MOST_TEST_ROWS, help="Test rows at hand.")
    ] = None,
    delta: Annotated[float, Option(metavar="D", help="The risk that a -pac form allows.")] = 0.1,
) -> None:
    """Say how many rows and seeds are needed, and what one run will show."""
    from ..core.claims import nominal, usual_tolerance
    from ..core.parameters import Share, checked
    from ..core.rank_rule import check_alpha, rank, too_few_rows, warn_if_confidence
    from ..inference import planning

    alpha = check_alpha(alpha)
    needed = planning.calibration_size(alpha, slack, confidence)
    checked(Share, delta, "delta")
    warn_if_confidence(alpha)
    target, surely = f"{nominal(alpha):.12g}", f"{100 * confidence:g}%"
    typer.echo(
        f"{needed} calibration rows put true coverage within ±{slack:g} of {target} "
        f"with {surely} confidence."
    )
    n = calibration or needed
    if rank(n, alpha) > n:
        typer.echo(too_few_rows(n, alpha))
        return
    digits = max(4, math.ceil(-math.log10(alpha)) + 1)  # or a tiny alpha would round to none
    low, high = planning.coverage_range(alpha, n, test, confidence)
    rows = f"{test} test rows" if test else "endlessly many test rows (name yours with --test)"
    typer.echo(
        f"\nWith {n} calibration rows and {rows}, a correct method covers "
        f"{rank(n, alpha) / (n + 1):.{digits}f} on average.\n"
        f"One run's coverage falls between {low:.{digits}f} and {high:.{digits}f} in {surely} of "
        f"runs, and below {target} in {planning.chance_below_target(alpha, n, test):.0%}.\n"
        "A result in that range is no sign that anything is wrong."
    )
    typer.echo(_on_pac(alpha, delta, n))
    if test:
        tolerance = usual_tolerance(alpha)
        one, many = (planning.seeds_for_verdict(alpha, n, test, tolerance, r) for r in (1, 50))
        typer.echo(
            f'\nThe verdict "holds to within {tolerance:g}" needs about {one:.0f} seeds for one '
            f"method, and {many:.0f} in a summary of 50 rows."
        )


def _on_pac(alpha: float, delta: float, n: int) -> str:
    from ..core.claims import nominal
    from ..core.rank_rule import rank
    from ..methods.forms import pac_rank, pac_rows_needed

    said = (
        f"\nA -pac form covers at least {nominal(alpha):.12g} for {1 - delta:.4g} of all "
        f"calibration sets, and needs at least {pac_rows_needed(alpha, delta)} calibration rows."
    )
    if (k := pac_rank(n, alpha, delta)) > n:
        return said
    return (
        f"{said} With {n} it takes rank {k} instead of {rank(n, alpha)}, which gives a mean "
        f"coverage of {k / (n + 1):.4f}."
    )


def example(
    sigma: Annotated[float, Option(metavar="S", help="The spread of each class.")] = 0.5,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the page.")] = Path(
        "reports/example"
    ),
) -> None:
    """Write a page that builds a conformal classifier step by step."""
    from ..api import run
    from ..design.study import Study
    from ..report.example.page import write_example

    page = write_example(sigma, lambda keys: run(Study(**keys), jobs=1).summary, out)
    typer.echo(printable(f"Wrote {page}"))
