import numpy as np
import psutil
import pytest

from labeler_gui.jobs.labelling import Labeller
from labeler_gui.jobs.progress import finish
from labeler_gui.jobs.workers import Workers

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_same_masks_though_a_worker_is_killed(project):
    local, remote, killed = {}, {}, []
    finish(Labeller(project).label(project.order, local.__setitem__))
    project.cache.clear()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(**options) as cluster:

        def kill(progress):
            if progress.done == 1 and progress.total == 6 and progress.stage != "Reading":
                killed.append(cluster.workers[len(killed)].pid)
                psutil.Process(killed[-1]).kill()

        finish(
            Labeller(project, workers=Workers(cluster.scheduler_address)).label(project.order, remote.__setitem__), kill
        )
    assert len(killed) == 2
    assert np.all([local[picture].mask == remote[picture].mask for picture in project.order])
