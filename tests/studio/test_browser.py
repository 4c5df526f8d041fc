"""The page in Chromium, over an engine with no models."""

import shutil

import pytest
from browsing import PHONE, Visit, running_studio
from squares import LENGTH, SIZE, SquaresEngine, centre
from voices import DEMO

from earmark.api import Speech
from earmark.media.video import open_video

ENGINE = SquaresEngine()
TINT_AT = """([x, y]) => {
    const canvas = document.querySelector('earmark-player').shadowRoot.querySelector('canvas');
    const pixel = canvas.getContext('2d').getImageData(x * canvas.width, y * canvas.height, 1, 1);
    return pixel.data[3] > 0;
}"""


@pytest.fixture(scope="module")
def studio():
    with running_studio(ENGINE) as (address, _):
        yield address


@pytest.fixture
def visit(browser, studio, clip):
    visit = Visit(browser, studio)
    visit.open_video(clip)
    yield visit
    assert visit.problems == []
    assert [url for url in visit.requests if not url.startswith((studio, "blob:", "data:"))] == []
    visit.page.context.close()


def is_tinted(visit, colour, frame, wait=False):
    x, y = centre(colour, frame)
    place = [(x - 6) / SIZE[1], y / SIZE[0]]
    if wait:
        return visit.page.wait_for_function(TINT_AT, arg=place).json_value()
    return visit.page.evaluate(TINT_AT, place)


def test_the_overlay_follows_the_frame_and_every_correction_can_be_undone(visit):
    visit.ask("the green square")
    visit.go_to(9)
    assert is_tinted(visit, "green", 9, wait=True)
    assert not is_tinted(visit, "green", 0)
    assert visit.page.locator(".lane .unsure").count() == 1

    visit.click_at(*centre("red", 9), SIZE[1])
    visit.press("Add as new")
    visit.see(".verdict", "Found 2")
    click = ENGINE.prompts[-1].clicks[0]
    assert ENGINE.prompts[-1].frame == 9
    assert (click.x, click.y) == pytest.approx(centre("red", 9), abs=1)
    assert is_tinted(visit, "red", 9, wait=True)

    visit.click_at(*centre("red", 9), SIZE[1], "background")
    visit.press("Propagate")
    visit.see(".verdict", "corrected instance 1 on frame 9")
    visit.press("Remove instance 0")
    visit.see(".verdict", "removed instance 0")
    visit.press("Use structured")
    assert is_tinted(visit, "blue", 9, wait=True)
    for before in ("removed instance", "corrected instance", "added an instance", "Found:"):
        visit.press("Undo")
        visit.see(".verdict", before)
    assert is_tinted(visit, "green", 9, wait=True)
    assert not is_tinted(visit, "red", 9)


def test_no_target_shows_the_nearest_match_and_refuses_to_blur(visit):
    verdict = visit.ask("the dog").inner_text()
    assert "Not in this video" in verdict
    assert "it is red" in verdict
    visit.export("blur")
    visit.see("#download .error", "the dog")
    visit.press("Keep this match")
    visit.see(".verdict.found")


def test_a_transcript_is_sent_as_speech_unless_it_is_edited(visit):
    visit.page.locator("#voice").get_by_label("Upload file").click()
    visit.page.locator("#voice input[type=file]").set_input_files(DEMO / "plural.ogg")
    assert visit.transcript() == "the green square"
    visit.press("Find")
    visit.see(".why", "Heard")
    assert isinstance(ENGINE.queries[-1], Speech)
    visit.ask("the blue square")
    assert ENGINE.queries[-1] == "the blue square"


def test_cancel_stops_the_work_even_after_a_reload(visit):
    visit.sentence.fill("forever")
    visit.press("Find")
    visit.see(".working", "Tracking")
    visit.see(".first-mask img")
    visit.page.reload()
    visit.see(".working", "Tracking")
    assert ENGINE.running.is_set()
    visit.press("Cancel")
    visit.see(".message", "Cancelled")
    assert not ENGINE.running.is_set()


def test_a_saved_result_is_opened_by_someone_else_who_carries_on(visit, browser, studio, tmp_path):
    visit.ask("the red square")
    visit.press("Use structured")
    visit.see(".verdict", "chose")
    visit.ask("the green square")
    overlay = open_video(visit.download("overlay", tmp_path))
    assert (overlay.size, len(list(overlay.frames()))) == (SIZE, LENGTH)

    other = Visit(browser, studio, PHONE)
    assert "square" not in other.page.locator("#answer").inner_text()
    other.open(visit.download("saved result", tmp_path))
    other.see(".verdict", "chose the structured candidate")
    other.press("Undo")
    assert is_tinted(other, "red", 0, wait=True)
    assert other.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    other.page.context.close()

    visit.press("the red square")
    visit.see(".verdict", "chose the structured candidate")


def test_a_bad_file_is_named_and_loses_nothing(visit, tmp_path):
    visit.ask("the red square")
    (tmp_path / "notes.mp4").write_text("not a video")
    visit.open(tmp_path / "notes.mp4")
    message = visit.see(".error", "notes.mp4").inner_text()
    assert "earmark-studio" not in message
    visit.go_to(3)
    assert is_tinted(visit, "red", 3, wait=True)


def test_names_and_sentences_stay_text(visit, clip, tmp_path):
    visit.open(shutil.copy(clip, tmp_path / "é &amp; <b>bold.mp4"))
    visit.see("#player .name", "bold.mp4")
    sentence = "red <b>square</b> ${6*7} {{6*7}} `x` &amp; \\u0041"
    assert sentence in visit.ask(sentence).inner_text()
    assert visit.page.locator("#verdict b, #player b, .why dd b").count() == 0


def test_the_studio_can_start_with_a_result(browser, clip):
    with running_studio(ENGINE, opened=ENGINE.segment(clip, "blue")) as (address, _):
        visit = Visit(browser, address)
        visit.see(".verdict", "blue")
        assert is_tinted(visit, "blue", 0, wait=True)
        visit.page.context.close()
