"""Reruns of the GWO-SVR article's and the DALSO paper's studies. See docs/published-studies.md."""
