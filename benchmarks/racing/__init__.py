"""What racing saves, and what it risks."""
