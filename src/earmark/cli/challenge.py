"""The commands for whole splits: run, evaluate, fuse, calibrate and package."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from earmark.cli.options import (
    Config,
    Device,
    GpusPerWorker,
    Json,
    NoCache,
    Out,
    Preset,
    Quality,
    Ray,
    TrustRemoteCode,
    Workers,
)
from earmark.cli.progress import progress_bar
from earmark.errors import EarmarkError, InputError

if TYPE_CHECKING:
    from earmark.challenge.split import Split
    from earmark.challenge.tables import Table

SplitFolder = Annotated[Path, Argument(metavar="SPLIT", help="The folder that holds JPEGImages.")]
Masks = Annotated[Path, Argument(metavar="MASKS", help="A folder or zip of predicted masks.")]
Meta = Annotated[
    Path | None, Option(metavar="FILE", help="Metadata, in place of meta_expressions.json.")
]
Videos = Annotated[
    Path | None, Option(metavar="FILE", help="Use only the videos named here, one a line.")
]


def run(
    split: SplitFolder,
    out: Out,
    text: Annotated[bool, Option("--text", help="Read the sentences; do not listen.")] = False,
    audio: Annotated[
        str, Option(metavar="TEMPLATE", help="Each recording's path, from the split's folder.")
    ] = "audio/{video}/{expression}.wav",
    meta: Meta = None,
    videos: Videos = None,
    fps: Annotated[
        float | None, Option(help="By default 6, or 24 for Ref-DAVIS, as the benchmarks have.")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    gpus_per_worker: GpusPerWorker = None,
    preset: Preset = None,
    config: Config = None,
    quality: Quality = None,
    device: Device = None,
    trust_remote_code: TrustRemoteCode = False,
    no_cache: NoCache = False,
) -> None:
    """Answer every query of a split. Run it again to resume."""
    from earmark.api import Earmark
    from earmark.challenge.run import run_split
    from earmark.cluster import Cluster
    from earmark.config import load_settings

    settings = load_settings(
        preset, config, quality=quality, device=device, trust_remote_code=trust_remote_code or None
    )
    with progress_bar() as progress:
        report = run_split(
            _read_split(split, meta, videos),
            out,
            partial(Earmark, settings=settings),
            audio=None if text else audio,
            fps=fps,
            cache=not no_cache,
            cluster=Cluster.asked(ray, workers, gpus_per_worker, settings.device),
            progress=progress,
            on_failure=lambda query, cause: _say(f"failed: {query}: {cause}", err=True),
        )
    for query, cause in report.setbacks.items():
        _say(f"answered despite an error: {query}: {cause}", err=True)
    _say(
        f"Answered {report.answered} queries ({report.no_target} with no target, "
        f"{report.reused} from an earlier run) in {out / 'masks'}"
    )
    if report.failures:
        raise EarmarkError(
            f"{len(report.failures)} of {len(report.failures) + report.answered} queries failed "
            f"and have no masks; see {out / 'failures.json'}, then run the same command again"
        )
    _refuse_broken(report.broken)


def evaluate(
    split: SplitFolder,
    masks: Masks,
    as_json: Json = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page, worst queries first.")
    ] = None,
    meta: Meta = None,
    videos: Videos = None,
) -> None:
    """Score masks against a split's labels."""
    from earmark.challenge import pages
    from earmark.challenge.evaluate import evaluate
    from earmark.challenge.labels import open_labels
    from earmark.challenge.output import check_replaceable
    from earmark.challenge.predictions import open_predictions
    from earmark.challenge.tables import evaluation_tables

    if report is not None:
        check_replaceable(report, pages.MARK)
    picked = _read_split(split, meta, videos)
    with (
        _listing_problems(),
        progress_bar() as progress,
        open_predictions(masks) as predictions,
        open_labels(picked) as labels,
    ):
        evaluation = evaluate(picked, labels, predictions, progress)
        if report is not None:
            pages.write_report(evaluation, labels, predictions, report)
    if as_json:
        echo(json.dumps(evaluation.as_json(), indent=2))
    else:
        _print(*evaluation_tables(evaluation))
    _refuse_broken(evaluation.broken)


