"""The audit command."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from ..auditing.audit import Audit

_RECORD = "audit.json"


def audit(
    method: Annotated[str, Argument(metavar="MODULE:FUNCTION", help="Or a built-in method.")],
    alpha: Annotated[float, Option(metavar="A", help="Miscoverage.")] = 0.1,
    regression: Annotated[
        bool, Option("--regression", help="The function returns intervals.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="By default reports/audit-<name>, for a counterexample."),
    ] = None,
) -> None:
    """Search a function for input on which it breaks the promise of coverage."""
    from ..auditing.audit import audit as examine
    from ..auditing.counterexample import DATA, SCRIPT, save
    from ..report.terminal import plain_console, print_table
    from ..store.outputs import refuse_to_replace

    folder = out or Path("reports", "audit-" + re.sub(r"[^\w.]+", "-", Path(method).name))
    own = [folder / DATA, folder / SCRIPT]
    if not (folder / _RECORD).exists():
        refuse_to_replace(own)
    typer.echo(f"Auditing {Path(method).name}…", err=True)
    result = examine(method, alpha=alpha, regression=regression)
    console, rows = plain_console(), [asdict(finding) for finding in result.findings]
    print_table(console, rows, "status")
    console.print(f"\n{result.conclusion}")
    if out or result.counterexample or (folder / _RECORD).exists():
        _write_record(result, folder)
        for outdated in own:
            outdated.unlink(missing_ok=True)
    if result.counterexample:
        save(result.counterexample, folder)
        console.print(f"Replay it with: python {folder / SCRIPT}", soft_wrap=True)
    raise typer.Exit(0 if result.passed else 1)


def _write_record(result: "Audit", folder: Path) -> None:
    record = {key: value for key, value in asdict(result).items() if key != "counterexample"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False), "utf-8")
