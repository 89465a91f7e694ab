"""How a user's objects travel to workers."""

import inspect
import io
import pickle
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


def pickled(value: Any) -> bytes:
    _Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


class Arguments(dict[str, Any]):
    """The parameters of a user's code. They travel as that code does, whoever pickles them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickled(dict(self)),)
