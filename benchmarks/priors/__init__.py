"""Learns the built-in priors from real fits: python -m benchmarks.priors.learn"""
