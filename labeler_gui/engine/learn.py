"""Fit the collection model on a bounded set of tagged and approved pictures."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import known, resized, shares, softmax
from .classifier import Lesson, Tagger, self_trained, teach
from .coding import PASSES, Credit
from .contexts import Context, learn_contexts
from .evidence import Evidence, Matches, allowed, code_of, first_memberships, match
from .features import Features, learn_codebook
from .fuzzy import propagate
from .knowledge import Knowledge, Measures, measure
from .meanfield import MeanField
from .model import Model
from .pixels import unary
from .presence import disbelief
from .reference import Reference
from .regression import tag_coefficients
from .settings import Settings
from .steps import Step
from .subject import Subject
from .svm import TRAINING_PIECES, pieces, train_svms
from .threads import each, single_threaded_libraries
from .tuning import with_tuned_sigmas

_Result = tuple[np.ndarray, np.ndarray]  # a picture's (patches, classes) memberships, and a small mask
_APPROVED_WEIGHT, _RESULT_WEIGHT = 3.0, 0.1  # of an approved picture in training, and of a result in the measures
_HARMLESS = 0.02  # the share of pictures that may have a wrong tag before it pays to learn again without them
_LESSON_CELLS, _BATCH = 60_000, 6
_FEEDBACK_WEIGHT = 5.0


@dataclass(frozen=True)
class Teaching:
    """What a user adds to the collection itself."""

    contexts: Sequence[Context] = ()
    library: Model | None = None  # another project's model, in this project's class ids
    measures: Measures | None = None  # positions and relations from a folder of reference pictures


def learn(
    subjects: Sequence[Subject], names: Mapping[int, str], settings: Settings, teaching: Teaching | None = None
) -> Generator[float, None, Model]:
    """Yield the share done, and return the model."""
    single_threaded_libraries()
    teaching = teaching or Teaching()
    start = (teaching.library or Model.empty()).knowing(names, {})
    if not (subjects := [subject for subject in subjects if len(allowed(subject, start))]):
        return start
    return (yield from _Learning(subjects, names, settings.for_learning(), teaching).run())


def fit(subjects: Sequence[Subject], names: Mapping[int, str], settings: Settings) -> Model:
    learning = learn(subjects, names, settings)
    while True:
        try:
            next(learning)
        except StopIteration as done:
            model: Model = done.value
            return model


class _Learning:
    def __init__(
        self, subjects: Sequence[Subject], names: Mapping[int, str], settings: Settings, teaching: Teaching
    ) -> None:
        self.subjects = subjects
        self.settings = settings
        self.teaching = teaching
        self.size = class_slots(names)
        self.model = Model.empty().knowing(names, {})
        self.approved: list[tuple[Subject, Lesson]] = []
        self.passes = 0
        self.planned = 5 + (settings.rounds if settings.inter == "regression" else 1)

    def run(self) -> Generator[float, None, Model]:
        library = self.teaching.library
        if self.settings.preset == "paper":
            codebook = library.codebook if library else learn_codebook([one.description for one in self.subjects])
            self.model = replace(self.model, codebook=codebook)
        described = yield from self._each(lambda _, features: (features.vectors, features.patches, features.summary))
        vectors, patches, summaries = zip(*described, strict=True)
        inputs, blank = np.concatenate(patches), self.model
        matches = yield from self._begin(vectors, np.stack(summaries))
        results = yield from self._round(matches, inputs)
        if self.settings.inter == "regression":
            believed = yield from self._each(lambda row, features: self._believed(row, features, matches[row]))
            if np.mean([new.tags != old.tags for new, old in zip(believed, self.subjects, strict=True)]) > _HARMLESS:
                self.subjects, self.model = believed, blank  # wrong tags have poisoned it, so it starts again
                self.planned += self.passes - 2
                matches = yield from self._begin(vectors, np.stack(summaries))
                results = yield from self._round(matches, inputs)
            for _ in range(self.settings.rounds - 1):
                results = yield from self._round(matches, inputs)
        return self._conclude(results, np.stack(summaries))

    def _begin(self, vectors: Sequence[np.ndarray], summaries: np.ndarray) -> Generator[float, None, list[Matches]]:
        """All that is learned before any self-training."""
        subjects = self.subjects
        library = self.teaching.library
        reference = self._reference(vectors)
        tagger = Tagger.fit(summaries, reference.tags[: len(subjects)])
        self.model = replace(self.model, reference=reference, tagger=tagger)
        matches = yield from self._match(vectors)
        approved = [row for row, subject in enumerate(subjects) if subject.truth is not None]
        lessons = yield from self._each(
            lambda row, features: self._lesson(row, features, matches[row], len(approved)), approved
        )
        self.approved = [(subjects[row], one) for row, one in zip(approved, lessons, strict=True) if len(one.cells)]
        lessons = [lesson for _, lesson in self.approved]
        taught = teach(lessons, len(subjects) - len(approved)) if lessons else library.taught if library else None
        self.model = replace(self.model, taught=taught)
        return matches

    def _round(self, matches: Sequence[Matches], inputs: np.ndarray) -> Generator[float, None, list[_Result]]:
        results = yield from self._each(lambda row, features: self._label(row, features, matches[row]))
        weights = [np.sqrt(s.description.areas) * (1 if s.truth is None else _APPROVED_WEIGHT) for s in self.subjects]
        self._train(inputs, np.concatenate([membership for membership, _ in results]), np.concatenate(weights))
        return results

    def _believed(self, row: int, features: Features, matches: Matches) -> Subject:
        """The picture without the tags that the collection speaks against, unless that would be all of them."""
        subject, tags = self.subjects[row], np.array(self.subjects[row].tags, int)
        kept = tags[disbelief(subject, features, self.model, matches.coefficients, tags) == 0]
        return replace(subject, tags=tuple(kept.tolist()) or subject.tags)

    def _each[R](
        self, work: Callable[[int, Features], R], rows: Sequence[int] | None = None
    ) -> Generator[float, None, list[R]]:
        """Features are made anew for each pass: kept for every picture, they would be most of the memory."""
        rows, results = range(len(self.subjects)) if rows is None else rows, []
        for result in each(lambda row: work(row, Features(self.subjects[row].description, self.model.codebook)), rows):
            results.append(result)
            yield self._share(len(results) / len(rows))
        self.passes += 1
        return results

    def _share(self, of_this_pass: float) -> float:
        return min(1, (self.passes + of_this_pass) / self.planned)

    def _reference(self, vectors: Sequence[np.ndarray]) -> Reference:
        tags = np.array([np.isin(np.arange(self.size), allowed(subject, self.model)) for subject in self.subjects])
        if (background := self.model.knowledge.background) is not None:
            tags[:, background] = False
        keys = np.array([subject.key for subject in self.subjects])
        counts = [len(part) for part in vectors]
        areas = [subject.description.areas for subject in self.subjects]
        if library := self.teaching.library:
            lent = library.reference
            keys = np.append(keys, np.full(len(lent.keys), -1))
            tags = np.vstack([tags, known(lent.tags, np.arange(self.size))])
            vectors = [*vectors, lent.vectors]
            areas = [*areas, lent.areas]
            counts = [*counts, *np.diff(lent.starts)]
        return Reference(keys, tags, np.cumsum([0, *counts]), np.concatenate(vectors), np.concatenate(areas))

    def _match(self, vectors: Sequence[np.ndarray]) -> Generator[float, None, list[Matches]]:
        """Fit the chosen way of propagating between pictures, and apply it to each."""
        subjects, settings, reference = self.subjects, self.settings, self.model.reference
        keys = [subject.key for subject in subjects]
        batches = yield from self._each(
            lambda row, _: tag_coefficients(vectors[row : row + _BATCH], reference, keys[row : row + _BATCH]),
            range(0, len(subjects), _BATCH),
        )
        coefficients = [part for batch in batches for part in batch]
        self._summarise(coefficients)
        if settings.inter == "svm":
            share = TRAINING_PIECES // len(subjects) + 1
            samples = yield from self._each(
                lambda row, features: (
                    np.random.default_rng(row).permutation(pieces(features, settings.svm_patch_size)[0])[:share].copy()
                )
            )
            self.model = replace(self.model, svms=train_svms(samples, reference.tags[: len(subjects)]))
        elif settings.inter != "regression":
            tags, credit = [np.flatnonzero(row) for row in reference.tags], Credit.start(reference)
            codes = yield from self._each(
                lambda row, features: code_of(subjects[row], features, self.model, tags[row], settings)
            )
            for _ in range(PASSES):
                credit = credit.next(codes, reference)
                yield self._share(0)
            self.model = replace(self.model, credit=credit)
        return (
            yield from self._each(
                lambda row, features: match(subjects[row], features, self.model, settings, coefficients[row])
            )
        )

    def _summarise(self, coefficients: Sequence[np.ndarray]) -> None:
        """Each tag's usual peak, and how salient its patches are."""
        tags = self.model.reference.tags[: len(self.subjects)]
        found = [np.maximum(part, 0) for part in coefficients]
        peaks, salience = np.array([part.max(0) for part in found]), np.zeros(tags.shape)
        for row, (subject, part) in enumerate(zip(self.subjects, found, strict=True)):
            areas, saliency = subject.description.areas, subject.description.saliency
            weights = (part**2 + 1e-12) * areas[:, None]
            salience[row] = saliency @ weights / weights.sum(0) - saliency @ areas
        usual = np.array([np.median(peaks[holds, label]) if holds.any() else 0 for label, holds in enumerate(tags.T)])
        knowledge = replace(self.model.knowledge, salience=(salience * tags).sum(0) / np.maximum(tags.sum(0), 1))
        self.model = replace(self.model, peaks=usual, coefficients=np.concatenate(coefficients), knowledge=knowledge)

    def _propagated(self, subject: Subject, features: Features, matches: Matches) -> tuple[Evidence, Step]:
        evidence = first_memberships(subject, matches, features, self.model, self.settings)
        quick, steps = replace(self.settings, max_iterations=3), [evidence.step]
        if self.settings.fuzzy:
            steps += propagate(evidence.step, features.description, self.model.knowledge, evidence.thinness, quick)
        return evidence, steps[-1]

    def _label(self, row: int, features: Features, matches: Matches) -> _Result:
        """A picture's result, after a quick CRF on its thumbnail."""
        subject, description = self.subjects[row], features.description
        if subject.truth is not None:
            return description.pooled(shares(subject.truth, self.size, description.grid)), subject.truth
        marginals = np.ones((*description.grid, 1), np.float32)
        if len(matches.labels) > 1:
            evidence, step = self._propagated(subject, features, matches)
            thumbnail = description.thumbnail
            field = MeanField(
                thumbnail,
                unary(step, evidence, features, subject.touches).probabilities(thumbnail.shape),
                max(thumbnail.shape) / 8,
                8,
                1,
                1,
            )
            for _ in range(4 * (self.model.classifier is not None)):
                field.step(_FEEDBACK_WEIGHT)
            marginals = resized(field.marginals, description.grid)
        memberships = np.zeros((len(description.areas), self.size), np.float32)
        memberships[:, matches.labels] = description.pooled(marginals.reshape(-1, len(matches.labels)))
        return memberships, matches.labels[marginals.argmax(2)].astype(np.uint8)

    def _train(self, inputs: np.ndarray, memberships: np.ndarray, weights: np.ndarray) -> None:
        library = self.teaching.library
        if library and library.memberships is not None:
            lent = known(library.memberships, np.arange(self.size))
            memberships = np.vstack([memberships, lent])
            if self.settings.preset == "best":  # where the vectors that are matched are also the classifier's inputs
                inputs = self.model.reference.vectors
                weights = np.append(weights, np.sqrt(library.reference.areas))
        classifier = self_trained(inputs, memberships[: len(inputs)], weights) if memberships.any() else None
        self.model = replace(self.model, classifier=classifier, memberships=memberships.astype(np.float16))

    def _lesson(self, row: int, features: Features, matches: Matches, lessons: int) -> Lesson:
        """Cells of an approved picture, with what its matches alone say: the classifier has already seen the answer."""
        truth, description = self.subjects[row].truth, features.description
        assert truth is not None
        covered = shares(truth, self.size, description.grid)
        cells = np.random.default_rng(row).permutation(np.flatnonzero(covered.sum(1) > 0.5))[: _LESSON_CELLS // lessons]
        alone = first_memberships(
            self.subjects[row], matches, features, replace(self.model, classifier=None), self.settings
        ).step.score
        from_tags = np.log(description.cover[cells] @ softmax(alone) + 1e-6)
        return Lesson(features.rich_cells[cells].astype(np.float16), covered[cells], matches.labels, from_tags)

    def _conclude(self, results: Sequence[_Result], summaries: np.ndarray) -> Model:
        """Measure the concepts and contexts. A result counts by its confidence, and less than an approved mask."""
        subjects, reference, library = self.subjects, self.model.reference, self.teaching.library
        tags = reference.tags[: len(subjects)]
        weights = [
            _RESULT_WEIGHT * reference.confidence(np.flatnonzero(row)).min(initial=1) if subject.truth is None else 1
            for subject, row in zip(subjects, tags, strict=True)
        ]
        measures = measure(zip((mask for _, mask in results), weights, strict=True), self.size)
        for more in (library and library.knowledge.measures, self.teaching.measures):
            measures = measures + more if more else measures
        knowledge: Knowledge = replace(self.model.knowledge, measures=measures)
        areas = np.array(
            [subject.description.areas @ part for subject, (part, _) in zip(subjects, results, strict=True)]
        )
        if library and library.contexts and not self.teaching.contexts and len(library.reference.keys) > len(subjects):
            return replace(self.model, knowledge=knowledge, contexts=library.contexts)
        contexts = learn_contexts(areas, tags, summaries, knowledge, self.teaching.contexts)
        if not self.teaching.contexts:  # a person's own choice of σ stands
            contexts = with_tuned_sigmas(contexts, self.approved, self.model.codebook, self.settings)
        return replace(self.model, knowledge=knowledge, contexts=contexts)


def class_slots(names: Mapping[int, str]) -> int:
    """The length of a per-class array: every id so far, and one entry for those to come."""
    return max(names, default=-1) + 2
