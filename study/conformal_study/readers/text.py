"""Text files, in the one encoding that the product reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.errors import InputError


def read_text(path: Path, opener: Callable[..., Any] = open, newline: str | None = None) -> str:
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
            text: str = file.read()
    except FileNotFoundError:
        raise InputError(f"No such file: {path}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again with the UTF-8 encoding.")
    return text
