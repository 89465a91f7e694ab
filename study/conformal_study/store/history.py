"""A monitor's history. It is an SQLite file, so a batch is stored whole or not at all."""

import itertools
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from . import outputs, ownership
from .manifest import PRODUCT

FORMAT_VERSION = 1
HISTORY, EARLIER = "history.sqlite", "earlier"
_APPLICATION = int.from_bytes(b"csmo")
REMEMBERED_BATCHES, REMEMBERED_KEYS = 1000, 1_000_000  # of each kind, so that no run takes longer
_MARKS = ("application_id", "user_version", "schema_version")
_TABLES = (
    "CREATE TABLE state (json TEXT)",
    "CREATE TABLE batches (number INTEGER PRIMARY KEY, digest TEXT, json TEXT, totals BLOB)",
    "CREATE INDEX by_digest ON batches (digest)",
    "CREATE TABLE keys (kind TEXT, batch INTEGER, so_far INTEGER, keys BLOB, "
    "PRIMARY KEY (kind, batch))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class StoredBatch:
    """What is kept of one batch."""

    batch: int  # its number, from 1
    file: str
    received: str
    rows: int
    cost: float | None
    distance: float | None  # of the outputs, where 1 raises the alarm
    alarm: bool
    totals: Floats  # (3, claims): the units and the losses so far, and the evidence


class History:
    """Within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    @property
    def state(self) -> dict[str, Any] | None:
        found = self._run("SELECT json FROM state").fetchone()
        return json.loads(found[0]) if found else None

    def set_state(self, state: dict[str, Any]) -> None:
        self._run("DELETE FROM state")
        self._run("INSERT INTO state VALUES (?)", [json.dumps(state)])

    def __len__(self) -> int:
        return self._run("SELECT max(number) FROM batches").fetchone()[0] or 0

    def __getitem__(self, number: int) -> StoredBatch:
        query = "SELECT json, totals FROM batches WHERE number = ?"
        text, totals = self._run(query, [number]).fetchone()
        return StoredBatch(**json.loads(text), totals=np.frombuffer(totals, "<f8").reshape(3, -1))

    def number_of(self, digest: str) -> int:
        """Of the batch with this digest, or 0."""
        query = "SELECT min(number) FROM batches WHERE digest = ?"
        return self._run(query, [digest]).fetchone()[0] or 0

    def add(self, entry: StoredBatch, digest: str) -> None:
        totals = (about := asdict(entry)).pop("totals").astype("<f8").tobytes()
        values = entry.batch, digest, json.dumps(about), totals
        self._run("INSERT INTO batches VALUES (?, ?, ?, ?)", values)

    def remembered(self, kind: str) -> Floats:
        found = self._run("SELECT keys FROM keys WHERE kind = ?", [kind])
        return np.frombuffer(b"".join(keys for (keys,) in found), "<f8")

    def remember(self, kind: str, batch: int, keys: Floats) -> None:
        query = "SELECT so_far FROM keys WHERE kind = ? ORDER BY batch DESC LIMIT 1"
        so_far = len(keys) + (self._run(query, [kind]).fetchone() or [0])[0]
        values = kind, batch, so_far, keys.astype("<f8").tobytes()
        self._run("INSERT INTO keys VALUES (?, ?, ?, ?)", values)
        self._run(
            "DELETE FROM keys WHERE kind = ? AND (batch <= ? OR so_far <= ?)",
            [kind, batch - REMEMBERED_BATCHES, so_far - REMEMBERED_KEYS],
        )


@contextmanager
def transaction(database: sqlite3.Connection, name: str = "The history") -> Iterator[History]:
    try:
        with database:
            database.execute("BEGIN IMMEDIATE")
            marks = [database.execute(f"PRAGMA {own}").fetchone()[0] for own in _MARKS]
            if not any(marks):
                for statement in _TABLES:
                    database.execute(statement)
            elif marks[0] != _APPLICATION:
                raise InputError(f"{name} is no monitor's history. Use another folder.")
            elif marks[1] > FORMAT_VERSION:
                raise InputError(
                    f"{name} has format {marks[1]}, from a newer version of {PRODUCT}. This one "
                    f"reads up to format {FORMAT_VERSION}. Upgrade it, or use another folder."
                )
            yield History(database)
    except sqlite3.OperationalError as error:
        raise OSError(f"{name} cannot be written, and is as it was: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{name} is damaged ({error}). Restore it, or start afresh with --restart."
        ) from None


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """For one process at a time."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
    page = folder / outputs.PAGE
    if ownership.holds_study(folder) or (page.exists() and not ownership.is_page(page, "monitor")):
        raise InputError(f"{folder} holds a study or a page of its own. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    with outputs.taking_turns(folder / HISTORY):
        yield


@contextmanager
def opened(folder: Path) -> Iterator[History]:
    """Of a folder that is `held`."""
    (path := folder / HISTORY).touch()  # an OSError names its cause better than SQLite does
    with closing(sqlite3.connect(path)) as database, transaction(database, str(path)) as history:
        yield history


def set_aside(folder: Path) -> Path | None:
    """Move the history of a folder that is `held` to one of its own, which opens as it did."""
    if not (folder / HISTORY).exists():
        return None
    with suppress(InputError), opened(folder) as history:  # this undoes a killed run's half batch
        if not len(history):
            return None
    places = (folder / EARLIER / str(number) for number in itertools.count(1))
    place = next(own for own in places if not (own / HISTORY).exists())
    place.mkdir(parents=True, exist_ok=True)
    for name in (outputs.PAGE, HISTORY):
        with suppress(FileNotFoundError):
            (folder / name).rename(place / name)
    return place
