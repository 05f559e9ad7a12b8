"""The acquisition's terms, one to a file. Each owns its training set and its surrogate."""
