"""Racing a candidate against the best so far, on subsets and folds. No scikit-learn in here."""
