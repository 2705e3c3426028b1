"""Pictures that are copies of one another, also resized or recompressed."""

from collections.abc import Sequence

import numpy as np

from ..engine.threads import each
from ..errors import ImageError
from ..formats.pictures import read_picture
from ..project.project import Project
from .learning import read_digests
from .picture import cache_key
from .progress import Job, Progress, gather
from .workers import Failures

_SIDE, _NEIGHBOURS = 16, 6
_MOST_DIFFERENCE, _LEAST_CONTRAST = 0.12, 8.0  # a copy differs by less than this share of the picture's contrast
# From RGB to brightness and two colour differences. Those count for a fifth, because JPEG keeps them so coarsely.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SPACE = np.stack([_LUMA, *(np.eye(3, dtype=np.float32)[::2] - _LUMA) / 5], 1)


def find_duplicates(project: Project, pictures: Sequence[int], failures: Failures) -> Job[list[list[int]]]:
    prints: dict[int, bytes] = {}

    def read(picture: int) -> None:
        try:
            prints[picture] = _fingerprint(project, picture)
        except ImageError as error:
            failures[picture] = str(error)

    yield from read_digests(project, pictures)
    yield from gather("Comparing pictures", each(read, pictures), len(pictures), lambda _: None)
    readable = [picture for picture in pictures if picture in prints]
    planes = np.frombuffer(b"".join(prints[picture] for picture in readable), np.uint8).reshape(-1, _SIDE, _SIDE, 3)
    return [[readable[row] for row in group] for group in (yield from alike(planes))]


def alike(prints: np.ndarray) -> Job[list[list[int]]]:
    """Groups of rows. A k-d tree on the lowest frequencies offers a few neighbours each, so time is near linear."""
    from scipy.fft import dct
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if len(prints) < 2:
        return []
    waves = dct(np.eye(_SIDE, dtype=np.float32), norm="ortho", axis=0)[:4]
    lowest = (waves @ prints[..., 1] @ waves.T).reshape(len(prints), -1)[:, [0, 1, 2, 3, 4, 5, 6, 8, 9, 12]]
    tree, pairs = KDTree(lowest), []
    for rows in np.array_split(np.arange(len(prints)), len(prints) // 500 + 1):
        near = tree.query(lowest[rows], min(_NEIGHBOURS, len(prints)), eps=0.5)[1]
        own, others = (prints[part].reshape(*part.shape, -1, 3) @ _SPACE for part in (rows[:, None], near))
        difference = np.sqrt(((own - others) ** 2).sum((2, 3)) / _SIDE**2)
        contrast = np.maximum(np.sqrt(own.var(2).sum(2)), _LEAST_CONTRAST)
        row, column = np.nonzero(difference < _MOST_DIFFERENCE * contrast)
        pairs.append(np.stack([rows[row], near[row, column]]))
        yield Progress("Finding duplicates", int(rows[-1]), len(prints))
    edges = np.hstack(pairs)
    groups = connected_components(
        coo_array((np.ones(edges.shape[1]), edges), shape=(len(prints),) * 2), directed=False
    )[1]
    order = np.argsort(groups, kind="stable")
    return [group.tolist() for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(group) > 1]


def _fingerprint(project: Project, picture: int) -> bytes:
    from PIL import Image

    key = cache_key(digest := project.files[picture].digest, "print")
    if not (digest and (stored := project.cache.get("prints", key))):
        image = Image.fromarray(read_picture(project.path(picture), at_least=16 * _SIDE).pixels)
        project.cache.put("prints", key, stored := image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).tobytes())
    return stored
