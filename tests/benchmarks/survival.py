"""The long forms of the random trials: python -m pytest tests/benchmarks/survival.py"""

from tests.survival import test_kills
from tests.ui.conftest import tagged  # noqa: F401
from tests.ui.test_monkey import monkey


def test_100_kills_during_edits(scenes):
    test_kills.test_a_kill_during_edits_keeps_every_saved_action(scenes, kills=100)


def test_60_kills_during_imports(scenes):
    test_kills.test_a_kill_during_an_import_leaves_it_whole_or_not_begun(scenes, kills=60)


def test_40_kills_during_runs(cli, scenes, tmp_path):
    test_kills.test_a_killed_run_resumes_to_the_same_masks(cli, scenes, tmp_path, kills=40)


def test_10_000_actions(tagged):  # noqa: F811
    monkey(tagged, 10_000, 1)
