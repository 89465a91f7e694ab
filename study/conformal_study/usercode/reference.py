"""A user's function or estimator, named as `module:name` or handed over as an object."""

import importlib
import inspect
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any

from ..core.errors import USER_FAULTS, InputError, describe, unknown
from .fingerprint import modules_behind
from .pickling import pickled
from .snapshot import Snapshot, take_snapshot

# From Python 3.14 an annotation may name what is imported only for a type checker.
_UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _UNEVALUATED["annotation_format"] = Format.FORWARDREF


def is_builtin(name: object) -> bool:
    return isinstance(name, str) and ":" not in name


def is_users(name: object) -> bool:
    """Whether it is `module:name`, or a function or class itself."""
    return callable(name) or (isinstance(name, str) and not is_builtin(name))


def locate(name: Any, folder: Path) -> Any:
    """`module:name` with the folder in which to look for it put in front."""
    return str(folder / name) if isinstance(name, str) and ":" in name else name


def parts_of(name: str) -> tuple[Path, str, str]:
    """The folder, the module and the name in `[folder/]module:name`."""
    place, _, attribute = name.rpartition(":")
    return Path(place).absolute().parent, Path(place).name.removesuffix(".py"), attribute


def short_name(target: Any) -> str:
    """What to call a reference in tables and messages."""
    if isinstance(target, str):
        return Path(target).name
    if isinstance(target, partial):
        return short_name(target.func)
    return getattr(target, "__name__", type(target).__name__)


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    snapshot: Snapshot
    loader: Callable[[], Any]

    @cached_property
    def target(self) -> Any:
        with self.importable():
            return self.loader()

    def importable(self) -> AbstractContextManager[None]:
        """The context in which to call the target, which may import as it runs."""
        return self.snapshot.importable()

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.name, self.snapshot, self.loader)

    @cached_property
    def signature(self) -> inspect.Signature | None:
        if not callable(self.target):
            raise InputError(f"'{self.name}' is not a function.")
        try:
            return inspect.signature(self.target, **_UNEVALUATED)
        except ValueError:  # some compiled functions do not tell
            return None

    @cached_property
    def _declared(self) -> Mapping[str, inspect.Parameter]:
        return self.signature.parameters if self.signature else {}

    def takes(self, parameter: str) -> bool:
        return parameter in self._declared

    def accepts(self, keyword: str) -> bool:
        """By that name, or among any keywords."""
        takes_any = any(own.kind is own.VAR_KEYWORD for own in self._declared.values())
        return self.signature is None or self.takes(keyword) or takes_any

    def first_parameters(self, count: int) -> tuple[str, ...]:
        return tuple(self._declared)[:count]

    def parameters_after(self, positional: int) -> dict[str, bool]:
        """Those that so many arguments by position leave open, and whether each is required."""
        return {
            parameter.name: parameter.default is parameter.empty
            for place, parameter in enumerate(self._declared.values())
            if parameter.kind is parameter.KEYWORD_ONLY
            or (parameter.kind is parameter.POSITIONAL_OR_KEYWORD and place >= positional)
        }

    def defaults_after(self, positional: int) -> dict[str, Any]:
        required = self.parameters_after(positional)
        return {name: self._declared[name].default for name in required if not required[name]}

    def check_call(self, arguments: tuple[str, ...], keywords: Mapping[str, Any]) -> None:
        """Refuse a target that cannot be called with these, before any work is done."""
        if self.signature is None:
            return
        for key in keywords:
            if not self.accepts(key):
                declared = list(self._declared)[len(arguments) :]
                raise unknown(f"parameter of '{self.name}'", key, declared)
        try:
            self.signature.bind(*arguments, **keywords)
        except TypeError as error:
            call = ", ".join([*arguments, *(f"{key}=…" for key in keywords)])
            raise InputError(f"'{self.name}' cannot be called with ({call}): {error}.") from None


class _Given(Reference):
    """An object of this process. It travels by value, so workers see it as it is now."""

    def importable(self) -> AbstractContextManager[None]:
        return nullcontext()

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.name, self.snapshot, partial(pickle.loads, self._pickled))

    @cached_property
    def _pickled(self) -> bytes:
        try:
            return pickled(self.target, [module.name for module in self.snapshot.modules])
        except Exception as error:
            raise InputError(
                f"'{self.name}' cannot be sent to other processes ({describe(error)}). "
                "Run with jobs=1, or name it as 'module:name'."
            ) from None


def find_reference(target: Any) -> Reference:
    """Resolve `[folder/]module:name` or an object; what cannot be imported is refused."""
    name = short_name(target)
    if not isinstance(target, str):
        return _Given(name, take_snapshot(modules_behind(target), None), lambda: target)
    folder, module, attribute = parts_of(target)
    if not all(module.split(".")) or not attribute:
        raise InputError(f"'{name}' should read module:name, such as mine:method.")
    if module == "__main__":
        return find_reference(_import(module, attribute, folder))
    loader = partial(_import, module, attribute, folder)
    reference = Reference(name, take_snapshot([module], folder), loader)
    reference.target  # noqa: B018 - imports now, to fail before any work
    return reference


def _import(module: str, attribute: str, folder: Path) -> Any:
    try:
        imported = importlib.import_module(module)
    except USER_FAULTS as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(f"No module '{module}' is in {folder} or installed.") from None
        raise InputError(f"Importing '{module}' failed with {describe(error)}") from None
    try:
        return reduce(getattr, attribute.split("."), imported)
    except AttributeError:
        public = [name for name, value in vars(imported).items() if callable(value)]
        raise unknown(f"name in module '{module}'", attribute, public) from None
