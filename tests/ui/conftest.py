import pytest

from tests.ui.driver import Driver


@pytest.fixture
def window(qtbot, scenes):
    """On the scenes, with no tags. `qtbot` fails the test on an exception in any slot."""
    driver = Driver(scenes / "images")
    driver.settle()
    yield driver
    driver.close()


@pytest.fixture
def tagged(qtbot, project):
    project.close()
    driver = Driver(project.folder)
    driver.wait(lambda: len(driver.session.summaries) == 6 and not driver.bench.learner.lane.busy)
    driver.settle()
    yield driver
    driver.close()
