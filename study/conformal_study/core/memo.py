"""Work that several methods or models ask for, done once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Derived = TypeVar("Derived")


class Memo:
    def once(self, derive: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`derive(self, *arguments)`, computed on the first call and remembered."""
        derived: dict[Any, Any] = vars(self).setdefault("_derived", {})
        key = derive, arguments
        if key not in derived:
            derived[key] = derive(self, *arguments)
        return derived[key]

    def latest(self, derive: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """The same for large results, of which only the last is remembered."""
        kept = vars(self).get("_latest")
        if kept is None or kept[0] != (derive, arguments):
            kept = vars(self)["_latest"] = (derive, arguments), derive(self, *arguments)
        return kept[1]
