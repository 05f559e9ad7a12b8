"""`SwarmSearchCV` and `race`. Only this folder needs scikit-learn."""

from optuna_swarm._extras import require

require("sklearn", "sklearn")
