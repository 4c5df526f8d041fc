"""What each button in the answer or in the player asks of the workspace."""

from typing import Any

from earmark import editing
from earmark.core.prompt import Click, Prompt
from earmark.protocols import Progress
from earmark.studio.workspace import Workspace


def act(workspace: Workspace, asked: dict[str, Any], progress: Progress) -> None:
    workspace.check_showing(asked["revision"])
    clicks = tuple(Click(float(x), float(y), bool(on)) for x, y, on in asked.get("clicks", ()))
    prompt, query = Prompt(int(asked.get("frame", 0)), clicks=clicks), workspace.query
    match asked["action"]:
        case "show":
            workspace.show(int(asked["value"]))
        case "choose":
            workspace.edit(editing.choose_candidate, asked["value"])
        case "keep":
            workspace.edit(editing.keep_match)
        case "remove":
            workspace.edit(editing.remove_instance, int(asked["value"]))
        case "include":
            workspace.edit(editing.add_object, int(asked["value"]))
        case "undo":
            workspace.edit(editing.undo)
        case "rename":
            workspace.edit(editing.rename, str(asked["value"]))
        case "delete":
            workspace.edit(editing.delete)
        case "mark":
            workspace.retrack(editing.mark, prompt, progress=progress)
        case "add":
            workspace.retrack(editing.add_instance, prompt, progress=progress, query=query)
        case "refine":
            how = {"query": query, "instance": asked["instance"], "onward": bool(asked["onward"])}
            workspace.retrack(editing.refine, prompt.frame, clicks, progress=progress, **how)
        case "discard":
            workspace.discard_work(progress)
        case "stay":
            workspace.keep_work()
