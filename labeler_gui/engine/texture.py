"""Colour and texture of each cell, and the structure cues of a whole picture."""

import cv2
import numpy as np

from .arrays import resized

LAB_SCALE = np.array([50, 8, 10], np.float32)


def colour_and_texture(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, columns, 18), each of about unit spread: Lab's mean and deviation, then four measures at three scales."""
    lab = (cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32) - 128) / LAB_SCALE
    mean = resized(lab, grid)
    measures = [mean, np.log(np.maximum(resized(lab * lab, grid) - mean * mean, 0) + 0.003) / 2 + 1.3]
    light = np.ascontiguousarray(lab[..., 0])
    for _ in range(3):
        dx, dy = cv2.Sobel(light, -1, 1, 0, scale=1 / 8), cv2.Sobel(light, -1, 0, 1, scale=1 / 8)
        products = cv2.merge([dx * dx, dy * dy, dx * dy, np.abs(cv2.Laplacian(light, -1))])
        xx, yy, xy, spots = resized(products, grid).transpose(2, 0, 1)
        energy = xx + yy + 1e-4
        coherence = np.hypot(xx - yy, 2 * xy) / energy
        scale = [np.log(energy) / 2 + 2.3, np.log(spots + 0.01) + 1.3, 3 * coherence - 1.3, 2 * (xx - yy) / energy]
        measures.append(np.stack(scale, -1))
        light = cv2.pyrDown(light)
    return np.concatenate(measures, -1)


def structure_cues(image: np.ndarray) -> np.ndarray:
    """The context paper's cues, each from 0 to about 1: lines (level, upright, slanted), circles, text and skin."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    side = max(grey.shape)
    found = cv2.HoughLinesP(cv2.Canny(grey, 100, 250), 1, np.pi / 90, 50, minLineLength=side / 8, maxLineGap=1)
    ends = np.zeros((0, 4)) if found is None else found.reshape(-1, 4)
    dx, dy = np.abs(ends[:, 2:] - ends[:, :2]).T
    lines = [
        np.hypot(dx, dy)[which].sum() / (8 * side)
        for which in (dx > 4 * dy, dy > 4 * dx, (dx <= 4 * dy) & (dy <= 4 * dx))
    ]
    circles = cv2.HoughCircles(grey, cv2.HOUGH_GRADIENT_ALT, 1.5, 10, param1=300, param2=0.8, minRadius=6)
    chroma = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
    skin = cv2.inRange(chroma, np.array([60, 137, 85]), np.array([255, 173, 125])).mean() / 255
    cues = [*lines, 0 if circles is None else circles.size / 15, _letters(grey) / 30, 3 * skin]
    return np.sqrt(np.minimum(cues, 1)).astype(np.float32)


def _letters(grey: np.ndarray) -> int:
    """Stable blobs that stand in a row with two more of their height, as letters do."""
    if min(grey.shape) < 8:
        return 0
    boxes = np.asarray(cv2.MSER.create(delta=12, min_area=15, max_area=1500).detectRegions(grey)[1]).reshape(-1, 4)
    x, y, width, height = boxes[np.unique(boxes[:, :2] // 3, axis=0, return_index=True)[1]][:500].T[..., None]
    level = (np.abs(y - y.T) < 0.2 * height) & (np.abs(height - height.T) < 0.2 * height)
    beside = (np.abs(x - x.T) > 0.7 * width) & (np.abs(x - x.T) < 2.5 * height) & (width < 1.5 * height)
    return int(((level & beside).sum(1) >= 2).sum())
