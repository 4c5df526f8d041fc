"""The page in Chromium, over an engine with no models."""

import shutil

import PIL.Image
import pytest
from browsing import PHONE, Visit, running_studio
from colour_engine import ColourEngine
from squares import LENGTH, SIZE, SquaresEngine, centre
from test_labelling import class_names, label, make_clips
from voices import DEMO

from earmark import labelling
from earmark.api import Speech
from earmark.labelling import Project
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
    assert visit.page.locator(".timeline > .lane .unsure").count() == 1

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
    visit.see(".working", "about 12 s left")
    assert visit.see("progress").get_attribute("value") == "40.0"
    visit.see(".so-far img")
    visit.page.reload()
    visit.see(".working", "Tracking")
    assert ENGINE.running.is_set()
    visit.press("Cancel")
    visit.see(".message", "Cancelled")
    visit.ask("the red square")
    assert not ENGINE.running.is_set()


def test_cancel_does_not_wait_for_a_long_step_or_keep_its_answer(visit):
    visit.sentence.fill("the stubborn blue square")
    visit.press("Find")
    visit.press("Cancel")
    visit.see(".message", "Cancelled")
    visit.ask("the red square")
    assert "stubborn" not in visit.page.locator("#verdict").inner_text()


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


def test_a_double_click_removes_one_instance(visit):
    visit.ask("red, green and blue")
    button = visit.page.get_by_role("button", name="Remove instance 0")
    button.click()
    visit.see(".verdict", "Found 2")
    button.dispatch_event("click", {"detail": 2})  # the second half, after the page has changed
    visit.press("Add object 0")
    visit.see(".verdict", "Found 3")


def test_a_click_shows_its_mask_and_marks_an_object_with_no_sentence(visit, tmp_path):
    before = len(ENGINE.prompts)
    visit.click_at(*centre("blue", 0), SIZE[1])
    assert is_tinted(visit, "blue", 0, wait=True)
    assert len(ENGINE.prompts) == before
    visit.press("Mark as a query")
    visit.see(".verdict", "object 0")
    visit.page.once("dialog", lambda dialog: dialog.accept("=crate"))
    visit.press("Rename")
    visit.see(".verdict", "=crate")
    assert ",'=crate," in visit.download("csv", tmp_path).read_text()


def test_the_picture_can_be_clicked_by_keyboard(visit):
    visit.go_to(7)  # the green square is in the middle
    visit.see("earmark-player canvas").focus()
    for key in ("ArrowUp", "Enter", *["Tab"] * 6, "Enter"):
        visit.page.keyboard.press(key)
    visit.see(".verdict", "object 0")
    assert is_tinted(visit, "green", 7, wait=True)


def test_a_query_is_deleted_only_after_a_question(visit):
    visit.ask("the red square")
    visit.ask("the blue square")
    for answer in ("dismiss", "accept"):
        visit.see(".verdict", "blue")
        visit.page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        visit.press("Delete")
    visit.see(".verdict", "red")
    assert visit.page.locator(".queries").count() == 0


def test_a_blur_hides_every_query_unless_told_and_is_shown(visit, tmp_path):
    def hidden():
        visit.press("Export")
        visit.page.wait_for_function(
            "(old) => document.querySelector('a.download')?.href !== old", arg=link
        )
        visit.see(".blurred video")
        (tmp_path / "a.mp4").write_bytes(visit.page.request.get(address()).body())
        image = next(open_video(tmp_path / "a.mp4").frames())
        return {c for c in ("red", "blue") if image[centre(c, 0)[::-1]].max() < 60}

    def address():
        return visit.see("a.download").evaluate("(link) => link.href")

    visit.ask("the red square")
    visit.ask("the blue square")
    visit.choose("Format", "blur")
    visit.choose("Style", "solid")
    link = ""
    assert hidden() == {"red", "blue"}
    visit.see(".blurred button", "low confidence").click()
    assert visit.see(".blurred video").evaluate("(v) => v.currentTime") == pytest.approx(
        0.71, abs=0.02
    )
    link = address()
    visit.page.get_by_role("checkbox", name="the red square").uncheck()
    assert hidden() == {"blue"}

    link = address()
    visit.press("Add object 1")
    visit.see(".verdict", "added object 1")
    assert visit.page.locator("a.download").count() == 0
    visit.download("blur", tmp_path)
    assert visit.page.request.get(link).status == 404


