"""`earmark demo`."""

from pathlib import Path

from earmark.cli import options
from earmark.cli.progress import progress_bar
from earmark.cli.summary import print_answers, print_paths

_DEMO = Path(__file__).parents[1] / "data" / "demo"


def demo(
    out: options.Out = Path("earmark-demo"),
    quality: options.Quality = None,
    device: options.Device = None,
    preset: options.Preset = None,
    config: options.Config = None,
    trust_remote_code: options.TrustRemoteCode = False,
    no_cache: options.NoCache = False,
) -> None:
    """Answer three spoken queries about a short clip. The first run downloads the models."""
    from earmark.api import Earmark, Speech
    from earmark.exports import check_output

    check_output(out, ())
    engine = Earmark(
        preset,
        config,
        cache=not no_cache,
        quality=quality,
        device=device,
        trust_remote_code=trust_remote_code or None,
    )
    spoken = [Speech(_DEMO / f"{name}.ogg") for name in ("direction", "plural", "absent")]
    with progress_bar() as progress:
        result = engine.segment(_DEMO / "clip.mp4", spoken, progress=progress)
        paths = result.save(out, preview=True, progress=progress)
    print_answers(result)
    print_paths(paths)
