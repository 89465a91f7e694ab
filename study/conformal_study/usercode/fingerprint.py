"""A digest of a Python object that changes when its behaviour may have."""

import hashlib
import sys
from collections.abc import Callable
from functools import cached_property, partial
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

from ..core.arrays import unmasked
from ..core.streams import name_of_global
from .snapshot import is_installed

# What Python notes in a class about its place, its annotations and its subclasses.
_BOOKKEEPING = {
    *("__module__", "__doc__", "__firstlineno__"),
    *("__annotate__", "__annotate_func__", "_abc_impl"),
}


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_behaviour(value, (), set())).encode()).hexdigest()


def modules_behind(value: Any) -> list[str]:
    """The modules that define `value` or that its code refers to."""
    modules: set[str] = set()
    _behaviour(value, (), modules)
    return sorted(modules)


def _behaviour(value: Any, within: tuple[int, ...], modules: set[str]) -> Any:
    """Code, constants and state, without line numbers or addresses. Fills `modules`."""
    if id(value) in within:
        return "itself"
    if name := name_of_global(value):  # its state is of no matter, since every call seeds it
        return name
    inner = partial(_behaviour, within=(*within, id(value)), modules=modules)
    if isinstance(value, FunctionType | type):
        modules.add(value.__module__ or "builtins")
    content = _content(value, inner, modules)
    # An estimator may hold the user's functions, and a user's class may extend any type.
    if hasattr(type(value), "get_params") or not _from_library(type(value).__module__):
        if isinstance(value, type):
            return content, inner(type(value))
        state = object.__getstate__(value)
        slots = state[1] if isinstance(state, tuple) else {}
        own = inner([type(value), getattr(value, "__dict__", None), slots])
        return own if content is NotImplemented else (own, content)
    if content is not NotImplemented:
        return content
    if hasattr(value, "__wrapped__"):
        return inner(value.__wrapped__)
    try:
        return _Hasher(inner).hash(value)
    except Exception:  # a lock, a file, a connection: nothing that decides a result
        return type(value).__qualname__


def _content(value: Any, inner: Callable[[Any], Any], modules: set[str]) -> Any:
    """The essence of one of Python's own kinds of object; NotImplemented for any other."""
    match value:
        case None | str() | bytes() | int() | float():
            return value
        case list() | tuple():
            return [inner(item) for item in value]
        case set() | frozenset():
            return sorted(repr(inner(item)) for item in value)
        case dict() | MappingProxyType():
            return [(inner(key), inner(item)) for key, item in value.items()]
        case np.ma.MaskedArray():
            return inner(unmasked(value))
        case ModuleType():
            modules.add(value.__name__)
            return value.__name__
        case CodeType():
            return value.co_code, value.co_names, inner(value.co_consts)
        case CellType():
            try:
                contents = value.cell_contents
            except ValueError:  # the enclosing function has not assigned the variable
                return "unbound"
            return inner(contents)
        case FunctionType() | type() if not _is_users_code(value):
            # What a library's factory returns is told apart by what it closes over.
            made = getattr(value, "__closure__", None) if "<locals>" in value.__qualname__ else None
            return value.__module__, value.__qualname__, *inner(made or ())
        case FunctionType():
            defaults = value.__defaults__, value.__kwdefaults__
            parts = [value.__code__, defaults, value.__closure__ or (), _globals_used(value)]
            return inner([*parts, *vars(value).items()])
        case type():
            own = {name: item for name, item in vars(value).items() if _is_behaviour(name, item)}
            return inner([value.__bases__, own])
        case partial():
            return inner([value.func, value.args, value.keywords])
        case MethodType():
            return inner([value.__func__, value.__self__])
        case property():
            return inner([value.fget, value.fset] if value.fset else value.fget)
        case cached_property():
            return inner(value.func)
    return NotImplemented


class _Hasher(NumpyHasher):
    """joblib's digest of a pickle, which alone would only name the user's code inside it."""

    def __init__(self, inner: Callable[[Any], Any]) -> None:
        super().__init__()
        self._inner = inner

    def reducer_override(self, value: Any) -> Any:
        if name := name_of_global(value):
            return str, (name,)
        is_own = isinstance(value, FunctionType | type) and _is_users_code(value)
        return (str, (repr(self._inner(value)),)) if is_own else NotImplemented


def _is_behaviour(name: str, item: Any) -> bool:
    """Libraries keep tables with addresses under a class's `__special__` names."""
    if name.startswith("__") and name.endswith("__"):
        written = callable(item) or isinstance(item, classmethod | property | str | int | float)
        return written and name not in _BOOKKEEPING
    return name not in _BOOKKEEPING


def _is_users_code(value: FunctionType | type) -> bool:
    """`functools.wraps` may give the user's function a library's `__module__`."""
    home = getattr(value, "__globals__", {}).get("__name__", value.__module__)
    return not (_from_library(value.__module__) and _from_library(home))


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


def _from_library(name: object) -> bool:
    # Cython keeps the type of its functions in a module without a file, and the type of that type
    # names no module at all.
    if not isinstance(name, str | None) or (module := name or "").startswith("_cython_"):
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    if module.partition(".")[0] in {"conformal_study", *sys.stdlib_module_names}:
        return True
    return module != "__main__" and file is not None and is_installed(file)


def _names(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]
