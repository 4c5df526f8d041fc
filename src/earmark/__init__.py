"""Say what you mean in a video; get its masks on every frame, or learn that it is not there."""

import os

__version__ = "0.1.0"

# Dependencies read these when first imported, and worker processes inherit them.
os.environ.update(
    OPENVINO_TELEMETRY_OPTOUT="1",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    GRADIO_ANALYTICS_ENABLED="False",
    RAY_USAGE_STATS_ENABLED="0",
)
