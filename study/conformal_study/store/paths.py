"""Short names for a study's paths. A study may move, since digests vouch for its files."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any


def short_names(value: Any) -> dict[str, str]:
    """For each absolute path in `value`, as few of its last parts as tell it from the others."""
    parts = {path: PurePath(path).parts for path in leaves(value) if _is_absolute(path)}
    names = {}
    for path, own in parts.items():
        rivals, length = [other for other in parts.values() if other != own], 1
        while rivals := [other for other in rivals if other[-length:] == own[-length:]]:
            length += 1
        names[path] = PurePath(*own[-length:]).as_posix()
    return names


def renamed(value: Any, names: Mapping[str, str] | None = None) -> Any:
    """`value` with its absolute paths replaced by `names`, or else by their last part."""
    if isinstance(value, dict):
        return {key: renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    return (names or {}).get(value, PurePath(value).name) if _is_absolute(value) else value


def as_argument(path: str | Path) -> str:
    """As a command names it: from the working directory, if it lies below that."""
    path, here = Path(path).resolve(), Path.cwd().resolve()
    text = str(path.relative_to(here) if here in path.parents else path)
    return f"./{text}" if text.startswith("-") else text


def files_named(value: Any) -> list[str]:
    return list(filter(os.path.isfile, (own for own in leaves(value) if isinstance(own, str))))


def leaves(value: Any) -> Iterator[Any]:
    """All that nested tables and lists hold."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value


def _is_absolute(value: Any) -> bool:
    return isinstance(value, str) and PurePath(value).is_absolute()
