"""The answer and the summary in a terminal."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from ...core.errors import printable
from ...inference.analysis import Analysis
from ..phrases import capitalised, counted, setting
from ..tables import levels, screen
from ..view import choose_view
from ..words.evidence import wording
from ..words.lead import details, lead

_LOOKS = {"kept": "green", "broken": "bold red", "open": "yellow", "short": "magenta"}
_AUDIT_STYLES = {
    "exact": "green",
    "refused": "yellow",
    "violated": "bold red",
    "wrong output": "bold red",
}
_MOST_PROBLEMS, _MOST_LINES = 8, 48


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


def print_table(
    console: Console,
    rows: Sequence[Mapping[str, str]],
    styled: str,
    styles: Mapping[str, str] = _AUDIT_STYLES,
) -> None:
    """`styles` are for the texts in the column `styled`."""
    table = rich_table.Table(box=None, pad_edge=False)
    for column in rows[0]:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        style = {styled: styles.get(row[styled], "")}
        table.add_row(*(Text(printable(row[key]), style.get(key, "")) for key in row))
    with console.capture() as captured:
        console.print(table)
    # Rich pads the last column, which makes a log wrap.
    console.file.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def show(analysis: Analysis, console: Console) -> None:
    console.print(analysis.manifest.study["question"], style="bold")
    console.print()
    *sentences, next_step = lead(analysis)
    for sentence in sentences:
        console.print(sentence)
    console.print(next_step, soft_wrap=True)  # a command with a line break could not be pasted
    seed_name, (done, total) = analysis.rows[0].evidence.seed_name, analysis.tally.progress()
    seeds = counted(analysis.tally.seeds, seed_name)
    if analysis.manifest.has_levels and not any(row.evidence.repeated for row in analysis.own_rows):
        seeds = f"as tested{wording(analysis, analysis.own_rows[0]).tested}"
    if done < total:
        seeds = f"unfinished: {done:,} of {total:,} seeds"
    if analysis.manifest.has_levels:
        tables = {"": (analysis.own_rows, levels.lines(analysis))}
        terms = levels.terms(analysis)
    else:
        each = screen.by_model(analysis).items()
        tables = {model: (rows, screen.brief(analysis, rows)) for model, rows in each}
        terms = screen.terms(analysis, next(iter(tables.values()))[1][0])
    for model, (rows, table) in tables.items():
        title = ", ".join(filter(None, [setting(analysis.manifest, model=model), seeds]))
        console.print(f"\n{capitalised(title)}", style="bold")
        statuses = (levels.status_of(analysis, row) for row in rows)
        styles = {status.text: _LOOKS.get(status.look, "") for status in statuses}
        print_table(console, table, "verdict", styles)
    console.print(terms, style="dim")
    view = choose_view(analysis)
    for own in screen.of_groups(analysis, view.rows, _MOST_LINES):
        console.print(f"\n{own.title}, with {view.where()}", style="bold")
        if own.cells:
            print_table(console, own.cells, next(iter(own.cells[0])), {})
        console.print(own.note, style="dim")
    if sentences := details(analysis):
        console.print("\nIn detail", style="bold")
    for sentence in sentences:
        console.print(f"- {sentence}")
    for entry in screen.problems(analysis, _MOST_PROBLEMS):
        where = f"{counted(entry['seeds'], seed_name)} ({entry['where']})"
        console.print(f"{entry['kind']} in {where}: {entry['note'].message.splitlines()[0]}")
    if (others := len(analysis.tally.problems) - _MOST_PROBLEMS) > 0:
        console.print(f"And {others:,} other kinds of failure or warning.")


def as_text(analysis: Analysis) -> str:
    buffer = io.StringIO()
    show(analysis, plain_console(file=buffer, force_terminal=False))
    return buffer.getvalue()
