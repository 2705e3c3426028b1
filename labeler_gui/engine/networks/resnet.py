"""ResNet-50's class activation maps (Zhou et al., 2016): where each ImageNet class is seen."""

import numpy as np

from .weights import Network, Weights, network_input

STRIDE = 32
_BLOCKS = (3, 4, 6, 3)


def activation_maps(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(rows, columns, 1000) logits."""
    return RESNET.run(image=network_input(image, rows * STRIDE, columns * STRIDE))[0][0].transpose(1, 2, 0)


def _build(weights: Weights) -> bytes:
    from .graph import Graph

    g = Graph()

    def convolve(x: str, layer: str, stride: int = 1) -> str:
        """A convolution with its batch norm folded in."""
        kernel, norm = weights[layer + ".convolution.weight"], layer + ".normalization."
        gain = weights[norm + "weight"] / np.sqrt(weights[norm + "running_var"] + 1e-5)
        bias = weights[norm + "bias"] - gain * weights[norm + "running_mean"]
        pads = [kernel.shape[2] // 2] * 4
        return g("Conv", x, kernel * gain[:, None, None, None], bias, strides=[stride] * 2, pads=pads)

    x = g("Relu", convolve("image", "resnet.embedder.embedder", 2))
    x = g("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(_BLOCKS):
        for block in range(blocks):
            at = f"resnet.encoder.stages.{stage}.layers.{block}."
            stride = 2 if stage and not block else 1
            branch = g("Relu", convolve(g("Relu", convolve(x, at + "layer.0")), at + "layer.1", stride))
            x = g(
                "Relu", g("Add", convolve(branch, at + "layer.2"), x if block else convolve(x, at + "shortcut", stride))
            )
    logits = g("Conv", x, weights["classifier.1.weight"][:, :, None, None], weights["classifier.1.bias"])
    return g.serialised([logits])


RESNET = Network("microsoft/resnet-50", "9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e", 102, _build)
