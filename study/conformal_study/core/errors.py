"""The ways in which the product refuses, gives up or warns."""

import difflib
import inspect
import itertools
import re
import traceback
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and is shown without a traceback."""


class NoRows(InputError):
    """An input without any rows, which is no fault in a night's batch."""

    def __init__(self, name: str) -> None:
        super().__init__(f"There are no rows in {name}.")


class RunError(RuntimeError):
    """A run could not finish. The seeds that it completed are kept."""


class StudyWarning(UserWarning):
    """Something the user should know, which does not stop the work."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


# The kinds of notice on which the answer acts.
SETTLED = "settled"  # it says which rows the columns led the study to test
IN_ORDER = "in order"  # dates were tried, and changed nothing
CAVEAT = "caveat"  # the rows lack something that a built-in method needs
REPEATED_ID, DATES, CUTOFFS = "repeated id", "dates", "cutoffs"  # such a column went unheeded
FEW_CUTOFFS = "few cutoffs"  # so that the far horizons cannot be studied
ANSWERED = SETTLED, IN_ORDER, CAVEAT, FEW_CUTOFFS  # the answer says these itself

# A user's code may call sys.exit(), which must not end a study or an audit.
USER_FAULTS = (Exception, SystemExit)


# Control characters, line separators, and the marks that reorder text.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""Control characters, which a terminal would obey, spelt out. Newlines stay.

    >>> print(printable("\x1b[2Jcat\r"))
    \x1b[2Jcat\r
    """
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def warn(message: str, kind: str = "") -> None:
    """Attributed to the user's own line, however deep the call."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    homes = (frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames)
    own = list(itertools.takewhile({"conformal_study", "contextlib"}.__contains__, homes))
    warnings.warn(StudyWarning(printable(message), kind), stacklevel=len(own) + 1)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip()


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names joined by commas, the tail of a long list replaced by its length."""
    shown = [printable(str(name)) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The refusal of a misspelt name, which points to a valid one if that is close."""
    choices = list(valid)
    if not choices:
        return InputError(f"Unknown {kind} '{name}': there are none.")
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1, cutoff=0.65)
    # Column 13 is no misspelling of column 3.
    hint = f" Did you mean '{spellings[close[0]]}'?" if close and not close[0].isdigit() else ""
    return InputError(printable(f"Unknown {kind} '{name}'.{hint} Choices: {listing(choices, 16)}."))
