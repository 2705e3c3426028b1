"""The long forms of the random trials: python -m pytest tests/benchmarks/survival.py"""

from tests.project import test_project
from tests.ui.conftest import tagged  # noqa: F401
from tests.ui.test_monkey import monkey


def test_200_kills(scenes):
    test_project.test_a_kill_at_any_moment_keeps_every_saved_action(scenes, kills=200)


def test_10_000_actions(tagged):  # noqa: F811
    monkey(tagged, 10_000, 1)
