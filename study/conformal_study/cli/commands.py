"""The commands. They import what they need when called, so that --help is quick."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from ..core.errors import InputError, RunError, StudyWarning, printable
from ..report.spelling import SPELL_OUT
from . import audits, production, studies, teaching

app = typer.Typer(
    help="Repeat conformal prediction over thousands of seeds and judge its coverage or its risk.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    studies.run,
    studies.report,
    studies.table,
    production.calibrate,
    production.apply,
    production.monitor,
    production.update,
    studies.replay,
    audits.audit,
    teaching.plan,
    teaching.example,
    studies.init,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"conformal-study {metadata.version('conformal-study')}")
        raise typer.Exit


def _tell(message: str) -> None:
    # typer.echo would write past Rich, and so into a line that shows progress.
    print(printable(message), file=sys.stderr, flush=True)


def run_command(arguments: list[str] | None) -> None:
    # OpenBLAS's idle threads would spin for a while as it loads, and take the cores from others.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL_OUT)
    with warnings.catch_warnings():
        warnings.simplefilter("default", StudyWarning)
        warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
        try:
            app(arguments, prog_name="conformal-study")
        except (InputError, OSError, RunError) as error:
            _tell(" ".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
            sys.exit(1 if isinstance(error, RunError) else 2)
