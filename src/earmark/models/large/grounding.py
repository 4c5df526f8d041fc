"""Open-vocabulary detectors: Grounding DINO, OWLv2 and OWL-ViT."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import PIL.Image

from earmark.core.rle import Image
from earmark.models.catalogue import kind_of
from earmark.models.hub import Checkpoint
from earmark.models.large.chat import plain
from earmark.models.large.pretrained import load_model, load_processor, running
from earmark.models.runtime import Runtime
from earmark.protocols import Detection

# By model type: the least score that counts, as in each model's documentation.
THRESHOLDS = {"grounding-dino": 0.3, "mm-grounding-dino": 0.3, "owlv2": 0.1, "owlvit": 0.1}
_SAME_OBJECT_IOU = 0.6


@dataclass
class ZeroShotDetector:
    checkpoint: Checkpoint
    runtime: Runtime

    def detect(self, image: Image, phrase: str) -> list[Detection]:
        kind = kind_of(self.checkpoint)
        words = plain(phrase).lower()
        text = f"{words}." if kind.endswith("dino") else [[words]]
        height, width = image.shape[:2]
        with running(self.checkpoint):
            inputs = self._processor(
                images=PIL.Image.fromarray(image), text=text, truncation=True, return_tensors="pt"
            )
            (found,) = self._processor.post_process_grounded_object_detection(
                self._model(**inputs.to(self._model.device)),
                threshold=THRESHOLDS[kind],
                target_sizes=[(height, width)],
            )
        # The processors neither clip boxes nor drop those that repeat an object.
        boxes = found["boxes"].cpu().numpy().clip(0, [width, height, width, height])
        scores = found["scores"].tolist()
        extents = boxes[:, 2:] - boxes[:, :2]
        rectangles = np.hstack([boxes[:, :2], extents]).tolist()
        best = cv2.dnn.NMSBoxes(rectangles, scores, 0, _SAME_OBJECT_IOU)
        return [
            Detection(tuple(boxes[i].tolist()), scores[i], phrase)
            for i in best
            if extents[i].min() >= 1
        ]

    @cached_property
    def _model(self) -> Any:
        name = "AutoModelForZeroShotObjectDetection"
        return load_model(name, self.checkpoint, self.runtime, half=False)

    @cached_property
    def _processor(self) -> Any:
        return load_processor(self.checkpoint)
