"""What is known of a concept before any picture is seen. The table is model-labelled, from general knowledge."""

import csv
from dataclasses import dataclass
from functools import cache

from ..names import folded
from ..paths import resource


@dataclass(frozen=True)
class Concept:
    name: str
    is_object: bool  # or else a surface
    position: tuple[float, ...]  # top, middle, bottom
    size: float  # the usual share of a picture
    look: frozenset[str]  # its usual colours, and its texture
    relations: frozenset[tuple[str, str]]  # such as ("above", "road")
    imagenet: tuple[int, ...]  # the ImageNet classes that show it


@cache
def vocabulary() -> dict[str, Concept]:
    """Each concept under its name and its synonyms."""
    concepts: dict[str, Concept] = {}
    with resource("vocabulary.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            spans = [span.split("-") for span in row["imagenet"].split()]
            concept = concepts[row["name"]] = Concept(
                row["name"],
                row["kind"] == "object",
                (float(row["top"]), float(row["middle"]), float(row["bottom"])),
                float(row["size"]),
                frozenset(row["look"].split()),
                frozenset(relation.partition(" ")[::2] for relation in row["relations"].split(";") if relation),
                tuple(index for span in spans for index in range(int(span[0]), int(span[-1]) + 1)),
            )
            for synonym in filter(None, row["synonyms"].split(";")):
                concepts.setdefault(synonym, concept)
    return concepts


@cache
def concept(name: str) -> Concept | None:
    """The concept that a class's name means, as a plural too, or failing that its last word ("brown cow")."""
    words = folded(name).replace("_", " ").split()
    for phrase in (" ".join(words), *words[-1:]):
        for plural, singular in (("", ""), ("s", ""), ("es", ""), ("ies", "y")):
            if phrase.endswith(plural) and (form := phrase.removesuffix(plural) + singular) in vocabulary():
                return vocabulary()[form]
    return None
