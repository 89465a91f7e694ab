"""The summary and the answer in a terminal."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..errors import printable
from ..inference.findings import Findings
from . import answer
from .advice import smallest_sets
from .tables import readable, troubles
from .view import choose_view
from .words import counted

_STYLES = {"holds": "green", "violated": "bold red", "inconclusive": "yellow"}
_STYLES |= {"exact": "green", "wrong output": "bold red", "refused": "yellow"}
_MOST_TROUBLES = 8


class _EscapingConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


def plain_console(**options: Any) -> Console:
    """Shows users' text without obeying markup or control characters; a pipe gets whole lines."""
    console = _EscapingConsole(
        markup=False, emoji=False, highlight=False, force_jupyter=False, **options
    )
    if not console.is_terminal:
        console.width = 1000
    return console


def print_table(console: Console, rows: Sequence[Mapping[str, str]], styled: str) -> None:
    table = Table(box=None, pad_edge=False)
    for column in rows[0]:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        styles = {styled: _STYLES.get(row[styled], "")}
        table.add_row(*(Text(printable(row[key]), styles.get(key, "")) for key in row))
    with console.capture() as captured:
        console.print(table)
    # Rich pads the last column, which makes a log wrap.
    console.file.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def show(findings: Findings, console: Console) -> None:
    console.print(findings.manifest.study["question"], style="bold")
    seeds, done = counted(findings.manifest.seeds, "seed"), findings.tally.done
    if not done.all():
        seeds = f"unfinished: {done.sum():,} of {done.size:,} seeds"
    for model, rows in readable(findings, brief=True).groupby("model", sort=False):
        console.print(
            f"\n{'Saved probabilities' if model == 'saved' else f'Model {model}'}, {seeds}"
        )
        print_table(console, rows.drop(columns="model").to_dict("records"), "verdict")
    console.print(f"\n{answer.headline(findings)}", style="bold")
    for sentence in [*answer.by_method(findings), *answer.on_the_law(findings)]:
        console.print(f"- {sentence}")
    view = choose_view(findings)
    if len(view.rows) > 1:
        advice = smallest_sets(findings, view.select("cell", "model", "alpha"))
        console.print(f"- With {view.where()}: {advice}")
    for caveat in answer.caveats(findings):
        console.print(caveat)
    for entry in troubles(findings, _MOST_TROUBLES):
        where = f"{counted(entry['seeds'], 'seed')} ({entry['where']})"
        console.print(f"{entry['kind']} in {where}: {entry['note'].message.splitlines()[0]}")
    if (more := len(findings.tally.troubles) - _MOST_TROUBLES) > 0:
        console.print(f"And {more:,} other kinds of failure or warning.")


def as_text(findings: Findings) -> str:
    buffer = io.StringIO()
    show(findings, plain_console(file=buffer, force_terminal=False))
    return buffer.getvalue()
