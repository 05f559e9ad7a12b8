import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse
from scipy import stats
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.svm import SVC

from optuna_swarm._fingerprint import fingerprint


def examples():
    def times(factor):
        return lambda x: factor * x

    return [
        *(
            1,
            1.0,
            "1",
            [1],
            {"a": 1},
            {"a", "b", "c"},
            np.ones(2),
            np.ones((2, 1)),
            np.ones(2, int),
        ),
        *(pd.DataFrame({name: ["x", None]}) for name in "ab"),
        *(scipy.sparse.eye(2) * k for k in (1, 2)),
        *(SVC(), SVC(C=2), stats.expon(1), stats.expon(2), len, max, np.sin, np.cos),
        *(times(2), times(3), lambda x: x + 1, lambda x: x + 2, partial(max, 1), partial(max, 2)),
        *(np.random.RandomState(seed) for seed in (1, 2)),
        *(pd.Series(pd.to_datetime([day])).dt.date for day in ("2020-01-01", "2020-01-02")),
        *(make_scorer(fbeta_score, beta=beta) for beta in (1, 2)),
    ]


def test_different_things_differ_and_another_process_agrees():
    ours = list(map(fingerprint, examples()))
    assert len(set(ours)) == len(ours)
    code = f"exec(open({__file__!r}).read()); print(*map(fingerprint, examples()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ours


def test_counters_and_logs_in_a_closure_do_not_count():
    n_calls, log = 0, []

    def scorer():
        nonlocal n_calls
        n_calls += 1
        log.append(n_calls)

    before = fingerprint(scorer)
    scorer()
    assert fingerprint(scorer) == before
