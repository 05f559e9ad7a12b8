"""The moves of wolves and lions, as pure functions of arrays and a random generator."""
