"""Whole benchmark splits: run, evaluate, calibrate, fuse and package."""
