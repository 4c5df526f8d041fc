"""Say what you mean in a video; get its masks on every frame, or learn that it is not there."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from earmark.version import __version__ as __version__

if TYPE_CHECKING:
    from earmark import editing as editing
    from earmark.api import Earmark as Earmark
    from earmark.api import Speech as Speech
    from earmark.core.answer import Answer as Answer
    from earmark.core.prompt import Click as Click
    from earmark.core.prompt import Prompt as Prompt
    from earmark.core.track import Instance as Instance
    from earmark.core.track import Track as Track
    from earmark.errors import EarmarkError as EarmarkError
    from earmark.errors import InputError as InputError
    from earmark.labelling import label as label
    from earmark.pipeline.roles import Proposal as Proposal
    from earmark.pipeline.roles import Score as Score
    from earmark.result import Result as Result

# Dependencies read these when first imported, and worker processes inherit them.
os.environ.update(
    OPENVINO_TELEMETRY_OPTOUT="1",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    GRADIO_ANALYTICS_ENABLED="False",
    RAY_USAGE_STATS_ENABLED="0",
)

_HOMES = {
    "Earmark": "api",
    "Speech": "api",
    "Result": "result",
    "label": "labelling",
    "Answer": "core.answer",
    "Prompt": "core.prompt",
    "Click": "core.prompt",
    "Track": "core.track",
    "Instance": "core.track",
    "Proposal": "pipeline.roles",
    "Score": "pipeline.roles",
    "EarmarkError": "errors",
    "InputError": "errors",
}


def __getattr__(name: str) -> Any:
    """The public names are imported on first use, so that the command line starts at once."""
    if name == "editing":
        return importlib.import_module("earmark.editing")
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(importlib.import_module(f"earmark.{_HOMES[name]}"), name)
