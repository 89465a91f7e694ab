"""The audit command."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError


def audit(
    method: Annotated[
        str | None, Argument(metavar="MODULE:FUNCTION", help="Or a built-in method.")
    ] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="MODULE:FUNCTION", help="Audit a score, calibrated by the rank rule."),
    ] = None,
    alpha: Annotated[
        list[float] | None,
        Option(metavar="A", help="Miscoverage, 0.1 by default. Repeat the flag for several."),
    ] = None,
    regression: Annotated[
        bool, Option("--regression", help="The function returns intervals.")
    ] = False,
    promise: Annotated[
        str,
        Option(
            metavar="P",
            help="'at least', 'exact', 'each class' or 'each subgroup'. For decisions 'recall', "
            "'false alarms', 'fdr' or 'precision', and for losses 'risk'.",
        ),
    ] = "at least",
    delta: Annotated[
        float | None,
        Option(metavar="D", help="For decisions and losses: the chance of missing the target."),
    ] = None,
    skip: Annotated[
        list[str] | None,
        Option(metavar="SITUATION", help="Leave out a situation. Repeat the flag for several."),
    ] = None,
    strict: Annotated[
        bool,
        Option("--strict", help="Also fail if it raises on valid input, or says nothing useful."),
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="By default reports/audit-<name>, for a counterexample."),
    ] = None,
) -> None:
    """Search a function for input on which it breaks its promise."""
    from ..auditing.audit import audit_each
    from ..auditing.counterexample import DATA, SCRIPT
    from ..report.pages.terminal import plain_console, print_table
    from ..store import ownership
    from ..store.outputs import AUDIT, write_atomically

    names = [method] if method else []
    names += dict.fromkeys(score or ())
    if len(names) != 1:
        raise InputError("Name one thing to audit: either mine:method or --score mine:score.")
    (name,) = names
    folder = out or Path("reports", "audit-" + re.sub(r"[^\w.]+", "-", Path(name).name))
    record, module = folder / AUDIT, name.rpartition(":")[0].removesuffix(".py")
    if Path(f"{module}.py").resolve() == (folder / SCRIPT).resolve():
        raise ownership.refusal_of_input(folder / SCRIPT)
    is_own = ownership.has_mark(record, AUDIT)
    ownership.refuse_strangers(folder, [DATA, SCRIPT] if is_own else [AUDIT, DATA, SCRIPT])
    typer.echo(f"Auditing {Path(name).name}…", err=True)
    target = method or {"score": name}
    results = audit_each(
        target, alpha or [0.1], regression, promise, skip or (), strict, delta=delta
    )
    console, result = plain_console(), results[-1]
    for shown in results:
        print_table(console, [asdict(finding) for finding in shown.findings], "status")
        console.print(f"\n{shown.conclusion}", end="\n" if shown is result else "\n\n")
    if out or result.counterexample or is_own:
        fields = asdict(replace(result, counterexample=None))
        del fields["counterexample"]
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(record, json.dumps(fields, indent=2, ensure_ascii=False).encode())
        ownership.remove(folder, [DATA, SCRIPT])
    if result.counterexample:
        result.counterexample.save(folder)
        console.print(f"Replay it with: python {folder / SCRIPT}", soft_wrap=True)
    raise typer.Exit(0 if result.passed else 1)
