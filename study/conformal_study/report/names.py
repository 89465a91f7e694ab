"""What a table or figure calls a method, model or metric, whose entry may have a `latex`."""

import re
from dataclasses import dataclass, replace

from ..store.manifest import Manifest, Swept
from .phrases import setting


@dataclass(frozen=True)
class Name:
    plain: str  # all of it, for where mathematics cannot be set
    latex: str = ""  # with its mathematics between dollar signs
    before: str = ""  # text around that
    after: str = ""

    def __str__(self) -> str:
        return self.plain

    @property
    def pieces(self) -> list[str] | None:
        """Text and mathematics in turn. None without `latex`, or if only LaTeX can set its text."""
        pieces = re.findall(r"((?:\\.|[^$\\])*)\$", f"{self.latex}$")
        if not self.latex or any(re.search(r"\\[^_%&#$ ]|[{}]", text) for text in pieces[::2]):
            return None
        pieces[::2] = [re.sub(r"\\(.)", r"\1", text).replace("~", " ") for text in pieces[::2]]
        pieces[0], pieces[-1] = self.before + pieces[0], pieces[-1] + self.after
        return pieces


def method_name(manifest: Manifest, label: str) -> Name:
    """The methods of one sweep share their `latex`, so each is followed by its own values."""
    point, latex = manifest.swept.get(label), manifest.latex.get("method", {}).get(label, "")
    if not point:
        return Name(label, latex)
    values = shown_values(manifest, point)
    for key, value in values.items():
        label = label.replace(f"{key}={point.values[key]}", f"{key}={value}")
    after = ", ".join(f"{key}={value}" for key, value in values.items())
    return Name(label, latex, after=f" ({after})")


def shown_values(manifest: Manifest, point: Swept) -> dict[str, str]:
    """Those of `np.logspace`, say, are rounded, unless two of them would then look the same."""

    def short(value: object) -> str:
        return f"{value:.4g}" if isinstance(value, float) and len(str(value)) > 10 else str(value)

    shown = {}
    for key, value in point.values.items():
        every = manifest.swept_values(point, key)
        shown[key] = short(value) if len(set(map(short, every))) == len(every) else str(value)
    return shown


def model_name(manifest: Manifest, label: str) -> Name:
    return Name(label, manifest.latex.get("model", {}).get(label, ""))


def model_in_words(manifest: Manifest, label: str) -> Name:
    """Such as "model knn"."""
    words = setting(manifest, model=label)
    return replace(model_name(manifest, label), plain=words, before="model ")


def metric_name(manifest: Manifest, label: str) -> Name:
    return Name(label, manifest.latex.get("metric", {}).get(label, ""))
