"""The colour, marker and dashes of each method, which it keeps for as long as its study lasts."""

import itertools
from dataclasses import dataclass
from typing import Any

import seaborn as sns

from ...store.manifest import Manifest
from ...tasks import TASKS
from ..names import Name, method_name

_COLOURBLIND = sns.color_palette("colorblind").as_hex()
# Grey marks what belongs to no method and yellow is faint on white, so they come last.
PALETTE = tuple(_COLOURBLIND[place] for place in (0, 2, 1, 4, 3, 9, 5, 6, 7, 8))
USUAL = {"lac": 0, "aps": 1, "naive": 2, "absolute": 0, "cqr": 1}  # the same in every study
# Each can be half filled. With eleven, shape and colour repeat together only after 110 methods.
_SHAPES = "os^DvP*<>dp"
DASHES = (
    "solid",
    (0, (5, 1.2)),
    (0, (1, 1)),
    (0, (5, 1, 1, 1)),
    (0, (2.5, 1)),
    (0, (4, 1, 1, 1, 1, 1)),
)


@dataclass(frozen=True)
class Look:
    """What tells a method from the others, with or without colour."""

    colour: str
    shape: str
    dashes: Any
    name: Name


def looks(manifest: Manifest) -> dict[str, Look]:
    """The places of the usual methods are kept free, so that adding one later moves no other."""
    usual = {name: USUAL[name] for name in TASKS[manifest.task].methods.defaults if name in USUAL}
    free = (place for place in itertools.count() if place not in usual.values())
    places = {own: usual[own] if own in usual else next(free) for own in manifest.methods_as_joined}
    return {
        method: Look(
            PALETTE[places[method] % len(PALETTE)],
            _SHAPES[places[method] % len(_SHAPES)],
            DASHES[places[method] % len(DASHES)],
            method_name(manifest, method),
        )
        for method in manifest.methods
    }


def colours(manifest: Manifest) -> dict[str, str]:
    return {method: look.colour for method, look in looks(manifest).items()}
