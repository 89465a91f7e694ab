"""What a folder says of its study: all that is needed to read the results without running it."""

import hashlib
import importlib.metadata
import json
from functools import cache, cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..core.claims import AT_LEAST, EVERY_SEED, Requirement, read_requirement
from ..core.draw import Timeline
from ..core.levels import LEVELS
from ..core.method import Caveat
from ..core.sampling import MODEL_COLUMNS, MODEL_FILES, ORDER, Sampling
from ..core.schema import Sample, SecondFile
from ..core.source import subject_of

PRODUCT = "conformal-study"
FORMAT_VERSION = 4
MAX_REPLICATIONS = 50_000_000  # cells × models × methods × alphas × seeds
LIBRARIES = (PRODUCT, "numpy", "scipy", "scikit-learn")  # a release may change a per-seed number


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Part(Record):
    """A cell, a model or a method, with all the inputs that its numbers depend on."""

    kind: Literal["cell", "model", "method"]
    name: str  # a label, or the cell's values of the grid's factors
    settings: dict[str, Any]
    digests: dict[str, str]  # of files, the user's code and Python objects
    key: str  # changes whenever the numbers may


class CellRecord(Record):
    factors: dict[str, Any]
    description: str
    n_train: int
    n_calibration: int
    n_test: int
    sampling: Sampling  # its unit is what those three count
    periods: dict[str, tuple[str, str]] = {}  # in time order, each part's first and last time
    timeline: Timeline | None = None
    fixed: bool  # whether every seed splits the same rows
    sample: Sample | None = None  # of those rows; the earliest folders did not record it
    second: SecondFile | None = None  # if those are the rows of two files
    # With a second file, the subgroups that each combination of the `by` columns lies in.
    combinations: dict[str, dict[str, str]] = {}
    # With several `by` columns: all but a few rows lie in a combination with this share of them.
    rare_combination: float = 1
    breaches: list[str]
    only_file: bool = False  # no bounds for new data are known
    facts: dict[str, Any] = {}  # of its source
    labels_digest: str = ""  # equal for files of the same rows

    @property
    def subject(self) -> str:
        return subject_of(self.description)


class ClaimRecord(Record):
    """A `Claim` at one alpha in one cell. It is judged, promised or not."""

    grouping: str
    quantity: str
    side: str
    sense: str
    target: float
    tolerance: float  # of the mean, or of a probable claim's share of seeds
    promised: bool
    delta: float | None = None
    rank: int | None = None  # of an exact method's threshold
    pooled: bool = False  # the test rows have weights, so all seeds' rows are taken together
    estimated: bool = False  # it is about each seed's true value, which a test sample cannot show
    # If it is tested on a second file: what each threshold is for, and the rank of a single one.
    ranked_in: str = ""
    single_rank: int | None = None
    ranked_rows: tuple[int, int] | None = None  # its calibration and test rows, if not all count
    rank_delta: float | None = None  # where there are several, and PAC calibration ranks them

    @property
    def aim(self) -> tuple[Any, ...]:
        """Equal for claims that say the same of their rows."""
        return self.quantity, self.side, self.sense, self.target, self.delta

    @property
    def shape(self) -> tuple[Any, ...]:
        """Equal for claims that one sentence or one axis can speak of, whatever their targets."""
        return self.quantity, self.side, self.delta

    @property
    def sign(self) -> int:
        """Multiplying by it makes every claim one that something is at least its target."""
        return 1 if self.side == AT_LEAST else -1

    @property
    def room(self) -> float:
        """The share of misses that its target allows."""
        return 1 - self.target if self.sign > 0 else self.target

    def as_coverage(self, value: float) -> float:
        """The share that is not missed, and from that the value again."""
        return value if self.sign > 0 else 1 - value

    @property
    def promise(self) -> str:
        if not self.promised:
            return "none"
        if self.sense == EVERY_SEED:
            return "long run"
        return self.side if self.rank is None else "exact"


