"""Check the parameters of a built-in definition against its keyword-only arguments."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from .errors import InputError, unknown

Positive = Annotated[float, Gt(0), Le(1e100)]
NonNegative = Annotated[float, Ge(0), Le(1e100)]
Share = Annotated[float, Gt(0), Lt(1)]
Count = Annotated[int, Ge(0)]
Name = str | int | None  # of a column
Names = str | int | list[str | int] | None


def plain(value: Any) -> Any:
    """NumPy numbers and any sequence as the Python values that a study file would hold."""
    if isinstance(value, np.floating):
        return float(str(value))  # float32(0.1) means 0.1
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple | range | np.ndarray):
        return [plain(item) for item in value]
    return value


def as_list(value: Any) -> list[Any]:
    """A single value serves for a list of one."""
    value = plain(value)
    return value if isinstance(value, list) else [value]


def dotted(given: Mapping[str, Any]) -> dict[str, Any]:
    """
    >>> dotted({"data": {"n": 5}, "split.test": 9})
    {'data.n': 5, 'split.test': 9}
    """
    found: dict[str, Any] = {}
    for key, value in given.items():
        nested = {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, Mapping) else None
        found |= {key: value} if nested is None else nested
    return found


def with_defaults(
    definition: Callable[..., Any], given: Mapping[str, Any], owner: str, also: Iterable[str] = ()
) -> dict[str, Any]:
    """Every keyword-only parameter of `definition`: checked where given, else its default.

    `also` holds further keys that a misspelt one may have meant.
    """
    declared = keywords_of(definition)
    for key in given:
        if key not in declared:
            raise unknown(f"parameter of {owner}", key, [*declared, *also])
    return {
        key: checked(parameter.annotation, given[key], f"'{key}' of {owner}")
        if key in given
        else parameter.default
        for key, parameter in declared.items()
    }


def checked(annotation: Any, value: Any, name: str) -> Any:
    """`value`, if it is of the annotated type and range."""
    from pydantic import ValidationError

    if annotation is Any:
        return value
    try:
        return _adapter(annotation).validate_python(plain(value), strict=True)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "it should")
        raise InputError(f"{name} cannot be {value!r}: {reason}.") from None


@cache
def keywords_of(definition: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(definition).parameters
    return {key: p for key, p in parameters.items() if p.kind is p.KEYWORD_ONLY}


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)
