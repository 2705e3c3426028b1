import os
import threading

import pytest

from tests.scenes import write_scenes

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LABELER_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def no_leaked_thread():
    yield
    for thread in threading.enumerate():
        if thread.name.startswith("labeler-") and not thread.name.startswith("labeler-chunk"):
            thread.join(60)
            assert not thread.is_alive(), thread.name


@pytest.fixture
def scenes(tmp_path):
    """A folder with `images`, `masks`, `tags.csv` and `classes.txt`."""
    return write_scenes(tmp_path / "scenes", 6)


@pytest.fixture
def project(scenes):
    """The scenes, tagged."""
    from labeler_gui.formats.text import read_classes
    from labeler_gui.jobs.opening import open_project
    from labeler_gui.jobs.tagging import plan_table
    from labeler_gui.project import classes

    with open_project(scenes / "images", holder="a test") as opened:
        classes.declare(opened, read_classes(scenes / "classes.txt"))
        plan_table(opened, scenes / "tags.csv").apply()
        yield opened


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line, and gives its status, stdout and stderr."""
    from labeler_gui.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["labeler", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code or 0, *capsys.readouterr()

    return run
