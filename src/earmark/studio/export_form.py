"""The controls for an export. Each format shows only the options that it takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from PIL.ImageColor import getrgb

from earmark.errors import InputError
from earmark.exports import EXPORTS, catalogue
from earmark.exports.options import STYLES
from earmark.studio import views
from earmark.studio.workspace import SAVED_RESULT, Workspace

_TIGHT = "round the target"
_ASPECTS = ("9:16", "1:1", "4:5", "16:9", _TIGHT)
_BACKGROUNDS = ("blur", "white", "black", "#00b140")


def _colour(typed: object) -> str:
    """What a visitor types must never be taken for a path on the server."""
    try:
        return "blur" if typed == "blur" else "#{:02x}{:02x}{:02x}".format(*getrgb(str(typed)))
    except ValueError:
        raise InputError(f"{typed!r} is no colour; give a name, or one like #00b140") from None


class ExportForm:
    def __init__(self) -> None:
        with gr.Column(visible=False, elem_id="saving") as self.panel:
            with gr.Row():
                formats = [*EXPORTS, ("saved result, to open again", SAVED_RESULT)]
                self.format = gr.Dropdown(formats, value=EXPORTS[0], label="Format", min_width=140)
                small = {"visible": False, "min_width": 110}
                own = {"allow_custom_value": True, **small}
                self.options = {
                    "style": gr.Dropdown(STYLES, label="Style", **small),
                    "background": gr.Dropdown(_BACKGROUNDS, label="Background", **own),
                    "aspect": gr.Dropdown(_ASPECTS, label="Aspect", **own),
                    "choke": gr.Number(0, label="Choke, pixels", **small),
                    "feather": gr.Number(0, label="Feather, pixels", **small),
                }
            self.picture = gr.File(
                label="Or a picture or video as the background",
                height=110,
                visible=False,
                elem_id="background",
            )
            self.queries = gr.CheckboxGroup(label="Queries")
            self.button = gr.Button("Export")

    @property
    def parts(self) -> list[Any]:
        return [self.panel, self.queries, self.picture, *self.options.values()]

    @property
    def inputs(self) -> list[Any]:
        return [self.format, self.queries, self.picture, *self.options.values()]

    def chosen(self, name: str, picture: str | None, values: Sequence[Any]) -> dict[str, Any]:
        """The options that this format takes, from the controls' values."""
        taken = () if name == SAVED_RESULT else catalogue.find(name).options
        given = zip(self.options, values, strict=True)
        chosen = {
            key: value for key, value in given if key in taken and value not in (None, _TIGHT)
        }
        if "background" in taken:
            chosen["background"] = Path(picture) if picture else _colour(chosen.get("background"))
        return chosen

    def for_format(self, workspace: Workspace, name: str) -> dict[Any, Any]:
        """A blur hides every query unless told otherwise. The rest begin with the one on show."""
        kind = None if name == SAVED_RESULT else catalogue.find(name)
        choices = [(views.title(answer), answer.id) for answer in workspace.answers]
        is_for_all = kind is None or kind.hides
        chosen = [number for _, number in choices if is_for_all or number == workspace.query]
        shown = bool(kind) and len(choices) > 1
        return {
            self.panel: gr.update(visible=bool(choices)),
            self.queries: gr.update(choices=choices, value=chosen, visible=shown),
            self.picture: gr.update(visible=name == "replace"),
        } | {
            control: gr.update(visible=bool(kind and option in kind.options))
            for option, control in self.options.items()
        }
