import numpy as np
import pytest
from scipy.integrate import quad

from optuna_swarm._guided.terms.improvement import log_expected_improvement


@pytest.mark.parametrize("deviation", [1e-6, 0.3, 50])
@pytest.mark.parametrize("z", [-300, -40, -5, -1, 0, 0.5, 4, 24, 30, 200])
def test_log_expected_improvement_against_quadrature(z, deviation):
    # The density's peak over u >= 0 is taken out of the integral, which would otherwise underflow.
    peak = max(z, 0)
    log_peak = -((peak - z) ** 2) / 2
    reach = 12 / max(1, -z / 3)
    integral, _ = quad(
        lambda u: u * np.exp(-((u - z) ** 2) / 2 - log_peak), max(0, peak - reach), peak + reach
    )
    expected = np.log(deviation * integral / np.sqrt(2 * np.pi)) + log_peak
    found = log_expected_improvement(np.array([z * deviation]), np.array([deviation]))
    assert found == pytest.approx([expected], abs=1e-6)
