"""How many seeds a study reports: a fixed number, or with `seeds = "auto"` as many as decide it."""

from collections.abc import Iterator
from pathlib import Path

from ..core.arrays import Bools
from ..store.manifest import Manifest
from ..store.results import read_batches
from .claims import open_rows
from .tally import Tally
from .verdict import FEWEST_SEEDS


def looks(most_seeds: int) -> Iterator[int]:
    """30, 38, 48, 60 and so on, each a quarter more, and last `most_seeds`."""
    seeds = FEWEST_SEEDS
    while seeds < most_seeds:
        yield seeds
        seeds = -(-5 * seeds // 4)
    yield most_seeds


class Stopping:
    """A study's tally, which takes in more seeds whenever a look leaves some rows open.

    Only the per-seed numbers decide where it stops, so that is the same in every run and reading.
    """

    def __init__(self, manifest: Manifest, folder: Path | None, repair: bool = False) -> None:
        self._manifest, self._folder, self._repair = manifest, folder, repair
        self._looks = list(looks(manifest.seeds)) if manifest.until_decided else [manifest.seeds]
        self.tally, self.open_rows = Tally(manifest), len(manifest.arms)
        self._extend()
        self.lacking()

    def lacking(self) -> Bools:
        """(arms, seeds): what must be run before the next look. Nothing, once the study stops."""
        while not (lacking := self.tally.lacking()).any() and self._looks:
            self.open_rows = open_rows(self._manifest, self.tally)
            if self.open_rows:
                self._extend()
            else:
                self._looks.clear()
        return lacking

    def _extend(self) -> None:
        added = range(self.tally.seeds, self._looks.pop(0))
        self.tally.extend(added.stop)
        if self._folder:
            for batch in read_batches(self._folder, self._manifest, added, self._repair):
                self.tally.add(batch)
