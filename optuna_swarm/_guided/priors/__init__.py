"""Prior knowledge: built in, from earlier studies, from a guess, or from stale trials."""
