"""`earmark models`: list a preset's models, or fetch them for offline use."""

from typing import Annotated

import typer

from earmark.cli.options import Config, Device, Json, Preset, Quality, TrustRemoteCode

Fetch = Annotated[
    bool, typer.Option("--fetch", help="Download and set up all that the preset needs offline.")
]


def models(
    preset: Preset = None,
    config: Config = None,
    quality: Quality = None,
    device: Device = None,
    fetch: Fetch = False,
    trust_remote_code: TrustRemoteCode = False,
    as_json: Json = False,
) -> None:
    """List each preset's models with size, licence and state, or fetch one preset's."""
    import json
    from dataclasses import asdict

    from earmark.cli.progress import progress_bar
    from earmark.config import PRESETS, load_settings
    from earmark.pipeline import inventory

    names = [preset] if preset or config or fetch else [*PRESETS]
    consent = trust_remote_code or None  # without the option, the file's setting holds
    chosen = [
        load_settings(n, config, quality=quality, device=device, trust_remote_code=consent)
        for n in names
    ]
    if fetch:
        with progress_bar() as progress:
            inventory.fetch(chosen[0], progress)
    listed = {settings.preset: inventory.inventory(settings) for settings in chosen}
    if as_json:
        plain = {name: [asdict(entry) for entry in entries] for name, entries in listed.items()}
        print(json.dumps(plain, indent=2))
        return
    tables = []
    for name, entries in listed.items():
        rows = [(f"preset {name}", "model", "  GB", "licence", "state")]
        for entry in entries:
            size = "" if entry.gigabytes is None else f"{entry.gigabytes:4.1f}"
            rows.append((entry.role, entry.name, size, entry.licence or "", entry.state))
        # Not wrapped to the terminal's width, so that a name can be copied.
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        tables.append("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    print("\n\n".join(tables))
