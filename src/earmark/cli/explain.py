"""`earmark explain`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, echo

from earmark.cli.options import Json
from earmark.cli.summary import printable


def explain(text: Annotated[str, Argument(metavar="TEXT")], as_json: Json = False) -> None:
    """Show how a sentence is understood. No model is loaded."""
    from earmark import language

    query = language.parse(text)
    understood = language.describe(query)
    if as_json:
        echo(json.dumps({**asdict(query), "understood": understood}, indent=2))
        return
    width = max(map(len, understood), default=0)
    for field, meaning in understood.items():
        echo(f"{field:{width}}  {printable(meaning)}")
