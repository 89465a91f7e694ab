"""The command line. Its start imports next to nothing, so that Ctrl-C is handled from then on."""

import _thread
import signal
import sys
import threading
from typing import Any

from ..core.process import interrupts_honoured


def main(arguments: list[str] | None = None) -> None:
    """Without `arguments` it is the whole process, and takes over Ctrl-C for good."""
    if arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
        sys.unraisablehook = lambda lost: _ctrl_c(lost.exc_value) or sys.__unraisablehook__(lost)
    try:
        with interrupts_honoured():
            from .commands import run_command

            run_command(arguments)
    except BaseException as error:
        if arguments is None:  # only Python's own tidying is left
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        if not (interrupts := _ctrl_c(error)):
            raise
        advice = [note for own in interrupts for note in getattr(own, "__notes__", ())]
        print("\nInterrupted.", *advice[:1], file=sys.stderr)
        exec("")  # or after a Ctrl-C inside any `exec`, `python -m` would end by that signal
        sys.exit(130)


def _interrupt(*_: Any) -> None:
    """It comes again each second, since a library may swallow it, but never breaks the tidying."""
    again = threading.Timer(1, _thread.interrupt_main)
    again.daemon = True
    again.start()
    if not _ctrl_c(sys.exception()):
        raise KeyboardInterrupt


def _ctrl_c(error: BaseException | None) -> list[BaseException]:
    """The interrupts that led to `error`."""
    earlier = [] if error is None else _ctrl_c(error.__context__)
    return [error, *earlier] if isinstance(error, KeyboardInterrupt) else earlier
