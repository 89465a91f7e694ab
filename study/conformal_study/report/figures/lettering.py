"""Names as a figure sets them, and lines of text that must fit a width."""

import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ..phrases import Name

FONT = "DejaVu Sans"  # comes with matplotlib, so a figure looks the same everywhere
_FORMULA = "\ue000"  # stands for one while a name is wrapped
_MATHEMATICS = r"(?<!\\)\$.*?(?<!\\)\$"
_WORD = rf"\(?(?:{_MATHEMATICS}|\\\$|[^ _:/(-]){{0,32}}[ _:/-]*"  # a line may end after one
_HINTING = 1.07  # on a screen, letters are rounded to whole pixels


class Room(NamedTuple):
    """What the figure that is being drawn may take."""

    width: float | None = None  # in inches, unless each figure is to choose its own
    across: int = 1000  # the most panels side by side
    letters: int = 1000  # in one line of a name


ANY_ROOM = Room()
ROOM = ContextVar("room", default=ANY_ROOM)


def text(value: object, width: int = 24, lines: int = 3) -> str:
    """A user's text, wrapped. Nothing is read as mathematics but the `latex` of a name."""
    room = ROOM.get()
    if room.width:  # such a figure grows until its names fit
        lines = max(lines, 3)
    if width > room.letters:
        width, lines = room.letters, lines * -(-width // room.letters)
    pieces = value.pieces if isinstance(value, Name) and is_settable(value) else None
    pieces = pieces or [str(value).replace(_FORMULA, "\ufffd")]
    whole = " ".join(_FORMULA.join(pieces[::2]).split())
    words = [part for word in re.findall(_WORD, whole) for part in _cut(word, width)]
    found = _filled(words, lambda line: len(line) <= width)
    if len(found) > lines:
        last = whole if lines == 1 else " ".join(found[lines - 1 :])
        found = [*found[: lines - 1], last[: width - 1] + "…"]
    formulas = iter(pieces[1::2])
    return re.sub(_FORMULA, lambda _: f"${next(formulas)}$", "\n".join(found).replace("$", r"\$"))


def _cut(word: str, width: int) -> list[str]:
    return [word[start : start + width] for start in range(0, len(word), width)]


def _filled(words: Iterable[str], fits: Callable[[str], bool]) -> list[str]:
    lines = [""]
    for word in words:
        if lines[-1] and not fits((lines[-1] + word).rstrip()):
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


@lru_cache(maxsize=256)
def is_settable(name: Name) -> bool:
    """Matplotlib knows only a part of LaTeX."""
    if not (pieces := name.pieces):
        return False
    try:
        for formula in pieces[1::2]:
            MathTextParser("path").parse(f"${formula}$")
    except ValueError:
        return False
    return True


@lru_cache(maxsize=1024)
def inches(lines: str, size: float) -> float:
    """The width of the longest line, in a font of so many points."""
    font = FontProperties(family=FONT, size=size)
    widths = (
        text_to_path.get_text_width_height_descent(line, font, bool(re.search(_MATHEMATICS, line)))
        for line in lines.split("\n")
    )
    return _HINTING * max(width for width, *_ in widths) / 72


def wrapped(lines: str, size: float, width: float) -> str:
    """Broken after spaces and punctuation, so that a line is wider only if one word is."""
    each = (re.findall(_WORD, line) for line in lines.split("\n"))
    filled = (_filled(words, lambda line: inches(line, size) <= width) for words in each)
    return "\n".join(line for own in filled for line in own)


def with_remark(name: str, remark: str) -> str:
    """In brackets, on a line of its own where names must be short."""
    gap = "\n" if len(name.rpartition("\n")[2] + remark) + 3 > ROOM.get().letters else " "
    return f"{name}{gap}({remark})"


def undrawable(figure: Figure) -> list[str]:
    """The characters in the figure that its font lacks."""
    written = "".join(label.get_text() for label in figure.findobj(Text))
    known = get_font(findfont(FONT)).get_charmap()
    return [c for c in dict.fromkeys(written) if c != "\n" and ord(c) not in known]
