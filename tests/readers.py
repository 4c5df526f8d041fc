"""Datumaro and TrackEval, which `make test` puts in an environment of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

PYTHON = Path(__file__).parents[1] / ".venv/readers/bin/python"


def read(reader, *arguments):
    """What one of the functions below returns in that environment."""
    import pytest

    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs `make test`")
    command = [PYTHON, __file__, reader.__name__, *map(str, arguments)]
    quiet = os.environ | {"OPENVINO_TELEMETRY_OPTOUT": "1"}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=quiet)
    assert not done.returncode, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


def datumaro_items(path, form):
    """Each item's subset, id and frame, and the class and area of each of its shapes."""
    import datumaro

    dataset = datumaro.Dataset.import_from(path, form)
    classes = dataset.categories()[datumaro.AnnotationType.label]
    shapes = datumaro.AnnotationType.mask, datumaro.AnnotationType.polygon
    return [
        {
            "subset": item.subset,
            "id": item.id,
            "frame": item.attributes.get("frame"),
            "shapes": sorted(
                (classes[a.label].name, int(a.get_area()))
                for a in item.annotations
                if a.type in shapes
            ),
        }
        for item in sorted(dataset, key=lambda item: item.id)
    ]


def trackeval_pedestrians(folder, frames):
    """HOTA of `folder`/earmark/mots.txt against `folder`/mots.txt, and how many masks count."""
    import trackeval

    settings = {"GT_FOLDER": folder, "TRACKERS_FOLDER": folder, "TRACKERS_TO_EVAL": ["earmark"]}
    settings |= {"GT_LOC_FORMAT": "{gt_folder}/{seq}.txt", "SEQ_INFO": {"mots": int(frames)}}
    settings |= {"SKIP_SPLIT_FOL": True, "TRACKER_SUB_FOLDER": ""}
    dataset = trackeval.datasets.MOTSChallenge(settings)
    raw = dataset.get_raw_seq_data("earmark", "mots")
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    return trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean(), data["num_tracker_dets"]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
