"""Models and data for the timed benchmarks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from optuna import Trial
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC, SVR

from benchmarks.data import DataSet, load

N_HELD_OUT = 4000
FOLDS = KFold(5)
HOTELS = DataSet("modeldata/hotel_rates", "avg_price_per_room", 12_000)
RODENTS = DataSet("ratdat/complete", "species_id", 12_000, "record_id", has_classes=True)

# Ranges are on a log scale, and whole ends make an integer.
type Ranges = dict[str, tuple[float, float]]
_SVR = SVR(max_iter=20_000), {"C": (1e-2, 1e3), "gamma": (1e-4, 1e1), "epsilon": (1e-3, 1.0)}
_SVC = SVC(max_iter=20_000), {"C": (1e-2, 1e4), "gamma": (1e-5, 1e0)}
_BOOSTING = (
    LGBMRegressor(n_jobs=1, max_bin=63, random_state=0, verbose=-1),
    {
        "n_estimators": (10, 300),
        "learning_rate": (1e-3, 1.0),
        "num_leaves": (2, 64),
        "min_child_samples": (2, 100),
        "colsample_bytree": (0.3, 1.0),
        "reg_lambda": (1e-6, 1e1),
    },
)
MODELS: dict[str, tuple[BaseEstimator, Ranges, DataSet]] = {
    "SVR": (*_SVR, HOTELS),
    "SVC": (*_SVC, RODENTS),
    "boosting": (*_BOOSTING, HOTELS),
}
# No default of the package may be chosen on these.
UNSEEN: dict[str, tuple[BaseEstimator, Ranges, DataSet]] = {
    "SVR, house prices": (*_SVR, DataSet("ggplot2/txhousing", "median", 4000, "volume")),
    "SVR, salaries": (*_SVR, DataSet("modeldata/stackoverflow", "Salary", 4000)),
    "SVC, credit": (*_SVC, DataSet("modeldata/credit_data", "Status", 4000, has_classes=True)),
    "SVC, airports": (*_SVC, DataSet("nycflights13/flights", "origin", 4000, has_classes=True)),
    "LightGBM, loans": (*_BOOSTING, DataSet("modeldata/lending_club", "int_rate", 4000)),
}


@dataclass
class Task:
    """A loss is an error rate or a mean squared error."""

    model: str
    n_rows: int
    first_row: int = 0

    def __post_init__(self) -> None:
        self.estimator, self.ranges, data = (MODELS | UNSEEN)[self.model]
        X, y = load(data)
        rows = slice(self.first_row, self.first_row + self.n_rows)
        self.X, self.y = X[rows], y[rows]
        n_held_out = min(N_HELD_OUT, len(y) // 2)
        self._held_out = X[-n_held_out:], y[-n_held_out:]
        self.scoring = "accuracy" if data.has_classes else "neg_mean_squared_error"
        self._perfect_score = float(data.has_classes)

    def suggest(self, trial: Trial) -> dict[str, Any]:
        return {
            name: (trial.suggest_int if isinstance(low, int) else trial.suggest_float)(
                name, low, high, log=True
            )
            for name, (low, high) in self.ranges.items()
        }

    def build(self, params: dict[str, Any]) -> BaseEstimator:
        return clone(self.estimator).set_params(**params)

    def loss(self, score: Any) -> Any:
        return self._perfect_score - score

    def fold_losses(self, params: dict[str, Any], cv: Any = FOLDS) -> np.ndarray:
        scores = cross_val_score(self.build(params), self.X, self.y, cv=cv, scoring=self.scoring)
        return self.loss(scores)

    def held_out_loss(self, params: dict[str, Any]) -> float:
        model = self.build(params).fit(self.X, self.y)
        return self.loss(get_scorer(self.scoring)(model, *self._held_out))
