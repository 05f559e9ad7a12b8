"""The default variant: expected improvement on a Gaussian process, maximised by a swarm."""
