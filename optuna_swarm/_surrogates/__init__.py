"""Models that predict a trial's result. They know arrays, and nothing of Optuna."""
