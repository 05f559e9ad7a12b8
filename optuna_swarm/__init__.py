"""Swarm samplers for Optuna."""
