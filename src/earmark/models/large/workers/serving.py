"""The worker's end of the protocol.

Each message is one line of JSON on stdin. The first loads the model and the rest are requests.
Each gets one line on stdout: MARK, then {"result": ...} or {"error": "..."}. Arrays travel as .npy
files, whose paths are in the request.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

MARK = "earmark-reply "


def serve(load: Callable[..., Callable[..., Any]]) -> None:
    """`load(**setup)` returns the function that answers each `request` as keywords."""
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # whatever models print, from Python or C, now goes to the log
    answer = None
    for line in sys.stdin:
        try:
            if answer is None:
                answer, result = load(**json.loads(line)), None
            else:
                result = answer(**json.loads(line))
            reply = json.dumps({"result": result})
        except Exception as error:
            first_line = str(error).strip().partition("\n")[0][:300]
            reply = json.dumps({"error": f"{type(error).__name__}: {first_line}"})
        replies.write(f"\n{MARK}{reply}\n")  # on a fresh line, after any noise at start-up
        replies.flush()
