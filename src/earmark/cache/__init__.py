"""Keeps what is costly to compute, keyed by all that made it."""
