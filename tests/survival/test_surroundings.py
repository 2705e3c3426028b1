"""The folder goes, the network is absent, and memory is given back."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest

from labeler_gui.errors import LabelerError
from labeler_gui.jobs.exporting import write_masks
from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.opening import open_project, refresh
from labeler_gui.jobs.progress import finish
from labeler_gui.project import edits


@pytest.mark.skipif(sys.platform == "win32", reason="a folder with an open file cannot be moved there")
@pytest.mark.parametrize("steps", [1, 9, 20])
def test_a_folder_that_goes_mid_run_loses_nothing(project, tmp_path, steps):
    project.flush()
    folder, job = project.folder, write_masks(Labeller(project), tmp_path / "out")
    for _ in range(steps):
        next(job)
    folder.rename(away := tmp_path / "away")
    with pytest.raises(LabelerError, match="is gone"):
        finish(job)
    edits.mark(project, [0], "Flag", flagged=True)
    assert not folder.exists()
    away.rename(folder)
    refresh(project)
    assert finish(write_masks(Labeller(project), tmp_path / "out")).written == 6
    project.flush()
    assert open_project(folder).works == project.works and project.work(0).flagged


def test_a_picture_that_goes_during_learning_is_named_alone(project, tmp_path):
    job = write_masks(Labeller(project), tmp_path / "out")
    while (progress := next(job)).stage != "Describing" or progress.done < progress.total:
        pass
    project.path(0).unlink()
    report = finish(job)
    assert (report.written, report.failures) == (5, {0: "the file is missing"})


def test_with_the_weights_there_no_request_is_made(cli, tmp_path):
    """The second run has to build the networks again, from weights that the first one fetched."""
    code = """if True:
        import os, sys
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(7))
        from labeler_gui.cli import main
        main()
    """
    run = "run", "--sample", "--out", str(tmp_path / "out")
    assert cli(*run)[0] == 0
    variables = os.environ | {"LABELER_CACHE": str(tmp_path / "networks")}
    assert subprocess.run([sys.executable, "-c", code, *run], env=variables).returncode == 0
    assert len(list((tmp_path / "networks").glob("*.graph"))) == 2


def test_the_window_opens_without_the_slow_libraries():
    code = "import sys, labeler_gui.ui.workbench; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "PySide6" in loaded and not {"numba", "onnxruntime", "sklearn", "huggingface_hub"} & set(loaded)


def test_labelling_leaves_no_array_in_a_cycle(project):
    """The window seldom collects, so a cycle would hold its arrays for hours."""
    finish(Labeller(project).label(project.order))
    project.cache.clear()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        finish(Labeller(project).label(project.order))
        gc.collect()
        held = gc.get_referents(*gc.garbage)
        held += gc.get_referents(*(part for part in held if isinstance(part, dict | tuple)))
        assert not [part.shape for part in held if isinstance(part, np.ndarray)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
