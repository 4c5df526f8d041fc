"""`earmark models`: list a preset's models, or fetch them for offline use."""

from typing import Annotated

import typer

from earmark.cli.options import Config, Json, Preset, Quality, TrustRemoteCode

Fetch = Annotated[
    bool, typer.Option("--fetch", help="Download and set up all that the preset needs offline.")
]


def models(
    preset: Preset = None,
    config: Config = None,
    quality: Quality = None,
    fetch: Fetch = False,
    trust_remote_code: TrustRemoteCode = False,
    as_json: Json = False,
) -> None:
    """List each preset's models with size, licence and state, or fetch one preset's."""
    import json
    from dataclasses import asdict

    from rich.console import Console
    from rich.table import Column, Table

    from earmark.cli.progress import progress_bar
    from earmark.config import PRESETS, load_settings
    from earmark.pipeline import inventory

    names = [preset] if preset or config or fetch else [*PRESETS]
    consent = trust_remote_code or None  # without the option, the file's setting holds
    chosen = [load_settings(n, config, quality=quality, trust_remote_code=consent) for n in names]
    if fetch:
        with progress_bar() as progress:
            inventory.fetch(chosen[0], progress)
    listed = {settings.preset: inventory.inventory(settings) for settings in chosen}
    if as_json:
        rows = {name: [asdict(entry) for entry in entries] for name, entries in listed.items()}
        print(json.dumps(rows, indent=2))
        return
    console = Console(markup=False, emoji=False, highlight=False)
    for name, entries in listed.items():
        columns = (name, Column("model", overflow="fold"), Column("GB", justify="right"))
        table = Table(
            *columns, "licence", Column("state", overflow="fold"), box=None, pad_edge=False
        )
        for entry in entries:
            size = "" if entry.gigabytes is None else f"{entry.gigabytes:.1f}"
            table.add_row(entry.role, entry.name, size, entry.licence, entry.state)
        console.print(table, "")
