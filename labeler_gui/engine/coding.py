"""Bi-layer sparse coding, and Eq. 5's propagation between pictures (FCLP, section 3.3)."""

from dataclasses import dataclass

import numpy as np

from .arrays import known, unit
from .reference import Loans, Reference
from .simd import kernel

_ATOMS, _ITERATIONS = 64, 60
_LAMBDA_1, _LAMBDA_2 = 0.02, 0.05
_MERGED = 3
_GAIN = 30.0


@dataclass(frozen=True)
class Code:
    """How one picture's candidate regions are rebuilt from other pictures' patches."""

    members: np.ndarray  # (candidates, patches): each patch alone, then each with its most similar neighbours
    atoms: np.ndarray  # (candidates, n) indices into the reference
    alphas: np.ndarray  # (candidates, n)
    shared: np.ndarray  # (candidates, n, labels): each atom's credit to the tags that its picture shares with this one

    def gathered(self, reference: Reference) -> np.ndarray:
        """Eq. 5, second line: (patches, labels). β is an atom's share of its picture, against the mean share."""
        beta = np.sqrt(reference.areas * np.diff(reference.starts)[reference.owners])
        credit = np.einsum("cn,cnl->cl", self.alphas * beta[self.atoms], self.shared)
        return self.members.T @ credit / self.members.sum(0)[:, None]

    def lend(self, received: np.ndarray, labels: np.ndarray) -> None:
        """Eq. 5, first line: add to the (reference patches, classes) credit of the atoms that were used."""
        np.add.at(received, (self.atoms[..., None], labels), self.alphas[..., None] * self.shared / 2)

    def loans(self) -> Loans:
        patches = self.members.shape[1]
        return Loans.largest(self.atoms[:patches], (self.alphas[..., None] * self.shared)[:patches].transpose(0, 2, 1))


def encode(
    vectors: np.ndarray, centroids: np.ndarray, labels: np.ndarray, reference: Reference, key: int, layers: int
) -> Code:
    """Minimise ½‖y − Aα‖² + λ₁‖α‖₁ + λ₂ Σ ‖α of one picture‖₂ with α ≥ 0, over the atoms most like each y."""
    members = _candidates(vectors, centroids)
    tags = known(reference.tags, labels)
    usable = np.flatnonzero((tags.any(1) & ((reference.keys != key) | (key < 0)))[reference.owners])
    targets = unit(members @ vectors)
    cosines = targets @ reference.vectors[usable].T
    count = min(_ATOMS, len(usable))
    nearest = (
        np.sort(np.argpartition(-cosines, count - 1, axis=1)[:, :count], axis=1)
        if count
        else np.zeros((len(members), 0), int)
    )
    atoms, alphas = usable[nearest], np.zeros(nearest.shape, np.float32)
    for row, chosen in enumerate(atoms if count else []):
        basis = reference.vectors[chosen]
        alphas[row] = sparse_group_lasso(
            basis @ basis.T,
            cosines[row, nearest[row]],
            reference.owners[chosen],
            _LAMBDA_1,
            _LAMBDA_2 * (layers - 1),
            _ITERATIONS,
        )
    shared = tags[reference.owners[atoms]].astype(np.float32)
    return Code(members, atoms, alphas, shared / np.maximum(shared.sum(2, keepdims=True), 1))


def initial_membership(credit: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """w⁰ = z / max z, where z starts as the picture's tag vector and gains Eq. 5's credit."""
    z = 1 + _GAIN * credit / np.sqrt(areas @ credit + 0.02)
    return z / z.max(1, keepdims=True)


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
    alpha, ahead, new = np.zeros(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.float32)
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
