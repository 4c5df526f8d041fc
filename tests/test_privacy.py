"""Blurs that can be published, with real models. The portrait is Matplotlib's public-domain one."""

import cv2
import numpy as np
import PIL.Image
import pytest
from matplotlib.cbook import get_sample_data
from mediafiles import answer, difference, disc, findings, read_clip, scenery, write_sound_tracks
from voices import DEMO, SENTENCES, spoken, words

from earmark import Click, Earmark, Prompt, Result, Speech, editing, language
from earmark.cache.store import FolderStore
from earmark.core import rle
from earmark.core.head import head_of
from earmark.exports.coverage import NothingToBlur
from earmark.exports.hiding import SOLID
from earmark.language.privacy import promised
from earmark.media.video import open_video
from earmark.models.yunet import YuNet

PORTRAIT = np.asarray(PIL.Image.open(get_sample_data("grace_hopper.jpg")))
SIZE = (360, 640)
# The width of each portrait, and its top left corner.
LARGE, SMALL = (280, (170, 30)), (70, (540, 250))


def staged(*portraits):
    frame = scenery(size=SIZE) // 2 + 60
    for width, (x, y) in portraits:
        picture = cv2.resize(PORTRAIT, (width, width * 600 // 512), interpolation=cv2.INTER_AREA)
        frame[y : y + len(picture), x : x + width] = picture
    return frame


def face(portrait):
    width, (x, y) = portrait
    return np.s_[
        y + width * 33 // 100 : y + width * 57 // 100, x + width * 2 // 5 : x + width * 3 // 5
    ]


def is_solid(image, where):
    return difference(image[where], SOLID) < 4


def solid(result, folder):
    return read_clip(result.export("blur", folder, style="solid"))[0]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return Earmark(store=FolderStore(tmp_path_factory.mktemp("scenes")))


def test_a_face_that_shows_on_one_frame_is_hidden(engine, tmp_path):
    frames = [staged(LARGE)] * 8 + [staged(LARGE, SMALL)] + [staged(LARGE)] * 20
    images = solid(engine.segment(frames, "all faces"), tmp_path)
    assert all(is_solid(image, face(LARGE)) for image in images)
    assert is_solid(images[8], face(SMALL))
    assert difference(images[25][face(SMALL)], frames[25][face(SMALL)]) < 4
    assert "faces on 29 of 29 frames" in (tmp_path / "exports/blur.txt").read_text()


def test_a_face_on_its_side_is_found(engine):
    result = engine.segment(np.ascontiguousarray(np.rot90(staged(LARGE))), "all faces")
    assert np.rot90(result.masks()[0], -1)[face(LARGE)].all()


def test_heads_stand_in_for_faces_that_are_too_small_or_turned_away(engine):
    result = engine.segment(DEMO / "clip.mp4", ["all faces", "everyone"], end=0.5)
    faces, people = (answer.track for answer in result.answers)
    assert len(people.instances) >= 3
    for person in people.instances:
        rows, columns = np.nonzero(rle.decode(person.masks[2], people.size))
        assert faces.mask(2)[rows[20], columns[20]]
        assert not faces.mask(2)[rows[-20], columns[-20]]


@pytest.mark.parametrize(
    "sentence", ["all faces except the speaker", "everyone except the speaker", "everyone's face"]
)
def test_one_person_is_left_by_sentence_or_by_a_mark(engine, tmp_path, sentence):
    frame = staged(LARGE, SMALL)
    result = engine.segment([frame] * 2, sentence)
    if "except" not in sentence:
        result = editing.spare(engine, result, Prompt(clicks=(Click(310, 320),)))  # on her coat
    result.save(tmp_path)
    image, _ = solid(Result.load(tmp_path, [frame] * 2), tmp_path)
    assert is_solid(image, face(SMALL))
    assert difference(image[face(LARGE)], frame[face(LARGE)]) < 6
    assert "left as it is, as asked" in (tmp_path / "exports/blur.txt").read_text()


def test_the_audit_hides_what_the_masks_missed_and_lists_it(engine, tmp_path):
    result = engine.segment([staged(LARGE)], "all faces")
    swapped = Result(result.findings, open_video([staged(LARGE, SMALL)]))
    assert is_solid(solid(swapped, tmp_path)[0], face(SMALL))
    assert is_solid(np.asarray(PIL.Image.open(tmp_path / "exports/blur.png")), face(SMALL))
    assert "0.00 s), a face that the search missed" in (tmp_path / "exports/blur.txt").read_text()
    assert (tmp_path / "exports/blur.check.jpg").exists()


def test_a_face_that_nobody_asked_to_hide_is_listed_and_left(tmp_path):
    video = open_video([staged(LARGE)])
    (image,) = solid(Result(findings(video, answer([disc(30, 30, 9, SIZE)])), video), tmp_path)
    assert not is_solid(image, face(LARGE))
    assert "no query asked to hide" in (tmp_path / "exports/blur.txt").read_text()


def test_an_empty_class_does_not_stop_a_blur_but_a_missing_target_does(engine, tmp_path):
    frames = [staged(LARGE)]
    for queries in (["all faces", "number plates"], ["all faces and plates"]):
        assert is_solid(
            solid(engine.segment(frames, queries), tmp_path / queries[0])[0], face(LARGE)
        )
    for queries in (["all faces", "the elephant"], ["all faces and the elephant"]):
        with pytest.raises(NothingToBlur, match="the elephant"):
            engine.segment(frames, queries).export("blur", tmp_path / "refused")


def test_a_number_plate_is_hidden_and_the_rest_of_its_van_is_not(engine, tmp_path):
    (frame,) = open_video(DEMO / "clip.mp4").frames(0, 1)
    picture = cv2.resize(frame[20:130, 620:768], None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    cv2.rectangle(picture, (270, 400), (400, 436), (240, 200, 30), cv2.FILLED)
    cv2.putText(picture, "AB12 CDE", (274, 428), 0, 0.85, (0, 0, 0), 2, cv2.LINE_AA)
    (image,) = solid(engine.segment([picture], "all licence plates"), tmp_path)
    assert is_solid(image, np.s_[402:434, 272:398])
    assert not is_solid(image, np.s_[200:240, 300:380])


@pytest.mark.parametrize("style", ["blur", "mosaic", "solid"])
@pytest.mark.parametrize("side", [96, 900])
@pytest.mark.parametrize("name", ["blur", "blur-others"])
def test_no_style_leaves_a_face_at_any_size(tmp_path, style, side, name):
    picture = cv2.resize(PORTRAIT[90:350, 130:390], (side, side), interpolation=cv2.INTER_AREA)
    (found, *_), video = YuNet().find_all(picture), open_video([picture])
    mask = rle.decode(
        rle.of_box(found.box if name == "blur" else (0, 0, 4, 4), video.size), video.size
    )
    path = Result(findings(video, answer([mask])), video).export(name, tmp_path, style=style)
    (image,) = read_clip(path)[0]

    def features(image):  # what is left of eyes and mouth at the least size that people recognise
        x0, y0, x1, y1 = np.maximum(found.box, 0).astype(int)
        grey = cv2.cvtColor(image[y0:y1, x0:x1], cv2.COLOR_RGB2GRAY).astype(np.float32)
        return cv2.Laplacian(cv2.resize(grey, (12, 12), interpolation=cv2.INTER_AREA), -1).ravel()

    assert features(image) @ features(picture) < 0.15 * features(picture) @ features(picture)


def test_no_sharp_preview_lies_beside_a_blur(tmp_path):
    video = open_video([staged()])
    result = Result(findings(video, answer([disc(30, 30, 9, SIZE)])), video)
    result.save(tmp_path, ["blur"], preview=True)
    assert not (tmp_path / "preview").exists()
    result.save(tmp_path, preview=True)
    assert (tmp_path / "preview").exists()
    result.export("blur-others", tmp_path)
    assert not (tmp_path / "preview").exists()


@pytest.mark.parametrize(
    ("sentence", "kinds"),
    [
        ("blur faces and plates", {"face", "license plate"}),
        ("face", {"face"}),
        ("anyone's face", {"face"}),
        ("every face but the woman's face", {"face"}),
        ("the plates of the cars", {"license plate"}),
        ("all the people", {"face"}),
        ("the man's face", set()),
        ("the two faces", set()),
        ("the dogs' faces", set()),
    ],
)
def test_what_a_sentence_promises(sentence, kinds):
    assert promised(language.parse(sentence)) == kinds


def test_a_raised_arm_is_no_head():
    figure = disc(50, 40, 11, (200, 100))
    figure[50:190, 28:72] = figure[5:70, 74:80] = figure[60:66, 70:80] = True
    x0, y0, x1, y1 = head_of(rle.encode(figure), figure.shape)
    assert x0 <= 41 and x1 >= 59 and 20 < y0 <= 33 and 49 <= y1 < 80


def test_the_sound_track_with_speech_is_heard(engine, tmp_path):
    speech = spoken("direction")
    noise = np.random.default_rng(0).normal(0, 0.05, len(speech)).astype(np.float32)
    path = write_sound_tracks(tmp_path / "a.mp4", [staged()], [noise, speech], 16_000)
    assert words(engine.transcribe(Speech(path))) == SENTENCES["direction"]