class ArmRecord(Record):
    """One cell, model, method and alpha, which is one row of the summary."""

    key: str
    cell: int
    model: str
    method: str
    alpha: float
    score: str = ""  # the name of its built-in score, if that takes forms
    form: str = ""  # and of that
    black_box: bool  # the method is the user's, and hides its scores
    auditable: bool = False  # and an audit can call it as the study does
    storable: bool = False  # `calibrate` can store its thresholds, given saved outputs
    # Whether it would promise 1 − α in this cell if the order of the rows did not matter.
    promises_if_shuffled: bool = False
    caveat: Caveat | None = None
    claims: list[ClaimRecord]  # the summary judges the first

    @property
    def setting(self) -> tuple[int, str, float]:
        """The arms that share it are compared with each other."""
        return self.cell, self.model, self.alpha


class Swept(Record):
    """Where a method lies in the sweep that it comes from."""

    entry: int  # the sweep's place among the study's methods
    label: str  # of the sweep as a whole
    values: dict[str, int | float | str]  # by parameter


class Notice(Record):
    text: str
    kind: str = ""  # if the answer acts on it


class Manifest(Record):
    product: str = PRODUCT
    format_version: int = FORMAT_VERSION  # in which it is stored
    task: str
    study: dict[str, Any]  # the keys of a study file, defaults filled in
    from_objects: bool  # Python objects, which `study` can only name, took part
    notices: list[Notice]
    default_methods: list[str] = []  # those that the user has not asked for
    added: dict[str, list[Any]] = {}  # to its folder by flags, under the keys of the study
    libraries: dict[str, str]
    digests: dict[str, str]  # those of all parts together
    metrics: list[str]  # the quantities that are known before the run
    asked_metrics: list[str] = []  # those that the study names, which are shown and compared
    better: dict[str, int] = {}  # the directions that it states for them
    parameters: dict[str, dict[str, Any]] = {}  # of each model and each method, by its label
    latex: dict[str, dict[str, str]] = {}  # of those and of the metrics, if their entries have it
    swept: dict[str, Swept] = {}  # by the label of a method
    earlier_methods: list[str] = []  # as they joined, if that is not the order that they have now
    cells: list[CellRecord]
    arms: list[ArmRecord]
    parts: list[Part]
    earlier_parts: list[Part] = []  # no longer in the study; their results are kept
    # For the quantities of an earlier folder that go by another name than its files give them.
    renamed: dict[str, str] = Field(default={}, exclude=True)

    @property
    def until_decided(self) -> bool:
        return self.study["seeds"] == "auto"

    @property
    def waits_for_groups(self) -> bool:
        """Whether `auto` also decides promised classes. A study is read as far as it was run."""
        return self.format_version >= 3

    @property
    def waits_for_advice(self) -> bool:
        """Whether `auto` also decides the coverage of an online form, and the ranks of costs."""
        return self.format_version >= 4

    @property
    def can_continue(self) -> bool:
        """Whether a run may add to its results. Other versions may give other numbers."""
        return self.format_version == FORMAT_VERSION and self.libraries == library_versions()

    @property
    def seeds(self) -> int:
        """The most that the study may have."""
        return self.study["max_seeds" if self.until_decided else "seeds"]

    @property
    def alphas(self) -> list[float]:
        return self.study["alpha"]

    def name_of(self, method: str) -> str:
        """What the study calls the method that has this label, such as `mine:function`."""
        entries = [self.swept[own].entry if own in self.swept else own for own in self.methods]
        place = list(dict.fromkeys(entries)).index(entries[self.methods.index(method)])
        entry = self.study["methods"][place]
        return entry["name"] if isinstance(entry, dict) else entry

    def swept_values(self, point: Swept, parameter: str) -> set[int | float | str]:
        """All that the sweep of this point gives the parameter."""
        return {own.values[parameter] for own in self.swept.values() if own.entry == point.entry}

    @cached_property
    def methods_as_joined(self) -> list[str]:
        """All that the study has ever had. A new one comes last, wherever it is listed."""
        return list(dict.fromkeys([*self.earlier_methods, *self.methods]))

    @cached_property
    def requirements(self) -> list[Requirement]:
        return [read_requirement(text) for text in self.study.get("require", ())]

    @cached_property
    def factors(self) -> list[str]:
        return list(self.cells[0].factors)

    @cached_property
    def varied_factors(self) -> list[str]:
        """Those in which the cells differ, but for the one that marks a yardstick."""
        first = self.cells[0].factors
        differ = (n for n in first if any(cell.factors[n] != first[n] for cell in self.cells))
        return [name for name in differ if name != ORDER]

    @cached_property
    def model_factors(self) -> list[str]:
        """The varied ones whose values are the outputs of several models for the same rows."""
        found = [name for name in self.varied_factors if name in (*MODEL_COLUMNS, *MODEL_FILES)]
        found = found if self.cells[0].n_test else []  # an experiment may have such a parameter
        others = [name for name in self.factors if name not in found or name in MODEL_COLUMNS]
        labels = {
            (repr([cell.factors[name] for name in others]), cell.labels_digest, cell.n_test)
            for cell in self.cells
        }
        same_rows = len(labels) == len({own[0] for own in labels})
        return [name for name in found if same_rows or name in MODEL_COLUMNS]

    def data_set(self, cell: int) -> tuple[Any, ...]:
        """Equal for the cells that differ only in the model."""
        factors = self.cells[cell].factors.items()
        own = (repr(value) for name, value in factors if name not in self.model_factors)
        return self.cells[cell].sampling, *own

    @cached_property
    def has_levels(self) -> bool:
        """Whether its alphas are those of whole distributions, which are chosen whole."""
        return all(LEVELS in cell.facts for cell in self.cells)

    @cached_property
    def rivals(self) -> list[str]:
        """The models that files name."""
        return list(
            dict.fromkeys(name for own in self.cells for name in own.facts.get("models", ()))
        )

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(arm.model for arm in self.arms))

    @cached_property
    def models_in(self) -> dict[int, set[str]]:
        """By cell. One with saved outputs has none of the fitted models."""
        found: dict[int, set[str]] = {}
        for arm in self.arms:
            found.setdefault(arm.cell, set()).add(arm.model)
        return found

    @cached_property
    def oracles(self) -> set[str]:
        """The models that are a generator's own truth. A label may add parameters in brackets."""
        entries = (own if isinstance(own, dict) else {"name": own} for own in self.study["models"])
        stems = tuple(
            f"{own.get('label', 'oracle')}(" for own in entries if own["name"] == "oracle"
        )
        return {label for label in self.models if f"{label}(".startswith(stems)}

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(arm.method for arm in self.arms))

    @cached_property
    def claims(self) -> list[ClaimRecord]:
        return [claim for arm in self.arms for claim in arm.claims]

    @cached_property
    def arm_of(self) -> dict[str, ArmRecord]:
        return {arm.key: arm for arm in self.arms}

    def owns(self, arm: str) -> bool:
        """Whether results under this key were made by the study, now or before it changed."""
        return self._part_keys.issuperset(arm.split("-", 3)[:3])

    @cached_property
    def _part_keys(self) -> set[str]:
        return {part.key for part in (*self.parts, *self.earlier_parts)}

    def sealed(self) -> bytes:
        content = json.loads(self.model_dump_json())
        text = json.dumps(content | {"seal": seal_of(content)}, indent=2, ensure_ascii=False)
        return text.encode()


@cache
def library_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in LIBRARIES}


def arm_key(cell: Part, model: Part, method: Part, alpha: float) -> str:
    return f"{cell.key}-{model.key}-{method.key}-{alpha!r}"


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def seal_of(content: dict[str, Any]) -> str:
    """It shows an edit, which could give results the wrong names or the wrong promise.

    The libraries only serve to word a refusal: the keys of the cells vouch for them.
    """
    return digest_of({k: v for k, v in content.items() if k not in ("seal", "libraries")})
