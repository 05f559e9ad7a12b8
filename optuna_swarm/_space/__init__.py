"""Optuna's distributions as a matrix, the conditions among them, and the points visited."""
