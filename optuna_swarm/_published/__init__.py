"""The published algorithms, one trial at a time. docs/algorithms.md gives their equations."""
