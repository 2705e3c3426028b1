"""Bi-layer sparse coding, and Eq. 5's propagation between pictures (FCLP, section 3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .arrays import known, unit
from .kernels import kernel
from .reference import Loans, Reference

_ATOMS, _ITERATIONS = 64, 60
_LAMBDA_1, _LAMBDA_2 = 0.02, 0.05
_MERGED = 3
_LENT, _BALANCE, _SHARPNESS = 0.5, 0.6, 1.3
PASSES = 16


@dataclass(frozen=True)
class Code:
    """How one picture's candidate regions are rebuilt from other pictures' patches."""

    members: np.ndarray  # (candidates, patches): each patch alone, then each with its most similar neighbours
    atoms: np.ndarray  # (candidates, n) indices into the reference
    alphas: np.ndarray  # (candidates, n)

    def gathered(self, reference: Reference, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Eq. 5, second line: (patches, labels), from the atoms' label vectors `z`, and so from shared tags alone."""
        return self.members.T @ self._credit(reference, z, labels).sum(1) / self.members.sum(0)[:, None]

    def lend(self, received: np.ndarray, own: np.ndarray) -> None:
        """Eq. 5, first line: each atom that was used receives the label vector of the region that it helped rebuild."""
        rows, columns = np.nonzero(self.alphas)
        regions = self.members @ own / self.members.sum(1, keepdims=True)
        np.add.at(received, self.atoms[rows, columns], _LENT * self.alphas[rows, columns, None] * regions[rows])

    def loans(self, reference: Reference, z: np.ndarray, labels: np.ndarray) -> Loans:
        patches = self.members.shape[1]
        return Loans.largest(self.atoms[:patches], self._credit(reference, z, labels)[:patches].transpose(0, 2, 1))

    def _credit(self, reference: Reference, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(candidates, n, labels). β weighs an atom by its share of its picture."""
        owners = reference.owners[self.atoms]
        beta = np.sqrt(reference.areas[self.atoms] * np.diff(reference.starts)[owners])
        return (self.alphas * beta)[..., None] * z[self.atoms[..., None], np.minimum(labels, z.shape[1] - 1)]


@dataclass(frozen=True)
class Credit:
    """Eq. 5's state for every reference patch, each (patches, classes)."""

    z: np.ndarray  # label vectors that sum to 1
    received: np.ndarray  # by the first line

    @staticmethod
    def start(reference: Reference) -> Credit:
        tags = reference.tags[reference.owners].astype(np.float32)
        return Credit(tags / np.maximum(tags.sum(1, keepdims=True), 1), np.zeros_like(tags))

    def next(self, codes: Sequence[Code], reference: Reference) -> Credit:
        """One pass of Eq. 5 over the reference's first pictures."""
        spans = [slice(*pair) for pair in pairwise(reference.starts)]
        lent = Credit(self.z, np.zeros_like(self.z))
        for code, span in zip(codes, spans, strict=False):
            code.lend(lent.received, self.z[span])
        z = self.z.copy()
        for row, code in enumerate(codes):
            if len(tags := np.flatnonzero(reference.tags[row])):
                memberships = lent.initial_membership(code, reference, row, tags, reference.areas[spans[row]])
                z[spans[row], tags] = memberships / memberships.sum(1, keepdims=True)
        return Credit(z, lent.received)

    def initial_membership(
        self, code: Code, reference: Reference, row: int | None, tags: np.ndarray, areas: np.ndarray
    ) -> np.ndarray:
        """w⁰ = z / max z. A tag's credit is first weighed against its mean here, or common tags would take all."""
        credit = code.gathered(reference, self.z, tags)
        if row is not None and len(received := self.received[reference.starts[row] : reference.starts[row + 1]]) == len(
            credit
        ):
            credit += known(received, tags)
        z = ((credit + 0.002) / (areas @ credit + 0.02) ** _BALANCE) ** _SHARPNESS
        return z / z.max(1, keepdims=True)


def encode(
    vectors: np.ndarray, centroids: np.ndarray, labels: np.ndarray, reference: Reference, key: int, layers: int
) -> Code:
    """Minimise ½‖y − Aα‖² + λ₁‖α‖₁ + λ₂ Σ ‖α of one picture‖₂ with α ≥ 0, over the atoms most like each y."""
    members = _candidates(vectors, centroids)
    tags = known(reference.tags, labels)
    usable = np.flatnonzero((tags.any(1) & ((reference.keys != key) | (key < 0)))[reference.owners])
    if not (count := min(_ATOMS, len(usable))):
        return Code(members, np.zeros((len(members), 0), int), np.zeros((len(members), 0), np.float32))
    cosines = unit(members @ vectors) @ reference.vectors[usable].T
    nearest = np.sort(np.argpartition(-cosines, count - 1, axis=1)[:, :count], axis=1)
    atoms, alphas = usable[nearest], np.zeros(nearest.shape, np.float32)
    for row, chosen in enumerate(atoms):
        basis = reference.vectors[chosen]
        alphas[row] = sparse_group_lasso(
            basis @ basis.T,
            cosines[row, nearest[row]],
            reference.owners[chosen],
            _LAMBDA_1,
            _LAMBDA_2 * (layers - 1),
            _ITERATIONS,
        )
    return Code(members, atoms, alphas)


def _candidates(vectors: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    closeness = vectors @ vectors.T - 3 * np.linalg.norm(centroids[:, None] - centroids, axis=2)
    merged = np.zeros_like(closeness)
    np.put_along_axis(merged, np.argsort(-closeness, axis=1)[:, :_MERGED], 1, axis=1)
    return np.vstack([np.eye(len(vectors), dtype=np.float32), merged])


@kernel
def sparse_group_lasso(
    gram: np.ndarray, cosines: np.ndarray, groups: np.ndarray, l1: float, l2: float, iterations: int
) -> np.ndarray:
    """FISTA, given AᵀA and Aᵀy. Atoms of one group are adjacent."""
    count, bound = cosines.size, 1e-9
    for i in range(count):
        bound = max(bound, np.abs(gram[i]).sum())
    alpha = np.zeros(count, np.float32)
    ahead = np.zeros(count, np.float32)
    new = np.zeros(count, np.float32)
    for iteration in range(iterations):
        for i in range(count):
            gradient = -cosines[i]
            for j in range(count):
                gradient += gram[i, j] * ahead[j]
            new[i] = max(ahead[i] - (gradient + l1) / bound, 0)
        first, squares = 0, 0.0
        for i in range(count):
            squares += new[i] ** 2
            if i == count - 1 or groups[i + 1] != groups[i]:
                shrink = max(1 - l2 / bound / (np.sqrt(squares) + 1e-12), 0)
                for j in range(first, i + 1):
                    new[j] *= shrink
                first, squares = i + 1, 0.0
        for i in range(count):
            ahead[i] = new[i] + iteration / (iteration + 3) * (new[i] - alpha[i])
            alpha[i] = new[i]
    return alpha
