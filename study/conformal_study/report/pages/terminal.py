"""The answer and the summary in a terminal."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from ...core.errors import printable
from ...inference.analysis import Analysis
from ..phrases import counted, setting
from ..tables import screen
from ..tables.horizons import horizon_table
from ..view import choose_view
from ..words.details import details
from ..words.findings import STATUSES
from ..words.groups import subgroup_note, subgroup_title
from ..words.lead import lead

_LOOKS = {"kept": "green", "broken": "bold red", "open": "yellow", "short": "magenta"}
_STYLES = {words: _LOOKS.get(look, "") for words, look in STATUSES.values()}
# The statuses of an audit.
_STYLES |= {
    "exact": "green",
    "refused": "yellow",
    "violated": "bold red",
    "wrong output": "bold red",
}
_MOST_PROBLEMS, _MOST_HORIZONS = 8, 48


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
    table = rich_table.Table(box=None, pad_edge=False)
    for column in rows[0]:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        styles = {styled: _STYLES.get(row[styled], "")}
        table.add_row(*(Text(printable(row[key]), styles.get(key, "")) for key in row))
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
    seeds, (done, total) = counted(analysis.tally.seeds, "seed"), analysis.tally.progress()
    if done < total:
        seeds = f"unfinished: {done:,} of {total:,} seeds"
    for model, rows in screen.by_model(analysis).items():
        title = ", ".join(filter(None, [setting(analysis.manifest, model=model), seeds]))
        console.print(f"\n{title[0].upper()}{title[1:]}", style="bold")
        print_table(console, table := [screen.brief(analysis, row) for row in rows], "verdict")
    console.print(screen.terms(analysis, table[0]), style="dim")
    view = choose_view(analysis)
    if horizons := horizon_table(analysis, view.rows, _MOST_HORIZONS):
        console.print(f"\nCoverage at each horizon, with {view.where()}", style="bold")
        print_table(console, horizons.cells, next(iter(horizons.cells[0])))
        console.print(horizons.note, style="dim")
    if note := subgroup_note(analysis, view.rows):
        console.print(f"\n{subgroup_title(analysis, view.rows)}, with {view.where()}", style="bold")
        if subgroups := screen.subgroups(analysis, view.rows):
            print_table(console, subgroups[: screen.MANY_SUBGROUPS], next(iter(subgroups[0])))
        if len(subgroups) > screen.MANY_SUBGROUPS:
            note += f" The table starts with the worst, and claims.csv has all {len(subgroups):,}."
        console.print(note, style="dim")
    if sentences := details(analysis):
        console.print("\nIn detail", style="bold")
    for sentence in sentences:
        console.print(f"- {sentence}")
    for entry in screen.problems(analysis, _MOST_PROBLEMS):
        where = f"{counted(entry['seeds'], 'seed')} ({entry['where']})"
        console.print(f"{entry['kind']} in {where}: {entry['note'].message.splitlines()[0]}")
    if (others := len(analysis.tally.problems) - _MOST_PROBLEMS) > 0:
        console.print(f"And {others:,} other kinds of failure or warning.")


def as_text(analysis: Analysis) -> str:
    buffer = io.StringIO()
    show(analysis, plain_console(file=buffer, force_terminal=False))
    return buffer.getvalue()
