"""Tracks and the pure stages: nothing here loads a model or touches a file."""
