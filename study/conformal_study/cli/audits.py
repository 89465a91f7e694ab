"""The audit command."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError

if TYPE_CHECKING:
    from ..auditing.audit import Audit

_RECORD = "audit.json"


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
        str, Option(metavar="P", help="'at least', 'exact', 'each class' or 'each subgroup'.")
    ] = "at least",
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
    """Search a function for input on which it breaks the promise of coverage."""
    from ..auditing.audit import audit_each
    from ..auditing.counterexample import DATA, SCRIPT
    from ..report.pages.terminal import plain_console, print_table
    from ..store.outputs import refuse_to_replace

    names = [method] if method else []
    names += dict.fromkeys(score or ())
    if len(names) != 1:
        raise InputError("Name one thing to audit: either mine:method or --score mine:score.")
    (name,) = names
    folder = out or Path("reports", "audit-" + re.sub(r"[^\w.]+", "-", Path(name).name))
    own = [folder / DATA, folder / SCRIPT]
    if not (folder / _RECORD).exists():
        refuse_to_replace(own)
    typer.echo(f"Auditing {Path(name).name}…", err=True)
    target = method or {"score": name}
    results = audit_each(target, alpha or [0.1], regression, promise, skip or (), strict)
    console, result = plain_console(), results[-1]
    for shown in results:
        print_table(console, [asdict(finding) for finding in shown.findings], "status")
        console.print(f"\n{shown.conclusion}", end="\n" if shown is result else "\n\n")
    if out or result.counterexample or (folder / _RECORD).exists():
        _write_record(result, folder)
        for outdated in own:
            outdated.unlink(missing_ok=True)
    if result.counterexample:
        result.counterexample.save(folder)
        console.print(f"Replay it with: python {folder / SCRIPT}", soft_wrap=True)
    raise typer.Exit(0 if result.passed else 1)


def _write_record(result: "Audit", folder: Path) -> None:
    record = {key: value for key, value in asdict(result).items() if key != "counterexample"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False), "utf-8")