def drop(visit, file):
    script = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        const options = {dataTransfer, bubbles: true, cancelable: true};
        document.querySelector('h1').dispatchEvent(new DragEvent('drop', options));
    }"""
    visit.page.locator("#open input[type=file]").wait_for(state="attached")
    visit.page.evaluate(script, [file.name, list(file.read_bytes())])


def test_a_file_dropped_anywhere_replaces_corrected_work_only_on_request(visit, clip, tmp_path):
    drop(visit, DEMO / "plural.ogg")
    assert visit.transcript() == "the green square"
    visit.ask("the red square")
    visit.press("Add object 2")
    visit.see(".verdict", "Found 2")
    other = shutil.copy(clip, tmp_path / "other.mp4")
    drop(visit, other)
    visit.press("Keep my work")
    visit.page.get_by_role("alertdialog").wait_for(state="detached")
    visit.see(".verdict", "Found 2")
    drop(visit, other)
    visit.press("Discard and open")
    visit.see("#player .name", "other.mp4")
    assert visit.page.locator(".verdict").count() == 0


def test_a_reload_keeps_the_sentence_and_a_second_studio_keeps_the_visit(visit, browser):
    visit.sentence.fill("the red squ")
    with running_studio(ENGINE) as (address, _):
        Visit(browser, address, context=visit.page.context).page.close()
    visit.page.reload()
    visit.see("#player .name", "squares.mp4")
    assert visit.transcript() == "the red squ"
    visit.press("Find")
    visit.see(".verdict", "the red squ")


def test_a_page_says_that_the_studio_has_stopped_and_then_reconnects(browser, clip):
    with running_studio(ENGINE) as (address, _):
        visit = Visit(browser, address)
    visit.see(".notice", "not answering")
    with running_studio(ENGINE, int(address.rpartition(":")[2])):
        visit.see(".notice", "was restarted")
        visit.open_video(clip)
        visit.page.context.close()


def test_a_refused_microphone_is_explained(browser, studio):
    context = browser.new_context()
    refusal = "Promise.reject(new DOMException('Permission denied', 'NotAllowedError'))"
    context.add_init_script(f"navigator.mediaDevices.getUserMedia = () => {refusal}")
    visit = Visit(browser, studio, context=context)
    visit.press("Record")
    visit.see(".notice", "Allow it in this site's settings")
    context.close()


def test_on_a_phone_the_question_the_answer_and_the_video_show_together(visit):
    visit.page.set_viewport_size(PHONE)
    visit.ask("the red square, which has a rather long description")
    visit.ask("the green square")
    visit.page.evaluate("scrollTo(0, 0)")
    for part in ("#sentence", ".verdict", "earmark-player .screen", "earmark-player .bar"):
        box = visit.see(part).bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= PHONE["height"]
    assert visit.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_reasons_begin_in_plain_words_and_show_when_it_holds(visit):
    visit.ask("the red square")
    lines = visit.see(".why").inner_text().splitlines()
    assert lines[1:3] == ["square holds.", "dancing could not be checked."]
    assert "left: 16.6" in visit.see(".holds .seen").get_attribute("style")


def test_picture_and_masks_agree_on_every_frame_of_playback(visit):
    visit.ask("the red square")
    assert is_tinted(visit, "red", 0, wait=True)
    edges = visit.page.evaluate("""async () => {
        const player = document.querySelector('earmark-player'), edges = [];
        const first = (id, channel, least) => {
            const canvas = player.find(id), y = Math.round(canvas.height / 6);
            const row = canvas.getContext('2d').getImageData(0, y, canvas.width, 1).data;
            return row.findIndex((v, at) => at % 4 === channel && v > least) / row.length;
        };
        await player.video.play();
        for (let n = 0; n < 50; n++) {
            await new Promise(requestAnimationFrame);
            edges.push([first('#picture', 0, 150), first('#masks', 3, 0)]);
        }
        return edges;
    }""")
    assert len({round(picture, 2) for picture, _ in edges}) > 3
    assert max(abs(picture - mask) for picture, mask in edges) < 3 / SIZE[1]


def test_a_new_background_and_a_reframe_are_exported(visit, tmp_path):
    visit.ask("the green square")
    visit.choose("Format", "replace")
    visit.page.get_by_label("Choke, pixels").wait_for()
    assert not any(visit.page.get_by_label(name).is_visible() for name in ("Style", "Aspect"))
    PIL.Image.new("RGB", (8, 8), "white").save(tmp_path / "wall.png")
    visit.page.locator("#background input[type=file]").set_input_files(tmp_path / "wall.png")
    visit.see("#background .file-preview")
    frame = next(open_video(visit.download("replace", tmp_path)).frames())
    assert frame[centre("red", 0)[::-1]].min() > 240
    assert frame[centre("green", 0)[::-1]].argmax() == 1
    assert open_video(visit.download("crop", tmp_path)).size == (120, 68)


def test_a_clip_opens_from_the_review_and_its_correction_is_saved(browser, clip, tmp_path):
    clips = make_clips(tmp_path / "in", 2)
    label(clips, ColourEngine(tmp_path / "calls.log"))
    with running_studio(ENGINE, opened=Project.load(tmp_path / "out")) as (address, _):
        visit = Visit(browser, address)
        visit.page.goto(f"{address}/mine/review")
        visit.page.locator("section").last.get_by_role("img").first.click()
        visit.press("Remove instance 0")
        visit.see(".verdict", "removed instance 0")
        visit.page.context.close()
    labelling.export(tmp_path / "out", ["coco"])
    assert len(class_names(clips)) == 3 * 4
