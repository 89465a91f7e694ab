"""A step that the answer suggests: a command that runs as printed, or its like in Python."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ...inference.analysis import Analysis
from ...store.paths import as_argument


@dataclass(frozen=True)
class Step:
    purpose: str  # it follows "to"
    command: Sequence[str]  # the arguments of conformal-study, or none if it cannot do this
    in_python: str
    by_hand: bool = False  # no command and no call can do it

    def __str__(self) -> str:
        if self.command:
            return f"to {self.purpose}, run `conformal-study {shlex.join(self.command)}`"
        return f"to {self.purpose}, {self.in_python}"


def on_folder(analysis: Analysis, command: str, *flags: str) -> list[str]:
    return [command, as_argument(analysis.folder), *flags] if analysis.folder else []
