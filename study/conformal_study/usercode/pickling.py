"""How a user's objects travel to workers."""

import inspect
import io
import pickle
import sys
from collections.abc import Iterable
from typing import Any

import cloudpickle

from ..core.streams import global_generator, name_of_global


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # scipy.stats.norm and random.gauss hold a global generator. A copy would never be seeded.
        if name := name_of_global(value):
            return global_generator, (name,)
        # Lazy annotations are left out, since cloudpickle would evaluate them.
        lazy = inspect.isfunction(value) and getattr(value, "__annotate__", None)
        if not lazy:
            return super().reducer_override(value)
        value.__annotations__ = {}
        try:
            return super().reducer_override(value)
        finally:
            value.__annotate__ = lazy


def pickled(value: Any, by_value: Iterable[str] = ()) -> bytes:
    """What the modules named `by_value` define travels whole, and is not imported on arrival."""
    names = set(by_value) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


class Arguments(dict[str, Any]):
    """The parameters of a user's code. They travel as that code does, whoever pickles them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickled(dict(self)),)
