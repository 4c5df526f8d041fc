"""Who may reach the studio, what each visitor may fetch, and what is left afterwards."""

import io
import json
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from browsing import running_studio
from squares import SquaresEngine

from earmark.errors import Cancelled, InputError


def ignore(event):
    pass


@pytest.fixture(scope="module")
def studio():
    with running_studio(SquaresEngine(), upload_mb=1) as studio:
        yield studio


@pytest.fixture
def arrive(studio):
    """Makes a visitor: their HTTP client, and their workspace on the server."""
    import httpx

    from earmark.studio.visitors import cookie_for

    def arrive(address=studio[0], visitors=studio[1]):
        client = clients.enter_context(httpx.Client(base_url=address, trust_env=False))
        client.get("/").raise_for_status()
        return client, visitors.find(client.cookies[cookie_for(address)]).workspace

    with ExitStack() as clients:
        yield arrive


def upload(client, content):
    return client.post("/gradio_api/upload", files={"files": ("clip.mp4", content)})


def test_a_visitor_gets_their_own_files_and_no_one_elses(arrive, clip):
    (mine, workspace), (theirs, _) = arrive(), arrive()
    (path,) = upload(mine, clip.read_bytes()).json()
    workspace.open(Path(path), ignore)
    workspace.ask("red", ignore)
    workspace.export("csv", [0], ignore)
    video = workspace.playable.path.parent.name
    for url in (
        f"/gradio_api/file={path}",
        f"/mine/video/{video}",
        f"/mine/starts/{video}",
        f"/mine/outlines/{workspace.revision}/0/0",
        f"/mine/download/{workspace.download.token}/csv.csv",
        f"/mine/thumbnail/{workspace.revision}/1/2",
        "/mine/preview/0?clicks=[[20,20,true]]",
    ):
        assert (mine.get(url).status_code, theirs.get(url).status_code) == (200, 404), url

    file = {"path": path, "meta": {"_type": "gradio.FileData"}}
    event = {"data": [file, "overlay"], "fn_index": 1, "session_hash": "abc"}
    assert theirs.post("/gradio_api/queue/join", json=event).status_code == 404
    assert mine.post("/gradio_api/queue/join", json=event).status_code == 200


def test_uploads_are_limited(arrive):
    client, _ = arrive()
    assert upload(client, bytes(900_000)).status_code == 200
    assert upload(client, bytes(1_100_000)).status_code == 413


@pytest.mark.parametrize("header", [{"Host": "studio.test"}, {"Origin": "http://studio.test"}])
def test_a_page_of_another_site_is_refused(arrive, header):
    client, _ = arrive()
    assert client.get("/", headers=header).status_code == 403


def test_other_addresses_need_a_password():
    from earmark.studio.server import Options, listen

    with pytest.raises(InputError, match="needs a password"):
        listen(Options(host="0.0.0.0", port=0))


def test_a_port_in_use_is_named(studio):
    from earmark.studio.server import Options, listen

    with pytest.raises(InputError, match="another --port"):
        listen(Options(port=int(studio[0].rpartition(":")[2])))


def test_a_password_is_asked_for():
    import httpx

    with running_studio(SquaresEngine(), password="sésame") as (address, _):
        replies = [
            httpx.get(address, auth=auth, trust_env=False).status_code
            for auth in (None, ("me", "barley"), ("me", "sésame"))
        ]
    assert replies == [401, 401, 200]


def test_files_go_when_a_visitor_has_left_and_when_the_studio_stops(arrive, clip):
    with running_studio(SquaresEngine()) as (address, visitors):
        client, workspace = arrive(address, visitors)
        (path,) = upload(client, clip.read_bytes()).json()
        workspace.open(Path(path), ignore)
        first = workspace.playable.path
        workspace.open(Path(path), ignore)
        folder = Path(path).parents[2]
        visitors.dismiss()
        assert workspace.playable.path.exists()
        assert not first.exists()
        visitors.dismiss(idle_for=0)
        assert [file for file in folder.rglob("*") if file.is_file()] == []
    assert not folder.exists()


def test_visitors_take_turns_and_can_give_up_waiting(arrive, clip):
    (_, first), (_, second) = arrive(), arrive()
    for workspace in (first, second):
        workspace.open(clip, ignore)
    running = first.start(lambda progress: first.ask("forever", progress))
    assert not running.is_done()
    waiting = second.start(lambda progress: second.ask("red", progress))
    while "waiting" not in waiting.event.stage:
        assert not waiting.is_done()
    for job in (waiting, running):
        job.cancel()
        assert isinstance(job.outcome.exception(timeout=10), Cancelled)
    second.ask("red", ignore)
    assert second.answer.present


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_result_from_the_command_line_opens_over_its_video_only(arrive, clip, tmp_path):
    SquaresEngine().segment(clip, "blue").save(tmp_path / "out")
    files = {f"out/{file.name}": file.read_bytes() for file in tmp_path.glob("out/*.json")}
    assert json.loads(files["out/result.json"])["video"]["source"] == str(clip)
    (tmp_path / "out.zip").write_bytes(zipped(files))
    _, workspace = arrive()
    with pytest.raises(InputError, match="open the video first"):
        workspace.open(tmp_path / "out.zip", ignore)
    workspace.open(clip, ignore)
    workspace.open(tmp_path / "out.zip", ignore)
    assert workspace.answer.text == "blue"
    workspace.export("overlay", [0], ignore)
    assert workspace.download.path.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK", "cannot be read as a zip"), (zipped({"a.txt": "hello"}), "not a saved result")],
    ids=["damaged", "other"],
)
def test_a_zip_that_is_no_result_is_named(arrive, tmp_path, content, message):
    (tmp_path / "saved.zip").write_bytes(content)
    with pytest.raises(InputError, match=message):
        arrive()[1].open(tmp_path / "saved.zip", ignore)


def test_a_page_that_is_out_of_date_changes_nothing(arrive, clip):
    _, workspace = arrive()
    workspace.open(clip, ignore)
    workspace.ask("red", ignore)
    shown = workspace.revision
    workspace.check_showing(shown)
    workspace.ask("blue", ignore)
    with pytest.raises(InputError, match="out of date"):
        workspace.check_showing(shown)
