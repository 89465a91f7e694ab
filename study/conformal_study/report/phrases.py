"""Numbers, and the names of methods, models and metrics, as sentences and tables show them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..core.rows import TEST_FILE
from ..store.manifest import Manifest, Swept
from ..tasks import TASKS

if TYPE_CHECKING:  # a monitor has no time to load the inference
    from ..inference.findings import SummaryRow

_MOST_PLACES = 8  # between the point and the last digit, to either side


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return (f"{value:.2e}" if abs(value) >= 1e6 else f"{value:.{digits}f}").replace("-", "−")


def p_value(p: float) -> str:
    if p < 1e-12:  # no law is computed more finely
        return "<1e-12"
    return f"{p:.0e}" if p < 0.005 else number(p, 2)


def with_error(value: float, error: float, digits: int = 3) -> str:
    return number(value, digits) + ("" if math.isnan(error) else f" ± {number(error, digits)}")


def unrounded(value: float, digits: int = 3) -> str:
    """For a number in the user's own units, which may be too small for so many decimals."""
    small = 0 < abs(value) < 10 ** (1 - digits)
    return f"{value:.2g}".replace("-", "−") if small else number(value, digits)


def between(values: Sequence[float], digits: int = 3) -> str:
    return " to ".join(dict.fromkeys(unrounded(end, digits) for end in (min(values), max(values))))


def to_its_error(value: float, error: float) -> str:
    return " ± ".join(filter(None, rounded(value, error)))


def rounded(
    value: float, error: float, signed: bool = False, decimals: int | None = None
) -> tuple[str, str]:
    """Both to the first digit of the standard error, or to `decimals`. An error of 0 is empty."""
    sign = "+" if signed and value > 0 else ""
    has_error = math.isfinite(value) and error > 1e-12 * abs(value)
    if not math.isfinite(value) or (decimals is None and not has_error):
        return sign + number(value), ""
    digits = -math.floor(math.log10(error)) if decimals is None else decimals
    if decimals is None and abs(digits) > _MOST_PLACES:  # as after an estimate that has diverged
        power = math.floor(math.log10(max(abs(value), error)))
        texts = rounded(value / 10.0**power, error / 10.0**power, signed, power + digits)
        return f"{texts[0]}e{power}".replace("-", "−"), f"{texts[1]}e{power}".replace("-", "−")
    value, error = round(value, digits) + 0.0, round(error, digits) if has_error else 0
    places = max(digits, 0)
    return f"{sign}{value:.{places}f}".replace("-", "−"), f"{error:.{places}f}" if error else ""


def compact(count: float) -> str:
    """Three significant digits at most: 812, 14.2k, 1.6M."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= 0.9995 * size:
            return f"{count / size:.3g}{unit}"
    return f"{count:.0f}"


def roughly(count: float) -> str:
    """Rounded up to two significant digits."""
    step = 10 ** max(0, int(math.log10(count)) - 1)
    return f"{math.ceil(count / step) * step:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def span(counts: Sequence[int]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,} to {high:,}" if low < high else f"{low:,}"


def seeds_of(rows: Sequence["SummaryRow"]) -> str:
    """The seeds behind these rows' means. They differ where a study was only partly grown."""
    counts = [row.seeds for row in rows if row.seeds and row.evidence.repeated]
    counts = counts or [max(row.seeds for row in rows)]
    return f"{span(counts)} {rows[0].evidence.seed_name}{'s' * (max(counts) != 1)}"


def percent(share: float, digits: int = 3) -> str:
    return f"{float(f'{100 * share:.{digits}g}'):g}%"


def joined(names: Iterable[str], most: int = 1000, link: str = "and") -> str:
    """Each name once. The tail of a list of more than `most` is replaced by its length."""
    every = list(dict.fromkeys(names))
    if len(every) > most:
        every[most - 1 :] = [counted(len(every) - most + 1, "other")]
    *first, last = every
    return f"{', '.join(first)} {link} {last}" if first else last


def factor_name(manifest: Manifest, name: str) -> str:
    """Without the table that it belongs to, unless two factors would then share a name."""
    key = name.rpartition(".")[2]
    return key if sum(own.rpartition(".")[2] == key for own in manifest.factors) <= 1 else name


def factor(manifest: Manifest, name: str, value: Any) -> str:
    """Such as "sigma = 0.5". The name of a file or of a data set speaks for itself."""
    files = (f"data.{key}" for key in (*TASKS[manifest.task].sources.files, TEST_FILE))
    return str(value) if name in ("data", *files) else f"{factor_name(manifest, name)} = {value}"


def setting(
    manifest: Manifest, cell: int | None = None, model: str | None = None, alpha: Any = None
) -> str:
    factors = {} if cell is None else manifest.cells[cell].factors
    parts = [factor(manifest, name, value) for name, value in factors.items()]
    if model:
        parts.append(TASKS[manifest.task].words.saved if model == "saved" else f"model {model}")
    if alpha is not None:
        parts.append(f"α = {alpha:g}")
    return ", ".join(parts)


def this_file(manifest: Manifest) -> str:
    """The rows that a study was run on, which a built-in source has generated or a user given."""
    generated = all(
        "data.source" in part.settings for part in manifest.parts if part.kind == "cell"
    )
    return "this data set" if generated else "this file"


def aside(text: str) -> str:
    return f" ({text})" if text else ""


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def heading(method: str, others: tuple[str, ...]) -> str:
    """Of a method's column, beside others whose headings its label may equal."""
    return f"method {method}" if method in others else method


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
