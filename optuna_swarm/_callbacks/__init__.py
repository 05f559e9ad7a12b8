"""Callbacks for `study.optimize`."""
