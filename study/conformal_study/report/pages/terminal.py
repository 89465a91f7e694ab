"""The answer and the summary in a terminal."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from ...core.errors import printable
from ...inference.analysis import Analysis
from ..phrases import counted
from ..tables import screen
from ..tables.brief import brief_table
from ..words.answer import answer

_LOOKS = {"kept": "green", "broken": "bold red", "open": "yellow", "short": "magenta"}
_AUDIT_STYLES = {
    "exact": "green",
    "refused": "yellow",
    "violated": "bold red",
    "wrong output": "bold red",
}
_MOST_PROBLEMS = 3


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
    said, table = answer(analysis), brief_table(analysis)
    for sentence in said.lead:
        console.print(sentence)
    console.print(f"\n{table.title}", style="bold")
    styles = {status.text: _LOOKS.get(status.look, "") for status in table.statuses}
    print_table(console, table.cells, "verdict", styles)
    console.print()
    if remarks := [*said.bad_news, *_problems(analysis)]:
        console.print("\n".join(remarks), end="\n\n")
    console.print(said.next_step, soft_wrap=True)  # a command with a line break could not be pasted


def _problems(analysis: Analysis) -> Iterator[str]:
    seed_name = analysis.rows[0].evidence.seed_name
    for entry in screen.problems(analysis, _MOST_PROBLEMS):
        where = f"{counted(entry['seeds'], seed_name)} ({entry['where']})"
        message = entry["note"].message.splitlines()[0].removeprefix("StudyWarning: ")
        yield f"{entry['kind']} in {where}: {message}"
    if (others := len(analysis.tally.problems) - _MOST_PROBLEMS) > 0:
        yield f"The page has {counted(others, 'other kind')} of failure or warning."


def as_text(analysis: Analysis) -> str:
    buffer = io.StringIO()
    show(analysis, plain_console(file=buffer, force_terminal=False))
    return buffer.getvalue()
