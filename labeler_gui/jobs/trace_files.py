"""A trace as an animated GIF, a figure of all stages, and an `.npz` file."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..formats.output import Output
from ..project.records import Class
from .trace import TITLES, Trace
from .views import Layer, blended, captioned, fitted

FORMAT = 1
_SIDE, _COLUMNS, _GAP = 480, 4, 8


def write_trace(trace: Trace, classes: Mapping[int, Class], folder: Path, stem: str) -> list[Path]:
    files = {
        f"{stem}-trace.gif": animation(trace, classes),
        f"{stem}-trace.png": figure(trace, classes),
        f"{stem}-trace.npz": arrays(trace, classes),
    }
    output = Output(folder)
    for name, data in files.items():
        output.write(name, data)
    return [folder / name for name in files]


def animation(trace: Trace, classes: Mapping[int, Class]) -> bytes:
    legend = [classes[label] for label in trace.frames[0].step.labels.tolist()]
    first, *rest = (
        captioned(image, title, legend) for title, image in _panels(trace, classes, range(len(trace.frames)))
    )
    times = [1200, 800, 900, *[350] * (len(rest) - 3), 2500]
    first.save(buffer := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=times, loop=0)
    return buffer.getvalue()


def figure(trace: Trace, classes: Mapping[int, Class]) -> bytes:
    ends = [index for stage in TITLES if (index := trace.last_of(stage)) is not None]
    panels = [captioned(image, title) for title, image in _panels(trace, classes, ends)]
    width, height = panels[0].width + _GAP, panels[0].height + _GAP
    sheet = Image.new("RGB", (_COLUMNS * width - _GAP, -(-len(panels) // _COLUMNS) * height), "white")
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % _COLUMNS * width, index // _COLUMNS * height))
    legend = [classes[label] for label in trace.frames[0].step.labels.tolist()]
    captioned(np.asarray(sheet), "", legend).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def arrays(trace: Trace, classes: Mapping[int, Class]) -> bytes:
    """The layout is in docs/debugging.md."""
    steps, contexts = [frame.step for frame in trace.frames], trace.model.contexts
    names = list(dict.fromkeys(name for step in steps for name in step.terms))
    zeros = np.zeros_like(steps[0].membership)
    beliefs = [step.context for step in steps if step.context is not None]
    content: dict[str, Any] = {
        "format": FORMAT,
        "settings": json.dumps(trace.settings.as_dict()),
        "image": trace.small,
        "patches": trace.patches,
        "labels": steps[0].labels,
        "classes": [classes[label].name for label in steps[0].labels.tolist()],
        "positions": trace.description.positions,
        "relations": trace.description.relations,
        "stage": [step.stage for step in steps],
        "iteration": [step.index for step in steps],
        "change": [step.change for step in steps],
        "membership": [step.membership for step in steps],
        "term_names": names,
        "terms": [[step.terms.get(name, zeros) for name in names] for step in steps],
        "marginals": [step.marginals for step in steps if step.marginals is not None],
        "context_names": np.array(contexts.names if contexts and beliefs else (), str),
        "context": beliefs,
    }
    np.savez_compressed(buffer := io.BytesIO(), **content)
    return buffer.getvalue()


def _panels(trace: Trace, classes: Mapping[int, Class], indices: Any) -> list[tuple[str, np.ndarray]]:
    image = fitted(trace.small, _SIDE, enlarge=True)
    layers: list[tuple[str, Layer]] = [("Over-segmentation", trace.segmentation())]
    layers += [(trace.frames[index].title, trace.labels(index, classes)) for index in indices]
    return [("Picture", image), *((title, blended(image, layer, 0.55)) for title, layer in layers)]
