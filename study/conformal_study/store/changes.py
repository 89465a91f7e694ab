"""Which changes of a study forbid adding to its stored results.

New cells, models, methods and alphas are welcome. What is refused is a change to the inputs of one
that is stored, since its old and new results would go by the same name.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from .manifest import Manifest, Part


def conflicts(stored: Manifest, new: Manifest) -> list[str]:
    """Each change in words, with the first cell, model or method that it touches."""
    if _shared_inputs(stored) != _shared_inputs(new):
        return list(_differences(_shared_inputs(stored), _shared_inputs(new)))
    known = [*(_completed(part, new) for part in stored.parts), *stored.earlier_parts]
    current = {part.key for part in new.parts}
    known_keys = {part.key for part in known}
    replaced = {(part.kind, part.name): part for part in known if part.key not in current}
    fresh = [part for part in new.parts if part.key not in known_keys]
    changes: dict[str, str] = {}
    for part in fresh:
        if before := replaced.get((part.kind, part.name)):
            for change in _changed_inputs(before, part):
                changes.setdefault(change, f" ({part.kind} {part.name})" if part.name else "")
    if any(part.kind == "cell" for part in fresh):
        changes = dict.fromkeys(_outside_the_grid(known, new), "") | changes
    return [change + where for change, where in changes.items()]


def grown(stored: Manifest, new: Manifest) -> Manifest:
    """`new`, which remembers the order of the methods of `stored`, and the parts that it lacks."""
    current = {part.key for part in new.parts}
    earlier = [part for part in (*stored.earlier_parts, *stored.parts) if part.key not in current]
    joined = stored.methods_as_joined
    methods = [] if new.methods[: len(joined)] == joined else joined
    return Manifest(**{**dict(new), "earlier_parts": earlier, "earlier_methods": methods})


def same_study(one: Manifest, other: Manifest) -> bool:
    """Whether both describe the same rows of a summary. Results in memory have no digests."""

    def design(manifest: Manifest) -> list[Any]:
        settings = [(part.name, part.settings) for part in manifest.parts]
        return [_shared_inputs(manifest), manifest.alphas, settings or manifest.study]

    digests_agree = one.digests == other.digests or not (one.digests and other.digests)
    return repr(design(one)) == repr(design(other)) and digests_agree


def _completed(stored: Part, new: Manifest) -> Part:
    """A package that was missing is no conflict. What imports it has a new key, and runs anew."""
    same = (own for own in new.parts if (own.name, own.settings) == (stored.name, stored.settings))
    return next((own for own in same if own.digests.items() > stored.digests.items()), stored)


def _shared_inputs(manifest: Manifest) -> dict[str, Any]:
    return {
        "the task": manifest.task,
        "root_seed": manifest.study["root_seed"],
        **manifest.libraries,
        "the folder's format": manifest.format_version,
    }


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key in dict.fromkeys([*after, *before]):
        if repr(before.get(key)) != repr(after.get(key)):
            yield _was(key, before.get(key), after.get(key))


def _was(key: str, before: Any, after: Any) -> str:
    before, after = ("not set" if value is None else value for value in (before, after))
    return f"{key} was {before}, is now {after}"


def _changed_inputs(before: Part, after: Part) -> list[str]:
    names = sorted(before.digests.keys() | after.digests.keys())
    files = [f"{n} has changed" for n in names if before.digests.get(n) != after.digests.get(n)]
    return [*_differences(before.settings, after.settings), *files]


def _outside_the_grid(known: list[Part], new: Manifest) -> Iterator[str]:
    """What all new cells have in common must be something that a stored cell had."""
    old, cells = ([part for part in parts if part.kind == "cell"] for parts in (known, new.parts))
    for key in dict.fromkeys([*cells[0].settings, *old[0].settings]):
        values = {repr(cell.settings.get(key)) for cell in cells}
        seen = {repr(cell.settings.get(key)) for cell in old}
        if not _varies(key, new) and len(values) == 1 and not values & seen:
            yield _was(key, old[0].settings.get(key), cells[0].settings.get(key))
    for name, digest in cells[0].digests.items() if "data" not in new.factors else ():
        seen = {cell.digests[name] for cell in old if name in cell.digests}
        if seen and digest not in seen and all(name in cell.digests for cell in cells):
            yield f"{name} has changed"


def _varies(key: str, manifest: Manifest) -> bool:
    """Each of several [[data]] has its own keys, and what is measured is no input."""
    named_data = key.startswith("data.") and "data" in manifest.factors
    return key in manifest.factors or named_data or key.startswith("metric ")
