"""A way to get work done, which need not say in which process."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Work = Callable[[Any], Any]
Share = Callable[[Work, Sequence[Any]], Iterable[Any]]  # `map`, or one like it for distinct items
