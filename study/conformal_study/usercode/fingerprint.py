"""A digest of a Python object that changes when its behaviour may have."""

import hashlib
import sys
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib

from .snapshot import is_installed


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_essence(value, ())).encode()).hexdigest()


def _essence(value: Any, within: tuple[int, ...]) -> Any:
    """Code, constants and state, without line numbers or addresses."""
    if id(value) in within:
        return "itself"
    inner = partial(_essence, within=(*within, id(value)))
    match value:
        case None | str() | bytes() | int() | float():
            return value
        case list() | tuple():
            return [inner(item) for item in value]
        case set() | frozenset():
            return sorted(repr(inner(item)) for item in value)
        case dict():
            return [(inner(key), inner(item)) for key, item in value.items()]
        case ModuleType():
            return value.__name__
        case CodeType():
            return value.co_code, value.co_names, inner(value.co_consts)
        case FunctionType() | type() if _from_library(value):
            return value.__module__, value.__qualname__
        case FunctionType():
            used = {
                n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__
            }
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return inner([value.__code__, value.__defaults__, value.__kwdefaults__, cells, used])
        case type():
            own = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("_")}
            return inner([value.__bases__, own])
        case partial():
            return inner([value.func, value.args, value.keywords])
        case MethodType():
            return inner([value.__func__, value.__self__])
        case property():
            return inner(value.fget)
    if hasattr(value, "__wrapped__"):
        return inner(value.__wrapped__)
    if hasattr(value, "get_params"):
        return inner([type(value), value.get_params(deep=False)])
    if not _from_library(type(value)):
        return inner([type(value), getattr(value, "__dict__", None)])
    try:
        return joblib.hash(value)
    except Exception:  # a lock, a file, a connection: nothing that decides a result
        return type(value).__qualname__


def _from_library(definition: Any) -> bool:
    module = definition.__module__ or ""
    file = getattr(sys.modules.get(module), "__file__", None)
    if module.partition(".")[0] in {"conformal_study", *sys.stdlib_module_names}:
        return True
    return module != "__main__" and file is not None and is_installed(file)


def _names(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]
