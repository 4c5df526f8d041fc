"""The evaluation report and the precision-recall plot, each one self-contained file."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from earmark.challenge.evaluate import Evaluation, ScoredQuery
from earmark.challenge.labels import Labels
from earmark.challenge.predictions import Predictions
from earmark.challenge.tables import evaluation_tables
from earmark.core.metrics import Outcome
from earmark.errors import InputError
from earmark.files import whole_file
from earmark.media.video import open_frames

if TYPE_CHECKING:
    from earmark.challenge.calibrate import Calibration

MARK = b"<!-- Written by earmark -->"
PICTURED = 200  # the worst queries get pictures, which keeps a large split's page small
_PICTURE_SIDE = 320
_PREDICTED, _TRUE = (255, 64, 160), (64, 255, 96)


def write_report(evaluation: Evaluation, labels: Labels, masks: Predictions, path: Path) -> None:
    worst_first = sorted(evaluation.queries, key=lambda query: query.outcome.jf)
    queries = (
        (query, _pictures(query, labels, masks) if place < PICTURED else ())
        for place, query in enumerate(worst_first)
    )
    tables = evaluation_tables(evaluation)
    _render("report.html", path, tables=tables, queries=queries, pictured=PICTURED)


def _pictures(query: ScoredQuery, labels: Labels, masks: Predictions) -> Iterator[tuple[str, str]]:
    """The name and data URL of the first, middle and last frames, and the worst."""
    video, last = query.video, len(query.video.frames) - 1
    truth = labels.truth(video, query.expression, labels.size(video))
    scale = min(1, _PICTURE_SIDE / max(truth.size))
    height, width = (max(1, round(side * scale)) for side in truth.size)

    def small(mask: np.ndarray) -> np.ndarray:
        binary = (mask != 0).view(np.uint8) * np.uint8(255)
        return cv2.resize(binary, (width, height), interpolation=cv2.INTER_AREA) >> 6

    for frame in sorted({0, last // 2, last, query.worst_frame}):
        try:
            image = next(open_frames([video.frame_path(frame)]).frames(size=(height, width)))
        except InputError:  # scoring needs no frames, so the masks are shown on grey
            image = np.full((height, width, 3), 96, np.uint8)
        guess = masks.read((video.name, query.expression.id), video.frames[frame]).pixels
        inside = small(guess) > 0
        image[inside] = image[inside] // 2 + np.array(_PREDICTED, np.uint8) // 2
        outlines, _ = cv2.findContours(
            small(truth.mask(frame)), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
        )
        cv2.drawContours(image, outlines, -1, _TRUE, 1)
        jpeg = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        yield video.frames[frame], f"data:image/jpeg;base64,{base64.b64encode(jpeg.data).decode()}"


def write_plot(calibration: "Calibration", path: Path) -> None:
    """Precision against recall of "there is a target", out of fold, as the threshold moves."""

    def point(threshold: float) -> tuple[float, float] | None:
        outcomes: list[Outcome] = [sample.outcome(threshold) for sample in calibration.samples]
        said = [outcome.has_target for outcome in outcomes if outcome.found]
        targets = sum(outcome.has_target for outcome in outcomes)
        return (sum(said) / targets, sum(said) / len(said)) if said else None

    probabilities = [sample.probability for sample in calibration.samples if sample.is_open]
    thresholds = np.unique(np.quantile([0, *probabilities, 1], np.linspace(0, 1, 400)))
    curve = [found for threshold in thresholds if (found := point(threshold))]
    threshold = calibration.weights.threshold
    _render("plot.svg", path, curve=curve, chosen=point(threshold), threshold=threshold)


def _render(template: str, path: Path, **values: Any) -> None:
    pages = Environment(
        loader=PackageLoader("earmark.challenge"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with whole_file(path) as scratch:
        page = pages.get_template(template).stream(values)
        page.dump(str(scratch), "utf-8", errors="replace")
