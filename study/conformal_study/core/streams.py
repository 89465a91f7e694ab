"""Random streams addressed by seed and purpose, so that no draw depends on any other."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np

_GLOBAL_GENERATORS = {
    "numpy.random": np.random.mtrand._rand,
    "random": random.seed.__self__,  # type: ignore[attr-defined]
}
_GLOBAL_NAMES = {id(generator): name for name, generator in _GLOBAL_GENERATORS.items()}


@dataclass(frozen=True)
class Streams:
    """The streams of one seed. Each call starts the named stream from its beginning."""

    root: int
    seed: int

    def __call__(self, purpose: str) -> np.random.Generator:
        # The words of SeedSequence(root, spawn_key=(seed, *words)), which is slow to assemble them.
        # Keys of varying length can collide, so every key is three 32-bit words.
        entropy = self.root % 2**32, self.root >> 32, 0, 0, self.seed, *_words(purpose)
        return np.random.Generator(np.random.PCG64(np.array(entropy, dtype=np.uint32)))

    def integer(self, purpose: str) -> int:
        """A seed for code that takes no generator."""
        return int(self(purpose).integers(2**31))


def generators(seeds: Sequence[Streams], purpose: str) -> list[np.random.Generator]:
    """Started in one go, which is quicker than between uses that empty the processor's cache."""
    return [streams(purpose) for streams in seeds]


@cache
def _words(purpose: str) -> tuple[int, int]:
    digest = hashlib.sha256(purpose.encode()).digest()
    return int.from_bytes(digest[:4]), int.from_bytes(digest[4:8])


def global_generator(name: str) -> object:
    """The object behind the functions of `numpy.random` or of `random`."""
    return _GLOBAL_GENERATORS[name]


def name_of_global(value: object) -> str:
    """The name of the global generator that `value` is, and otherwise nothing."""
    return _GLOBAL_NAMES.get(id(value), "")


def seed_globals(seed: int) -> None:
    """Make a user's use of the global generators reproducible, and fresh in each call."""
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def globals_restored() -> Iterator[None]:
    """Leave the caller's global generators as they were."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
