"""Fetching weights, and keeping the graphs built from them."""

import os
import platform
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import ModelError
from ...paths import model_cache, write_whole
from .status import downloading

type Weights = dict[str, np.ndarray]
FILE = "model.safetensors"
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Network:
    """One network. It is fetched and built on first use, and read from the model cache after that."""

    def __init__(self, repository: str, sha256: str, megabytes: int, build: Callable[[Weights], bytes]) -> None:
        self.repository = repository
        self.sha256 = sha256
        self.megabytes = megabytes
        self._build = build
        self.name = repository.partition("/")[2]
        self._session: Any = None
        self._lock = threading.Lock()

    def run(self, **inputs: np.ndarray) -> list[np.ndarray]:
        return list(self.load().run(None, inputs))

    def load(self) -> Any:
        with self._lock:
            if self._session is None:
                self._session = session(self._graph())
            return self._session

    def _graph(self) -> bytes:
        # The host is in the name because int8 arithmetic is checked against float on the CPU that builds the graph.
        path = model_cache() / f"{self.name}-3-{platform.node()}.graph"
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:4] == zlib.crc32(graph := stored[4:]).to_bytes(4) and graph:
                return graph
        from safetensors.numpy import load_file

        graph = self._build(load_file(self._weights()))
        with suppress(OSError):  # only the next start is slower
            write_whole(path, zlib.crc32(graph).to_bytes(4) + graph)
        return graph

    def _weights(self) -> Path:
        if folder := os.environ.get("LABELER_MODELS"):
            path = Path(folder) / self.name / FILE
            if not self._whole(path):
                raise self._error(f"{path} is missing, or is not the published file")
            return path
        from huggingface_hub import try_to_load_from_cache

        # `hf_hub_download` may make a request of its own, even when it is told to use local files only.
        if isinstance(kept := try_to_load_from_cache(self.repository, FILE), str) and self._whole(Path(kept)):
            return Path(kept)
        try:
            path = self._download(again=isinstance(kept, str))
        except Exception as error:  # the hub's client raises its own errors and its HTTP library's
            raise self._error(f"the download failed ({type(error).__name__})") from error
        if not self._whole(path):
            raise self._error("the download is not the published file")
        return path

    def _download(self, again: bool) -> Path:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils import tqdm

        network = self

        class Counter(tqdm):
            def __init__(self, *arguments: Any, **keywords: Any) -> None:
                super().__init__(*arguments, **{**keywords, "disable": True})

            def update(self, n: float | None = 1) -> None:
                downloading[network.repository] = downloading.get(network.repository, 0) + (n or 0) / (
                    network.megabytes * 1e6
                )

        try:
            return Path(hf_hub_download(self.repository, FILE, tqdm_class=Counter, force_download=again))
        finally:
            downloading.pop(self.repository, None)

    def _whole(self, path: Path) -> bool:
        import hashlib

        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256

    def _error(self, cause: str) -> ModelError:
        return ModelError(
            f"The weights of {self.repository} are not available: {cause}. Connect to the internet and try again, or "
            f"save https://huggingface.co/{self.repository}/resolve/main/{FILE} as FOLDER/{self.name}/{FILE} and set "
            "LABELER_MODELS to FOLDER. The paper preset (--preset paper) needs no download."
            + " Only the setting word_evidence needs this network."
            * self.name.startswith("resnet")
        )


def session(graph: bytes) -> Any:
    """A session on the calling thread alone: pictures and tiles run side by side instead."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of picture
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def network_input(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """(1, 3, height, width), scaled by the ImageNet statistics that both networks were trained with."""
    shrinks = height * width < image.shape[0] * image.shape[1]
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    planes = np.ascontiguousarray(resized.transpose(2, 0, 1), np.float32)
    return ((planes / 255 - _MEAN[:, None, None]) / _DEVIATION[:, None, None])[None]
