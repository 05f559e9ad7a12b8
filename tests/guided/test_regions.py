import numpy as np
import pytest
from support import history_of, trial_at

from optuna_swarm._guided.regions import TrustRegion, WholeSpace


def history_at(positions):
    return history_of([trial_at(rank, x=x, y=y) for rank, (x, y) in enumerate(positions)])


@pytest.mark.parametrize("size", [1e-2, 1e-8])
def test_a_trust_region_makes_a_narrow_rotated_cloud_round(size):
    offsets = np.random.default_rng(0).normal(size=(12, 2)) @ [[1, 1], [-0.01, 0.01]]
    cloud = [0.3, 0.6] + size * offsets
    region = TrustRegion(history_at(cloud), np.arange(12))
    local = region.to_local(cloud)
    assert local[0].tolist() == [0, 0]
    np.testing.assert_allclose(local.T @ local / 12, np.eye(2), atol=1e-4)
    np.testing.assert_allclose(region.to_positions(local), cloud, atol=1e-15)


def test_a_trust_region_learns_from_the_trials_nearest_the_best():
    xs = [0.5, 0.9, 0.52, 0.1, 0.47, 0.7]
    history, ranked = history_at([(x, x) for x in xs]), np.arange(6)
    assert TrustRegion(history, ranked).select(history, ranked, 3).tolist() == [0, 2, 4]


def test_the_whole_space_learns_from_the_best_and_a_spread_of_the_rest():
    history, ranked = history_at([(0.5, 0.5)] * 105), np.arange(105)
    chosen = WholeSpace(history, ranked).select(history, ranked, 9)
    assert chosen.tolist() == [0, 1, 2, 3, 4, 5, 6, 55, 104]


def test_the_edge_trend_is_standardised_and_an_unused_parameter_sits_at_the_centre():
    region = WholeSpace(history_at([(0.5, 0.5)]), np.arange(1), edge_trend=0.35)
    trend = region.features(np.random.default_rng(0).random((20_000, 2))).trend
    assert (trend.mean(), trend.std()) == pytest.approx((0, 0.35), abs=0.01)
    assert region.features(np.array([[np.nan, 0.75]])).coordinates.tolist() == [[0, 0.25]]
