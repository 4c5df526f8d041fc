"""The controls for an export. Each format shows only the options that it takes."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from earmark.exports import EXPORTS, catalogue
from earmark.exports.options import STYLES
from earmark.studio import views
from earmark.studio.workspace import SAVED_RESULT, Workspace


class ExportForm:
    def __init__(self) -> None:
        with gr.Column(visible=False, elem_id="saving") as self.panel:
            with gr.Row():
                formats = [*EXPORTS, ("saved result, to open again", SAVED_RESULT)]
                self.format = gr.Dropdown(formats, value=EXPORTS[0], label="Format", min_width=140)
                self.options = {
                    "style": gr.Dropdown(STYLES, label="Style", visible="hidden", min_width=110),
                }
            self.queries = gr.CheckboxGroup(label="Queries")
            self.button = gr.Button("Export")

    @property
    def parts(self) -> list[Any]:
        return [self.panel, self.queries, *self.options.values()]

    def chosen(self, name: str, values: Sequence[Any]) -> dict[str, Any]:
        """The options that this format takes, from the controls' values."""
        taken = () if name == SAVED_RESULT else catalogue.find(name).options
        given = zip(self.options, values, strict=True)
        return {option: value for option, value in given if option in taken}

    def for_format(self, workspace: Workspace, name: str) -> dict[Any, Any]:
        """A blur hides every query unless told otherwise. The rest begin with the one on show."""
        kind = None if name == SAVED_RESULT else catalogue.find(name)
        choices = [(views.title(answer), answer.id) for answer in workspace.answers]
        is_for_all = kind is None or kind.hides
        chosen = [number for _, number in choices if is_for_all or number == workspace.query]
        shown = bool(kind) and len(choices) > 1
        return {
            self.panel: gr.update(visible=bool(choices)),
            self.queries: gr.update(choices=choices, value=chosen, visible=shown or "hidden"),
        } | {
            control: gr.update(visible=bool(kind and option in kind.options) or "hidden")
            for option, control in self.options.items()
        }
