"""Scripts that run in other environments, where earmark is not installed."""
