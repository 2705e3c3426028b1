"""DINOv2-S (Oquab et al., 2023): a token for each 14 × 14 pixels."""

from dataclasses import dataclass

import numpy as np

from .weights import Network, Weights, network_input, session

SIDE, WIDTH, HEADS, LAYERS = 14, 384, 6, 12
_TRAINED_GRID = 37
_LEAST_COSINE = 0.97


@dataclass(frozen=True)
class Tokens:
    grid: np.ndarray  # (rows, columns, 384)
    summary: np.ndarray  # (384,) the class token
    attention: np.ndarray  # (rows, columns, 6): the class token's attention in the last layer, with a mean of 1


def tokens(image: np.ndarray, rows: int, columns: int) -> Tokens:
    output, queries, keys = (array[0] for array in DINO.run(image=network_input(image, rows * SIDE, columns * SIDE)))
    scores = np.einsum("hd,nhd->nh", queries[0].reshape(HEADS, -1), keys[1:].reshape(rows * columns, HEADS, -1)) / 8
    attention = np.exp(scores - scores.max(0))
    return Tokens(
        output[1:].reshape(rows, columns, -1), output[0], (attention / attention.mean(0)).reshape(rows, columns, -1)
    )


def graph(weights: Weights, levels: int | None) -> bytes:
    """The network with its linear layers' weights rounded to ±`levels`, or left as floats."""
    from .graph import MICROSOFT, Graph

    g = Graph()

    def linear(x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if levels is None:
            return g("Add", g("MatMul", x, weight.T), bias)
        scale = np.abs(weight).max(1) / levels + np.float32(1e-12)
        rounded = np.round(weight / scale[:, None]).astype(np.int8)
        return g("DynamicQuantizeMatMul", x, rounded.T, scale, "", bias, domain=MICROSOFT)

    def stretching(length: str) -> str:
        """Cubic interpolation along one axis, as a matrix. Resizing all channels would take a sixth of the time."""
        sizes = g("Concat", length, np.array([_TRAINED_GRID]), axis=0)
        return g("Resize", np.eye(_TRAINED_GRID, dtype=np.float32), "", "", sizes, mode="cubic")

    def standardised(x: str) -> str:
        return g("LayerNormalization", x, np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32), epsilon=1e-6)

    def after_norm(x: str, norm: str, layer: str) -> str:
        """A norm's gain and shift are folded into the next layer, which keeps its input's range small for int8."""
        weight = weights[layer + ".weight"]
        return linear(
            x, weight * weights[norm + ".weight"], weights[layer + ".bias"] + weight @ weights[norm + ".bias"]
        )

    def residual(x: str, branch: str, layer: str, scale: str) -> str:
        gain = weights[scale + ".lambda1"]
        return g("Add", x, linear(branch, weights[layer + ".weight"] * gain[:, None], weights[layer + ".bias"] * gain))

    projection = "embeddings.patch_embeddings.projection."
    positions = weights["embeddings.position_embeddings"]
    x = g("Conv", "image", weights[projection + "weight"], weights[projection + "bias"], strides=[SIDE, SIDE])
    trained = positions[:, 1:].reshape(1, _TRAINED_GRID, _TRAINED_GRID, WIDTH).transpose(0, 3, 1, 2)
    down, across = (stretching(g("Shape", x, start=axis, end=axis + 1)) for axis in (2, 3))
    x = g("Add", x, g("MatMul", down, g("MatMul", trained, g("Transpose", across))))
    x = g("Transpose", g("Reshape", x, np.array([1, WIDTH, -1])), perm=[0, 2, 1])
    x = g("Concat", weights["embeddings.cls_token"] + positions[:, :1], x, axis=1)
    for index in range(LAYERS):
        at, normed = f"encoder.layer.{index}.", standardised(x)
        q, k, v = (after_norm(normed, at + "norm1", f"{at}attention.attention.{n}") for n in ("query", "key", "value"))
        attended = g("MultiHeadAttention", q, k, v, num_heads=HEADS, domain=MICROSOFT)
        x = residual(x, attended, at + "attention.output.dense", at + "layer_scale1")
        # FastGelu would save 1% of the time, but its approximation costs accuracy.
        hidden = g("Gelu", after_norm(standardised(x), at + "norm2", at + "mlp.fc1"), domain=MICROSOFT)
        x = residual(x, hidden, at + "mlp.fc2", at + "layer_scale2")
    x = g("LayerNormalization", x, weights["layernorm.weight"], weights["layernorm.bias"], epsilon=1e-6)
    return g.serialised([x, q, k])


def _build(weights: Weights) -> bytes:
    """The fastest graph that agrees with float on this CPU. Without VNNI, full 8-bit products can saturate."""
    from skimage.data import coffee

    inputs = {"image": network_input(coffee(), 12 * SIDE, 18 * SIDE)}

    def directions(candidate: bytes) -> np.ndarray:
        output = session(candidate).run(None, inputs)[0][0]
        return output / np.linalg.norm(output, axis=1, keepdims=True)

    exact = graph(weights, None)
    expected = directions(exact)
    rounded = (graph(weights, levels) for levels in (127, 63))
    return next((g for g in rounded if (directions(g) * expected).sum(1).mean() >= _LEAST_COSINE), exact)


DINO = Network("facebook/dinov2-small", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1", 88, _build)
