"""A simulated annotator. It needs only numpy and OpenCV, so that a peer's environment can use it too."""

import cv2
import numpy as np

GOOD_ENOUGH, MOST_CLICKS = 0.85, 20


def next_click(truth, mask):
    """The true class and (x, y) of the point deepest inside the largest wrong area, or None."""
    areas = []
    for label in np.unique(truth[(truth != mask) & (truth != 255)]).tolist():
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(((truth == label) & (mask != label)).astype(np.uint8))
        areas.append((sizes[1:, 4].max(), label, parts == 1 + sizes[1:, 4].argmax()))
    if not areas:
        return None
    _, label, area = max(areas, key=lambda entry: entry[0])
    depth = cv2.distanceTransform(np.pad(area, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return label, divmod(int(depth.argmax()), depth.shape[1])[::-1]


def mean_iou(truth, mask):
    truth, mask = truth[truth != 255], mask[truth != 255]
    return np.mean(
        [
            ((truth == label) & (mask == label)).sum() / ((truth == label) | (mask == label)).sum()
            for label in np.unique(truth)
        ]
    )


def correct(truth, mask, click):
    """Click until the mask is good enough. `click` gives the new mask. Returns the number of clicks."""
    clicks = 0
    while clicks < MOST_CLICKS and mean_iou(truth, mask) < GOOD_ENOUGH:
        mask, clicks = click(*next_click(truth, mask)), clicks + 1
    return clicks
