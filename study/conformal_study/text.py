"""Text files, in the one encoding that the product reads."""

from pathlib import Path

from .errors import InputError


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"No such file: {path}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again with the UTF-8 encoding.")
    return text
