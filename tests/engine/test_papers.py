"""The papers' worked values, and properties that their equations must have."""

import numpy as np
import pytest
from scipy.optimize import minimize

from labeler_gui.engine import coding, contexts, fuzzy, geometry, regions
from labeler_gui.engine.knowledge import measure
from labeler_gui.engine.model import Model
from labeler_gui.engine.reference import Reference
from labeler_gui.engine.regression import tag_coefficients
from labeler_gui.engine.vocabulary import concept, vocabulary


def relations_of(patch_map):
    found = geometry.fuzzy_relations(geometry.typical_points(patch_map, patch_map.max() + 1))
    return {name: found[..., index] for index, name in enumerate(geometry.RELATIONS)}


def test_equations_12_and_13():
    """Eq. 13 prints 0.74 by a slip: its own numbers give 0.44 / 0.54."""
    concepts = np.array([[0.69, 0.31, 0], [0.10, 0.46, 0.44]])
    assert fuzzy.similarity(np.array([0.06, 0.4, 0.54]), concepts) == pytest.approx([0.449, 0.815], abs=5e-4)


def test_position_degrees_sum_to_one_and_follow_the_height():
    bands = np.arange(3).repeat(30)[:, None].repeat(60, 1)
    positions = geometry.fuzzy_position(geometry.typical_points(bands, 3))
    assert positions.sum(1) == pytest.approx(1)
    assert positions.argmax(1).tolist() == [0, 1, 2]


def test_directions_take_rows_to_grow_downward():
    patch_map = np.full((90, 90), 2)
    patch_map[:10, 40:50], patch_map[80:, 40:50] = 0, 1
    found = relations_of(patch_map)
    assert found["above"][0, 1] == found["below"][1, 0] == found["far above"][0, 1] == 1
    assert found["below"][0, 1] == found["left of"][0, 1] == 0
    assert relations_of(patch_map.T)["left of"][0, 1] == 1


def test_a_ring_surrounds_its_middle():
    patch_map = np.zeros((60, 60), int)
    patch_map[20:40, 20:40] = 1
    patch_map[:5] = 2
    found = relations_of(patch_map)
    assert found["surrounds"][0, 1] > 0.85 and found["inside"][1, 0] > 0.85
    assert found["surrounds"][2, 1] == 0


@pytest.mark.parametrize("seed", range(5))
def test_equation_3_holds_for_any_patches(seed):
    patch_map = np.random.default_rng(seed).permutation(12).reshape(3, 4).repeat(9, 0).repeat(7, 1)
    found = geometry.fuzzy_relations(geometry.typical_points(patch_map, 12))
    assert found == pytest.approx(found.transpose(1, 0, 2)[..., geometry.CONVERSE], abs=1e-6)
    assert 0 <= found.min() <= found.max() <= 1


def test_equation_9_by_hand():
    updated = fuzzy.equation_9(np.array([[0.5, 0.5]]), np.array([[1.0, 0.2]]), np.array([[0.5, 0.1]]), 0.7)
    assert updated[0] == pytest.approx(np.array([0.85, 0.17]) / 1.02)


def test_sparse_coding_reaches_a_general_solvers_optimum():
    random = np.random.default_rng(0)
    atoms, groups = random.normal(size=(12, 30)).astype(np.float32) / 5, np.arange(4).repeat(3)
    target = atoms[0] + 0.5 * atoms[4]

    def cost(alpha):
        by_picture = sum(np.sqrt((alpha[groups == group] ** 2).sum() + 1e-12) for group in range(4))
        return 0.5 * ((target - alpha @ atoms) ** 2).sum() + 0.02 * alpha.sum() + 0.05 * by_picture

    ours = coding.sparse_group_lasso(atoms @ atoms.T, atoms @ target, groups, 0.02, 0.05, 300)
    assert cost(ours) <= minimize(cost, np.full(12, 0.1), bounds=[(0, None)] * 12).fun + 1e-4
    assert not ours[6:].any()


def test_leaving_a_picture_out_equals_never_having_seen_it():
    random = np.random.default_rng(0)
    tags, vectors = random.random((9, 4)) < 0.5, random.normal(size=(27, 8)).astype(np.float32)
    whole = Reference(np.arange(9), tags, np.arange(10) * 3, vectors, np.ones(27))
    without = Reference(np.arange(1, 9), tags[1:], np.arange(9) * 3, vectors[3:], np.ones(24))
    assert tag_coefficients([vectors[:3]], whole, [0])[0] == pytest.approx(
        tag_coefficients([vectors[:3]], without, [0])[0], abs=1e-4
    )
    assert whole.confidence(np.arange(4), 0) == pytest.approx(without.confidence(np.arange(4)), abs=1e-5)


def test_knn_fcm_finds_the_clusters():
    memberships = np.repeat([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.3, 0.2, 0.5]], 5, 0)
    centres, degrees = regions.knn_fcm(memberships + np.random.default_rng(0).normal(0, 0.02, (15, 3)), 3)
    assert regions.region_labels(centres)[degrees.argmax(1)].tolist() == [0] * 5 + [1] * 5 + [2] * 5


def test_the_context_papers_starting_rule():
    assert contexts.starting_belief(np.array([0.4, *[0.1] * 6])) == pytest.approx([0.4, *[0.1] * 6])
    assert contexts.starting_belief(np.array([0.3, 0.2, *[0.1] * 5])) == pytest.approx([1 / 7] * 7)


def test_the_seven_contexts_serve_only_where_they_cover_the_classes():
    knowledge = Model.empty().knowing({0: "Sea", 1: "cows", 2: "zebra"}, {}).knowledge
    found = {context.name: context.members for context in contexts.paper_contexts(knowledge, np.arange(2))}
    assert len(found) == 7 and found["Shore"] == (0,) and found["Animal"] == (1,)
    assert contexts.paper_contexts(knowledge, np.arange(3)) is None


def test_concepts_are_measured_on_masks():
    measures = measure([(np.arange(2).repeat(20)[:, None].repeat(60, 1).astype(np.uint8), 1.0)], 3)
    assert measures.positions[0, 0] > 0.4 and measures.positions[0, 2] == 0
    upper = dict(zip(geometry.RELATIONS, measures.relations[0, 1], strict=True))
    assert upper["above"] > 0.4 and upper["far above"] > 0.4 and upper["below"] == 0


def test_the_vocabulary_is_sound():
    concepts = set(vocabulary().values())
    assert len(concepts) >= 300
    assert concept("sky").position == (0.69, 0.31, 0) and concept("Oceans").position == (0.1, 0.46, 0.44)
    assert concept("brown cows").name == "cow" and concept("雪豹") is None
    for one in concepts:
        assert sum(one.position) == pytest.approx(1, abs=0.011), one.name
        assert all(other in vocabulary() for _, other in one.relations), one.name
        assert max(one.imagenet, default=0) < 1000
