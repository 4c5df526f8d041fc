import json
import shutil
from functools import partial

from PIL import Image
from voices import DEMO

from earmark.api import Earmark
from earmark.challenge.run import run_split
from earmark.challenge.run_folder import RunFolder
from earmark.challenge.split import META, read_split
from earmark.media.masks import read_mask
from earmark.media.video import open_video


def test_the_cpu_preset_answers_a_spoken_query_of_a_split(tmp_path):
    frames = ["0", "1", "2", "3", "4"]
    (tmp_path / "JPEGImages/walk").mkdir(parents=True)
    for name, image in zip(
        frames, list(open_video(DEMO / "clip.mp4").frames())[:15:3], strict=True
    ):
        Image.fromarray(image).save(tmp_path / f"JPEGImages/walk/{name}.jpg", quality=95)
    shutil.copy(DEMO / "direction.ogg", tmp_path / "0.ogg")
    video = {"frames": frames, "expressions": {"0": {}}}
    (tmp_path / META).write_text(json.dumps({"videos": {"walk": video}}))

    split, out = read_split(tmp_path), tmp_path / "run"
    report = run_split(split, out, partial(Earmark, "cpu"), audio="{expression}.ogg", fps=10 / 3)
    assert (report.answered, report.failures, report.setbacks) == (1, {}, {})
    mask = read_mask(out / "masks/walk/0/0.png")
    walking_right, walking_left = (265, 268), (280, 665)
    assert mask[walking_right] and not mask[walking_left]
    reasons = RunFolder(out).record("walk").answers["0"].reasons
    assert (len(reasons.candidates), len(reasons.features)) == (4, 21)
