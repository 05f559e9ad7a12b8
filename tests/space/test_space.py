"""Generated distributions, from positions to values and back."""

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import Space

counts = st.integers(1, 300)
distributions = st.one_of(
    st.builds(
        lambda low, width: FloatDistribution(low, low + width),
        st.floats(-1e6, 1e6),
        st.floats(1e-3, 1e9),
    ),
    st.builds(
        lambda low, ratio: FloatDistribution(low, low * ratio, log=True),
        st.floats(1e-30, 1e6),
        st.floats(1.01, 1e30),
    ),
    st.builds(
        lambda low, step, n: FloatDistribution(low, round(low + step * n, 3), step=step),
        st.integers(-100, 100),
        st.sampled_from([0.001, 0.1, 0.25, 0.3, 7]),
        counts,
    ),
    st.builds(
        lambda low, step, n: IntDistribution(low, low + step * n, step=step),
        st.integers(-(10**9), 10**9),
        counts,
        counts,
    ),
    st.builds(
        lambda low, n: IntDistribution(low, low + n, log=True), counts, st.integers(1, 10**6)
    ),
    st.builds(CategoricalDistribution, st.lists(st.text(max_size=3), min_size=2, unique=True)),
)


@given(distributions, st.floats(-0.5, 1.5))
def test_any_position_decodes_to_an_allowed_value_that_encodes_back(distribution, share):
    def trial_at(value):
        return optuna.create_trial(params={"p": value}, distributions={"p": distribution}, value=0)

    space = Space({"p": distribution})
    position = space.snap(np.array([[share]]))[0]
    value = space.decode(space.to_points(position), 0, distribution)
    assert type(value) in (int, float, str)
    stored = trial_at(value)  # Optuna refuses a value that is out of range or off the grid
    assert space.to_positions(np.array(space.encode(stored, "p")[0])) == pytest.approx(
        position, abs=1e-6
    )


@given(st.integers(2, 12))
def test_every_value_of_a_stepped_range_gets_an_equal_share(n):
    values = [Axis(IntDistribution(1, n)).at(share) for share in (np.arange(n * 5) + 0.5) / (n * 5)]
    assert values == sorted(list(range(1, n + 1)) * 5)