def fuse(
    masks: Annotated[
        list[Path], Argument(metavar="MASKS...", help="Folders or zips. Ties go to the first.")
    ],
    out: Out,
    as_json: Json = False,
) -> None:
    """For each query, take the prediction that the others agree with most."""
    from earmark.challenge.fuse import fuse
    from earmark.challenge.tables import Table

    with _listing_problems(), progress_bar() as progress:
        tallies = fuse(masks, out, progress)
    queries = sum(tally.chosen for tally in tallies)
    for tally in tallies:
        if absent := queries - tally.voted:
            _say(f"{tally.source} lacks {absent} of {queries} queries: no vote on those", err=True)
    if len(tallies) == 2:
        _say("Two sources always tie, so the first wins; a vote needs three.", err=True)
    if as_json:
        echo(json.dumps({"queries": queries, "sources": list(map(asdict, tallies))}, indent=2))
    else:
        rows = [(tally.source, str(tally.voted), str(tally.chosen)) for tally in tallies]
        _print(Table(f"Fused {queries} queries into {out}", ("", "Voted", "Chosen"), rows))


def calibrate(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs of labelled splits.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the weights.")],
    plot: Annotated[
        Path | None, Option(metavar="FILE.svg", help="By default beside the weights.")
    ] = None,
    videos: Videos = None,
    regularisation: Annotated[float, Option(help="L2 strength: scikit-learn's 1/C.")] = 1.0,
    as_json: Json = False,
) -> None:
    """Refit the decision whether a target is there, and score it out of fold."""
    from earmark.challenge import pages
    from earmark.challenge.calibrate import RECALL, calibrate
    from earmark.challenge.output import check_replaceable
    from earmark.challenge.tables import score_table
    from earmark.files import write_whole

    check_replaceable(out, b'"coefficients"')
    plot = plot or out.with_name(f"{out.name.removesuffix('.json')}.svg")
    check_replaceable(plot, pages.MARK)
    with progress_bar() as progress:
        fitted = calibrate(runs, videos, regularisation, progress)
    pages.write_plot(fitted, plot)
    write_whole(out, fitted.weights.to_json().encode())

    if fitted.unanswered:
        _say(f"{fitted.unanswered} queries have no answer in the runs and were left out.", err=True)
    if not fitted.recall_reached:
        _say(
            f"No threshold reaches a recall of {RECALL}, because too many targets were never found "
            "or were refuted. It is kept among the targets that the threshold decides.",
            err=True,
        )
    threshold, overall = fitted.weights.threshold, fitted.out_of_fold()
    if as_json:
        facts = {"threshold": threshold, "folds": fitted.folds}
        facts["recall_reached"] = fitted.recall_reached
        by_run = {name: asdict(summary) for name, summary in fitted.by_run.items()}
        echo(json.dumps({**asdict(overall), **facts, "by_run": by_run}, indent=2))
    else:
        title = f"Out of fold ({fitted.folds} folds by video), at threshold {threshold:.3f}"
        _print(score_table(title, {**fitted.by_run, "overall": overall}))
        _say(f"Wrote {out} and {plot}")


def package(
    masks: Masks,
    out: Annotated[Path, Option(metavar="ZIP", help="Where to write the submission.")],
    split: Annotated[
        Path | None, Option("--split", metavar="SPLIT", help="Check against this split.")
    ] = None,
    sample: Annotated[
        Path | None, Option(metavar="ZIP", help="Check against this sample submission.")
    ] = None,
    meta: Meta = None,
) -> None:
    """Write a submission, checking every name, count and size."""
    from earmark.challenge.package import package

    against = _read_split(split, meta, None) if split else sample
    if against is None or (split and sample):
        raise InputError("give either --split or --sample to check the masks against")
    with _listing_problems(), progress_bar() as progress:
        written = package(masks, against, out, progress)
    converted = f", {written.converted} converted to grey 0 and 255" if written.converted else ""
    _say(f"Wrote {out}: {written.queries} queries, {written.masks} masks{converted}")


def _refuse_broken(broken: dict[str, str]) -> None:
    if broken:
        causes = "; ".join(f"{name} failed on every query ({why})" for name, why in broken.items())
        raise EarmarkError(f"these are not the whole system's answers: {causes}")


def _read_split(folder: Path, meta: Path | None, videos: Path | None) -> "Split":
    from earmark.challenge.split import pick_videos, read_split

    return pick_videos([read_split(folder, meta)], videos)[0]


@contextmanager
def _listing_problems() -> Iterator[None]:
    """The error's own line has room for one bad mask, so the others are listed above it."""
    from earmark.challenge.predictions import BadMasks

    try:
        yield
    except BadMasks as error:
        for problem in error.problems[1:]:
            _say(problem, err=True)
        raise


def _print(*tables: "Table") -> None:
    for table in tables:
        rows = [table.header, *table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        _say(table.title)
        for name, *cells in rows:
            _say("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        echo()


def _say(line: str, err: bool = False) -> None:
    """Names and kinds come from a split, so control characters in them are not passed on."""
    echo("".join(c if c.isprintable() else "?" for c in line), err=err)
