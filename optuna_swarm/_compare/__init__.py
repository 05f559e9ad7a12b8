"""`compare`: an A/B test of samplers on one objective."""
