"""What a study's stored trials say: their outcomes, their tags and their ranking."""
