"""`SwarmSearchCV`. Only this folder needs scikit-learn."""
