"""Each move against a plain loop over coordinates, on the same random numbers."""

import math

import numpy as np
import pytest

from optuna_swarm._swarms import lions, wolves
from optuna_swarm._swarms.moves import Swarm

D = 4
P, G, M, *OTHERS = np.random.default_rng(1).uniform(-9, 9, (6, D))


def rng():
    return np.random.default_rng(7)


def test_published_hunt():
    (r1, r2), a, expected = rng().random((2, 3, D)), 1.3, [0.0] * D
    for k, leader in enumerate(OTHERS):
        for j in range(D):
            A, C = 2 * a * r1[k, j] - a, 2 * r2[k, j]
            expected[j] += (leader[j] - A * abs(C * leader[j] - P[j])) / 3
    assert wolves.published_hunt(P, np.array(OTHERS), a, rng()) == pytest.approx(expected)


def test_king():
    z = rng().standard_normal(D)
    expected = [G[j] * (1 + z[j] * math.dist(P, G)) for j in range(D)]
    assert lions.king(P, G, rng()) == pytest.approx(expected)


def test_meet():
    z, alpha = rng().standard_normal(D), np.array([0.1, 0.2, 0.3, 0.4])
    expected = [(P[j] + M[j]) / 2 * (1 + alpha[j] * z[j]) for j in range(D)]
    assert lions.meet(P, M, alpha, rng()) == pytest.approx(expected)


def test_lioness():
    expected = [P[j] + 0.6 * (M[j] - P[j]) + 0.6 * (G[j] - P[j]) for j in range(D)]
    assert lions.lioness(P, M, G, 0.6) == pytest.approx(expected)


def test_differential():
    a, b, c = OTHERS
    expected = [0.3 * a[j] + 0.7 * G[j] + 0.6 * (b[j] - c[j]) for j in range(D)]
    assert lions.differential(np.array(OTHERS), G, 0.6, 0.3) == pytest.approx(expected)


def test_probe():
    u, visual = rng().uniform(-1, 1, D), np.arange(1.0, D + 1)
    expected = [P[j] + visual[j] * u[j] for j in range(D)]
    assert lions.probe(P, visual, rng()) == pytest.approx(expected)


def test_step_toward():
    r, width = rng().random(D), np.arange(20.0, 20 + D)
    distance = math.sqrt(sum(((G[j] - P[j]) / width[j]) ** 2 for j in range(D)))
    expected = [P[j] + 0.05 * r[j] * (G[j] - P[j]) / distance for j in range(D)]
    assert lions.step_toward(P, G, 0.05, width, rng()) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "ratio", "adults"), [(50, 0.2, 10), (6, 0.2, 3), (100, 0.29, 29)])
def test_count_adults(size, ratio, adults):
    assert lions.count_adults(size, ratio) == adults


@pytest.mark.parametrize("rank", [0, 1, 5])
@pytest.mark.parametrize("moves", [wolves.guided_moves, lions.guided_moves])
def test_guided_moves_follow_a_shift_and_leave_their_inputs_alone(moves, rank):
    arrays = [rng().random((n, D)) for n in (12, 3, 6)]
    for array in arrays:
        array.flags.writeable = False
    here = moves(Swarm(*arrays, rank), rng())
    there = moves(Swarm(*(array + 100 for array in arrays), rank), rng())
    assert sum(map(len, here.values())) == 12
    for move, positions in here.items():
        np.testing.assert_allclose(there[move] - 100, positions, atol=1e-12)


def test_guided_hunt():
    draws = rng()
    a, (r1, r2) = 2 * draws.random() ** 1.5, draws.random((2, 3, D))
    weights, expected = draws.dirichlet([1.5, 0.7, 0.5]), [0.0] * D
    for k, leader in enumerate(OTHERS):
        for j in range(D):
            A, C = 2 * a * r1[k, j] - a, 2 * r2[k, j]
            expected[j] += weights[k] * (leader[j] - A * abs(C * (leader[j] - P[j])))
    swarm = Swarm(P[None], np.array(OTHERS), np.array(OTHERS), rank=0)
    assert wolves.guided_moves(swarm, rng())["hunt"][0] == pytest.approx(expected)


@pytest.mark.parametrize("rank", [0, 1, 5])
@pytest.mark.parametrize("moves", [wolves.guided_moves, lions.guided_moves])
def test_guided_moves_scatter_and_close_in_on_the_leaders(moves, rank):
    bests, far_off = rng().random((6, D)), np.full((400, D), 30.0)
    for positions in moves(Swarm(far_off, bests[:3], bests, rank), rng()).values():
        assert len(np.unique(positions, axis=0)) == len(positions)
        assert np.median(np.abs(positions - bests[0])) < 20
