from hypothesis import settings

import earmark  # noqa: F401  (switches telemetry off before any test imports a dependency)

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")
