"""A digest of a Python object that changes when its behaviour may have."""

import hashlib
import sys
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib

from .snapshot import is_installed


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_essence(value, (), set())).encode()).hexdigest()


def modules_behind(value: Any) -> list[str]:
    """The modules that define `value` or that its code refers to."""
    modules: set[str] = set()
    _essence(value, (), modules)
    return sorted(modules)


def _essence(value: Any, within: tuple[int, ...], modules: set[str]) -> Any:
    """Code, constants and state, without line numbers or addresses. Fills `modules`."""
    if id(value) in within:
        return "itself"
    inner = partial(_essence, within=(*within, id(value)), modules=modules)
    if isinstance(value, FunctionType | type):
        modules.add(value.__module__ or "builtins")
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
            modules.add(value.__name__)
            return value.__name__
        case CodeType():
            return value.co_code, value.co_names, inner(value.co_consts)
        case FunctionType() | type() if _from_library(value.__module__):
            return value.__module__, value.__qualname__
        case FunctionType():
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            return inner([value.__code__, defaults, cells, _globals_used(value)])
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
    # An estimator may hold the user's functions, which a pickle would only name.
    if hasattr(value, "get_params") or not _from_library(type(value).__module__):
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return inner([type(value), getattr(value, "__dict__", None), slots])
    try:
        return joblib.hash(value)
    except Exception:  # a lock, a file, a connection: nothing that decides a result
        return type(value).__qualname__


def _globals_used(function: FunctionType) -> list[dict[str, Any]]:
    """The globals that a function names, and what it names in those that are the user's modules."""
    names = _names(function.__code__)
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    own = [
        vars(m)
        for m in used.values()
        if isinstance(m, ModuleType) and not _from_library(m.__name__)
    ]
    return [used, *({name: space[name] for name in names if name in space} for space in own)]


def _from_library(name: str | None) -> bool:
    module = name or ""
    file = getattr(sys.modules.get(module), "__file__", None)
    if module.partition(".")[0] in {"conformal_study", *sys.stdlib_module_names}:
        return True
    return module != "__main__" and file is not None and is_installed(file)


def _names(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]
