"""A process is killed at a random moment. `tests/benchmarks/survival.py` has the long forms."""

import shutil
import subprocess
import sys
import textwrap
import time

import numpy as np
from PIL import Image

from labeler_gui.jobs.opening import open_project
from tests.scenes import GRASS, SKY, read_mask


def killed(code, delay, *arguments):
    """What the code had printed, when it was killed a while after its first line."""
    words = [sys.executable, "-uc", textwrap.dedent(code), *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as victim:
        first = victim.stdout.readline()
        time.sleep(delay)
        assert victim.poll() is None, "it ended by itself"
        victim.kill()
        return (first + victim.stdout.read()).split()


def delays(kills, longest):
    return np.random.default_rng(0).uniform(0, longest, kills)


def test_a_kill_during_edits_keeps_every_saved_action(scenes, kills=5):
    code = """
        import sys, pathlib, numpy as np
        from labeler_gui.jobs.opening import open_project
        from labeler_gui.project import edits, masks
        project = open_project(pathlib.Path(sys.argv[1]), holder="a victim")
        while True:
            count = project.options.get("count", 0) + 1
            with project.change("All at once"):
                project.put("option", "count", count)
                for picture in project.order:
                    edits.take_mask(project, picture, edits.Seen((1, 4), masks.pack(np.uint8([[*count.to_bytes(4)]]))))
            project.flush()
            print(count)
    """
    for delay in delays(kills, 0.15):
        saved = int(killed(code, delay, scenes / "images")[-1])
        with open_project(scenes / "images", holder="a test") as project:
            assert project.options["count"] >= saved
            assert {int.from_bytes(project.mask(work)) for work in project.works.values()} == {project.options["count"]}


def test_a_kill_during_an_import_leaves_it_whole_or_not_begun(scenes, kills=4):
    code = """
        import sys, itertools
        from labeler_gui.cli import app
        for masks in itertools.cycle(sys.argv[2:]):
            app(["import", sys.argv[1], "--format", "png", "--overwrite", masks], standalone_mode=False)
    """
    sources = [scenes / str(label) for label in (SKY, GRASS)]
    for source in sources:
        shutil.copytree(scenes / "masks", source)
        shutil.copy(scenes / "classes.txt", source)
        for path in source.glob("*.png"):
            Image.new("L", (128, 96), int(source.name)).save(path)
    subprocess.run(
        [sys.executable, "-m", "labeler_gui", "import", scenes / "images", "--format", "png", sources[0]], check=True
    )
    for delay in delays(kills, 0.3):
        killed(code, delay, scenes / "images", *sources)
        with open_project(scenes / "images", holder="a test") as project:
            works = [project.work(picture) for picture in project.order]
            assert all(work.approved for work in works)
            assert len(np.unique([project.mask(work) for work in works])) == 1


def test_a_killed_run_resumes_to_the_same_masks(cli, scenes, tmp_path, kills=2):
    code = """
        import sys, threading
        from labeler_gui.cli import app
        from labeler_gui.engine.networks.dino import DINO
        print(bool(DINO.load()))
        app(sys.argv[1:], standalone_mode=False)
        threading.Event().wait()
    """

    def run(name):
        home = tmp_path / name
        return "run", scenes / "images", "--tags", scenes / "tags.csv", "--project", home, "--out", home / "out"

    def written(name):
        return {path.name: read_mask(path).tobytes() for path in (tmp_path / name / "out").glob("*.png")}

    assert cli(*run("whole"))[0] == 0 and len(expected := written("whole")) == 6
    for name, delay in enumerate(delays(kills, 3)):
        killed(code, delay, *run(str(name)))
        assert written(str(name)).items() <= expected.items()
        assert cli(*run(str(name)))[0] == 0 and written(str(name)) == expected
