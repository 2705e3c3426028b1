"""Every choice that changes a result. The command line, the settings panel and the cache keys derive from it."""

from collections.abc import Mapping
from dataclasses import Field, asdict, dataclass, field, fields, replace
from typing import Any

from ..errors import LabelerError

STAGES = ("describe", "learn", "fuzzy", "regions", "refine")


def _setting(default: Any, stage: str, title: str, help: str, **allowed: Any) -> Any:
    return field(default=default, metadata={"stage": stage, "title": title, "help": help, **allowed})


@dataclass(frozen=True)
class Settings:
    preset: str = _setting(
        "best",
        "describe",
        "Preset",
        "best: DINOv2 features. paper: Felzenszwalb patches with SIFT and Lab words, and no download.",
        choices=("best", "paper"),
    )
    patches: int = _setting(32, "describe", "Patches", "Patches a picture under the best preset.", range=(4, 120))
    inter: str = _setting(
        "regression",
        "learn",
        "Between images",
        "How tags are propagated from one picture to another.",
        choices=("regression", "bilayer", "onelayer", "svm"),
    )
    rounds: int = _setting(4, "learn", "Self-training rounds", "Times that the classifier is fitted.", range=(1, 10))
    svm_patch_size: int = _setting(
        400,
        "learn",
        "SVM patch size",
        "The SVM baseline cuts patches to this many pixels of a 320 × 213 picture.",
        range=(50, 100_000),
    )
    word_evidence: bool = _setting(
        True,
        "learn",
        "Word evidence",
        "Look for an object by its name, with a ResNet, while the collection has few pictures of it.",
    )
    fuzzy: bool = _setting(
        True,
        "learn",
        "Fuzzy propagation",
        "Propagate within the picture, by position and relations. Self-training learns from that too.",
    )
    position_share: float = _setting(
        0.7, "fuzzy", "Position share (λ)", "How much position counts; relations get the rest.", range=(0.0, 1.0)
    )
    strength: float = _setting(
        1.0,
        "fuzzy",
        "Strength (γ)",
        "The weight of position and relations against the evidence. It grows where evidence is thin. Best preset only.",
        range=(0.0, 10.0),
    )
    tolerance: float = _setting(
        0.0005, "fuzzy", "Tolerance (ε)", "Stop when the mean change in membership falls below this.", range=(0.0, 1.0)
    )
    max_iterations: int = _setting(50, "fuzzy", "Most iterations", "Stop after this many in any case.", range=(1, 200))
    neighbours: int = _setting(
        3, "regions", "Neighbours (k)", "Patches averaged to start each KNN-FCM centre.", range=(1, 20)
    )
    refine: str = _setting(
        "context",
        "refine",
        "Refinement",
        "The CRF that fits the labels to the picture's edges.",
        choices=("context", "dense", "pydensecrf", "none"),
    )
    steps: int = _setting(5, "refine", "Mean-field steps", "Iterations of the CRF.", range=(1, 20))
    appearance_weight: float = _setting(
        4.0, "refine", "Appearance weight", "How much nearby pixels of one colour agree.", range=(0.0, 20.0)
    )
    appearance_sigma: float = _setting(
        0.1,
        "refine",
        "Appearance reach (σ)",
        "As a share of the long side. Each context scales it.",
        range=(0.01, 1.0),
    )
    colour_sigma: float = _setting(
        5.0, "refine", "Colour reach", "Colour levels that count as alike.", range=(1.0, 100.0)
    )
    smoothness_weight: float = _setting(
        3.0, "refine", "Smoothness weight", "How much adjacent pixels agree.", range=(0.0, 10.0)
    )
    context_weight: float = _setting(
        1.0,
        "refine",
        "Context weight (η)",
        "How much a context favours its own classes. It shrinks where evidence is strong.",
        range=(0.0, 5.0),
    )
    compatibility: float = _setting(
        0.1,
        "refine",
        "Compatibility (ρ)",
        "How much co-occurrence lowers the penalty between two classes.",
        range=(0.0, 1.0),
    )
    temperature: float = _setting(
        2.0, "refine", "Context temperature", "How far the pixels may move q(context).", range=(0.0, 20.0)
    )  # fmt: skip

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check(setting, getattr(self, setting.name))

    def changed(self, values: Mapping[str, Any]) -> Settings:
        """These settings with some replaced. A change of preset first brings that preset's own choices."""
        if unknown := set(values) - {setting.name for setting in fields(self)}:
            raise LabelerError(f"There is no setting called {min(unknown)!r}.")
        if values.get("preset", self.preset) == self.preset:
            return replace(self, **values)
        defaults = {name: getattr(Settings(), name) for name in _PAPER}
        return replace(self, **{**(_PAPER if values["preset"] == "paper" else defaults), **values})

    def up_to(self, stage: str) -> tuple[Any, ...]:
        """The values that a stage's result depends on: its own and those of the stages before it."""
        last = STAGES.index(stage)
        return tuple(getattr(self, s.name) for s in fields(self) if STAGES.index(s.metadata["stage"]) <= last)

    def for_learning(self) -> Settings:
        """The collection is learned with the preset's own later stages, so that changing those needs no new model."""
        own = {s.name: getattr(self, s.name) for s in fields(self) if s.metadata["stage"] in STAGES[:2]}
        return Settings().changed(own)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


_PAPER = {"inter": "bilayer", "tolerance": 0.1}


def _check(setting: Field[Any], value: Any) -> None:
    kinds = (int, float) if setting.type is float else (setting.type,)
    if choices := setting.metadata.get("choices"):
        wanted, valid = "one of " + ", ".join(choices), value in choices
    elif limits := setting.metadata.get("range"):
        wanted = f"a {('whole ' if setting.type is int else '')}number from {limits[0]} to {limits[1]}"
        valid = type(value) in kinds and limits[0] <= value <= limits[1]
    else:
        wanted, valid = "true or false", type(value) is bool
    if not valid:
        raise LabelerError(f"The setting {setting.name} must be {wanted}, not {value!r}.")
