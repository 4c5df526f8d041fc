"""A studio on loopback, and Chromium to visit it."""

import os
import shutil
import threading
import time
from contextlib import contextmanager
from unittest.mock import patch

CHROMIUM = os.environ.get("EARMARK_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 720}


@contextmanager
def running_studio(engine, port=0, **options):
    """Yield the studio's address and its visitors."""
    from earmark.studio import server

    options = server.Options(port=port, **options)
    # Gradio learns its folder from the environment, which a second studio must put back.
    with server.listen(options) as listener, patch.dict(os.environ):
        app = server.build(engine, options)
        uvicorn = server.make_server(app)
        thread = threading.Thread(target=uvicorn.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not uvicorn.started:
            time.sleep(0.02)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", app.state.visitors
        finally:
            uvicorn.should_exit = True
            thread.join()


@contextmanager
def chromium(microphone=None):
    """`microphone` is a WAV file that the browser hears once when it records."""
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--use-fake-ui-for-media-stream"]
    flags += ["--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={microphone}%noloop"] if microphone else []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


class Visit:
    """One visitor's browser, with what a person would do in it."""

    def __init__(self, browser, address, viewport=LAPTOP, patience=30, context=None):
        self.page = (context or browser.new_context(viewport=viewport)).new_page()
        self.page.set_default_timeout(patience * 1000)
        self.requests, self.problems = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.goto(address)
        self.see("#player .empty, #player .name")

    def see(self, selector, text=None):
        found = self.page.locator(selector, has_text=text).first
        found.wait_for()
        return found

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def open(self, file):
        self.page.locator("#open input[type=file]").set_input_files(file)

    def open_video(self, file):
        self.open(file)
        self.see("#player .name", file.name)
        self.page.wait_for_function("document.querySelector('earmark-player').video.readyState > 1")

    @property
    def sentence(self):
        return self.page.get_by_label("Say what you mean")

    def ask(self, sentence):
        self.sentence.fill(sentence)
        self.press("Find")
        return self.see(".verdict", sentence)

    def speak(self, seconds):
        self.press("Record")
        self.see("#voice .stop-button")
        self.page.wait_for_timeout(seconds * 1000)
        self.press("Stop")

    def transcript(self):
        self.page.wait_for_function("(box) => box.value", arg=self.sentence.element_handle())
        return self.sentence.input_value()

    def go_to(self, frame):
        self.page.get_by_role("slider", name="Frame").fill(str(frame))
        self.see("earmark-player output", f"frame {frame}")

    def click_at(self, x, y, width, kind="object"):
        """Click at a pixel of a frame that is `width` wide."""
        self.page.get_by_label(kind, exact=True).check()
        canvas = self.see("earmark-player canvas")
        scale = canvas.bounding_box()["width"] / width
        canvas.click(position={"x": x * scale, "y": y * scale})

    def choose(self, control, name):
        self.page.get_by_label(control).click()
        self.page.get_by_role("option", name=name).first.click()
        self.page.wait_for_timeout(300)  # the form changes with the format

    def export(self, name):
        self.choose("Format", name)
        self.press("Export")

    def download(self, name, folder):
        self.export(name)
        with self.page.expect_download() as arrival:
            self.see("a.download", name.split()[-1]).click()
        path = folder / arrival.value.suggested_filename
        arrival.value.save_as(path)
        return path
