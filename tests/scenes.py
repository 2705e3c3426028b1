"""Made-up pictures whose masks are known."""

import numpy as np
from PIL import Image

NAMES = ["background", "sky", "grass", "ball"]
SKY, GRASS, BALL = 1, 2, 3


def scene(seed, shape=(96, 128)):
    """Sky over grass, and for even seeds a red ball. Returns the picture and its mask."""
    random = np.random.default_rng(seed)
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    mask = np.where(y < random.uniform(0.3, 0.5) + random.uniform(-0.2, 0.2) * x, SKY, GRASS).astype(np.uint8)
    if seed % 2 == 0:
        mask[np.hypot(y - random.uniform(0.55, 0.7), (x - random.uniform(0.3, 0.7)) * shape[1] / shape[0]) < 0.2] = BALL
    colours = np.array([[0, 0, 0], [130, 180, 240], [60, 140, 50], [210, 40, 40]]) + random.integers(-15, 15, (4, 3))
    grain = random.normal(size=(*shape, 1)) * np.array([0, 1, 18, 3])[mask, None]
    return np.clip(colours[mask] + grain, 0, 255).astype(np.uint8), mask


def tags_of(mask):
    return [NAMES[label] for label in np.unique(mask)]


def write_scenes(folder, count, shape=(96, 128)):
    rows = ["image,tags"]
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for seed in range(count):
        image, mask = scene(seed, shape)
        Image.fromarray(image).save(folder / "images" / f"{seed}.png")
        Image.fromarray(mask).save(folder / "masks" / f"{seed}.png")
        rows.append(f"{seed}.png,{';'.join(tags_of(mask))}")
    (folder / "tags.csv").write_text("\n".join(rows))
    (folder / "classes.txt").write_text("\n".join(NAMES))
    return folder


def random_mask(seed, shape, labels):
    """Blobs with holes, single pixels and ragged edges."""
    random = np.random.default_rng(seed)
    coarse = random.choice(labels, (shape[0] // 7 + 1, shape[1] // 7 + 1)).repeat(7, 0).repeat(7, 1)
    return np.where(random.random(shape) < 0.04, random.choice(labels, shape), coarse[: shape[0], : shape[1]]).astype(
        np.uint8
    )


def read_mask(path):
    return np.asarray(Image.open(path))
