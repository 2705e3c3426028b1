"""First memberships: what other pictures, and knowledge of the concepts, say of each patch. They hold no position."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import TINY, known, sigmoid, softmax
from .coding import Code, Credit, encode
from .features import Features
from .model import Model
from .presence import disbelief
from .priors import by_look, by_word
from .reference import Loans
from .regression import regression_loans
from .settings import Settings
from .steps import EVIDENCE, KNOWLEDGE, Step, Terms, total
from .subject import Subject

_MATCH, _CLASSIFIER, _KEPT = 6.0, 8.0, 0.7  # the weights of matches, of the classifier, and of matches beside it
_SALIENCY, _SALIENCY_LATER = 2.0, 4.0  # it later keeps a class off the ground that always comes with it
_MIDDLE, _OBJECT = 0.4, 0.4
_BESIDE_OBJECTS, _BESIDE_SURFACES = 0.56, 0.1  # background's level, where a tag's best match has 1
_THIN_BESIDE_OBJECTS, _THIN_BESIDE_SURFACES = 1.3, 2.0  # and the logits that it loses where evidence is thin
_WORD_BELOW = 0.6  # the confidence under which a tag's word is looked for
_SHARPNESS = 2.0  # a share must be won, and not gathered from crumbs
_LEAST_SHARE, _MORE_WHEN_THIN, _DISBELIEF = 0.03, 0.08, 2.0
_PEAK_FLOOR, _TRUST_AT, _TRUST_SLOPE = 0.5, 0.35, 15.0
_MOST_CANDIDATES = 12


@dataclass(frozen=True)
class Matches:
    """A picture's evidence before any classifier."""

    labels: np.ndarray  # its tags, then background
    terms: Terms
    trust: np.ndarray  # (labels,) from 0 to 1: low where the collection speaks against a tag, and for background
    thinness: float  # 1 where the collection says nothing of these tags
    coefficients: np.ndarray  # of the tag regression


@dataclass(frozen=True)
class Evidence:
    step: Step
    detail: np.ndarray  # (cells, labels): the classifiers' logits for each cell
    thinness: float


def allowed(subject: Subject, model: Model) -> np.ndarray:
    """A tagged picture's labels: its tags and those of its hints, then background."""
    background = model.knowledge.background
    tags = sorted({*subject.tags, *(touch.label for touch in subject.touches)} - {background})
    return np.array(tags + ([background] if background is not None else []), int)


def match(subject: Subject, features: Features, model: Model, settings: Settings, coefficients: np.ndarray) -> Matches:
    """Propagate between pictures by the chosen method."""
    labels, description = allowed(subject, model), subject.description
    is_tag = labels != model.knowledge.background
    tags = labels[is_tag]
    confidence, trust = model.reference.confidence(tags, subject.key), np.zeros(len(labels))
    thinness = float(1 - confidence.mean()) if len(tags) else 0.0
    objectness = model.knowledge.objectness(tags, confidence)
    on_objects = float(objectness.min(initial=1))
    level = _BESIDE_SURFACES + (_BESIDE_OBJECTS - _BESIDE_SURFACES) * on_objects
    evidence, prior = np.zeros((2, len(description.areas), len(labels)), np.float32)
    if settings.inter == "regression":
        found, usual = np.maximum(known(coefficients, tags), 0), known(model.peaks, tags)
        evidence[:, is_tag] = _MATCH * confidence * found / (np.maximum(found.max(0), _PEAK_FLOOR * usual) + TINY)
        trust[is_tag] = 1 - confidence * sigmoid(_TRUST_SLOPE * (_TRUST_AT - (found.max(0) + TINY) / (usual + TINY)))
        salience = description.saliency[:, None] - _MIDDLE
        weight = _SALIENCY + (_SALIENCY_LATER - _SALIENCY) * confidence
        prior[:, is_tag] = weight * salience * (2 * objectness - 1) + (1 - confidence) * _MATCH * _MIDDLE
        prior[:, is_tag] += _concept_knowledge(subject, features, model, tags, confidence, settings)
        when_thin = on_objects * (_THIN_BESIDE_OBJECTS + 1.1 * salience) + (1 - on_objects) * _THIN_BESIDE_SURFACES
        prior[:, ~is_tag] = _MATCH * level - thinness * when_thin
    elif len(tags):
        evidence[:, is_tag] = found = _baseline(subject, features, model, tags, settings)
        prior[:, ~is_tag] = found.min() + level * np.ptp(found) - 0.01
    return Matches(labels, {EVIDENCE: evidence, KNOWLEDGE: prior}, trust, thinness, coefficients)


def first_memberships(
    subject: Subject, matches: Matches, features: Features, model: Model, settings: Settings
) -> Evidence:
    """Add the classifiers to the matches, and give each trusted tag a small share of the picture."""
    labels = matches.labels
    terms = dict(matches.terms)
    trust = matches.trust
    description = features.description
    detail = np.zeros((len(description.cover), len(labels)), np.float32)
    if settings.inter == "regression" and model.classifier:
        terms = {name: _KEPT * term for name, term in terms.items()}
        learned = np.isin(labels, model.learned)  # a new class has only its matches to go by
        terms[EVIDENCE] += _CLASSIFIER * np.where(learned, model.classifier.scores(features.patches, labels), _MIDDLE)
        detail += _CLASSIFIER * model.classifier.scores(features.cells, labels)
        unbelief = disbelief(subject, features, model, matches.coefficients, labels)
        terms[EVIDENCE] -= _DISBELIEF * unbelief
        trust = trust * (unbelief == 0)
    usual = [concept.size if concept else 1 for concept in model.knowledge.concepts(labels)]
    share = np.minimum(_LEAST_SHARE + _MORE_WHEN_THIN * matches.thinness, usual) * trust * (trust > 0.5)
    terms[KNOWLEDGE] = terms[KNOWLEDGE] + _share_bias(total(terms), description.areas, share)
    thinness = matches.thinness
    if taught := model.taught:
        seen = float(known(taught.seen, labels).min())
        kept, thinness = 1 + (taught.tag_gain - 1) * seen, thinness * (1 - seen)
        scores = taught.gain * taught.scores(features.rich_cells, labels)
        terms = {name: kept * term for name, term in terms.items()}
        terms[EVIDENCE] += description.pooled(scores)
        detail = kept * detail + scores
    return Evidence(Step("first", 0, labels, terms, softmax(total(terms))), detail, thinness)


def untagged_memberships(features: Features, model: Model) -> Evidence:
    """With no tags, the classifiers choose among all learned classes. The likeliest dozen go on."""
    assert model.classifier is not None
    labels = model.learned
    detail = _CLASSIFIER * 1.3 * model.classifier.scores(features.cells, labels)
    if taught := model.taught:
        weight = known(taught.seen, labels) * taught.share
        detail += weight * (taught.untagged_gain * taught.linear.scores(features.rich_cells, labels) - detail)
    likely = np.sort(
        np.argsort(-np.sqrt(softmax(detail)).sum(0) - 50 * softmax(detail).max(0), kind="stable")[:_MOST_CANDIDATES]
    )
    detail = np.ascontiguousarray(detail[:, likely], np.float32)
    scores = features.description.pooled(detail)
    return Evidence(Step("first", 0, labels[likely], {EVIDENCE: scores}, softmax(scores)), detail, 0.0)


def with_loans(evidence: Evidence, subject: Subject, features: Features, model: Model, settings: Settings) -> Evidence:
    """Note in the first step which patches of other pictures lent each label."""
    labels, loans = evidence.step.labels, None
    if settings.inter in ("bilayer", "onelayer") and subject.tags and model.credit:
        loans = code_of(subject, features, model, labels, settings).loans(model.reference, model.credit.z, labels)
    elif settings.inter == "regression":
        loans = regression_loans(features.vectors, model.reference, subject.key, labels)
    return replace(evidence, step=replace(evidence.step, notes=_notes(loans, model))) if loans else evidence


def code_of(subject: Subject, features: Features, model: Model, labels: np.ndarray, settings: Settings) -> Code:
    layers = 2 if settings.inter == "bilayer" else 1
    return encode(features.vectors, subject.description.centroids, labels, model.reference, subject.key, layers)


def _notes(loans: Loans, model: Model) -> dict[str, np.ndarray]:
    rows = model.reference.owners[loans.patches]
    return {
        "lender_images": model.reference.keys[rows],
        "lender_patches": loans.patches - model.reference.starts[rows],
        "loans": loans.weights,
    }


def _baseline(subject: Subject, features: Features, model: Model, tags: np.ndarray, settings: Settings) -> np.ndarray:
    """log w⁰ by the paper's methods."""
    if settings.inter == "svm":
        return (
            3 * model.svms.decisions(features, tags, settings.svm_patch_size)
            if model.svms
            else np.zeros((len(features.vectors), len(tags)))
        )
    code, reference = code_of(subject, features, model, tags, settings), model.reference
    credit = model.credit or Credit.start(reference)
    return np.log(
        credit.initial_membership(code, reference, reference.row(subject.key), tags, subject.description.areas)
    )


def _concept_knowledge(
    subject: Subject, features: Features, model: Model, tags: np.ndarray, confidence: np.ndarray, settings: Settings
) -> np.ndarray:
    """(patches, tags): the vocabulary's word, which fades as the collection's evidence for a tag grows."""
    term = np.zeros((len(subject.description.areas), len(tags)), np.float32)
    for column, concept in enumerate(model.knowledge.concepts(tags)):
        if concept:
            term[:, column] = by_look(concept, features) - _OBJECT * concept.is_object
            wanted = settings.word_evidence and settings.preset == "best" and confidence[column] < _WORD_BELOW
            if wanted and subject.words and concept.imagenet and (words := subject.words()) is not None:
                term[:, column] += by_word(concept, words, features)
    return (1 - confidence) * term


def _share_bias(scores: np.ndarray, areas: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    bias = np.zeros(scores.shape[1], np.float32)
    for _ in range(6 * bool(wanted.any())):
        bias += np.clip(
            np.log((wanted + 1e-9) / (areas @ softmax(_SHARPNESS * (scores + bias)) + 1e-9)) / _SHARPNESS, 0, 1
        ) * (wanted > 0)
    return bias
