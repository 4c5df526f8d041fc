import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.challenge.archive import list_zip, read_entry, write_zip

FILES = {"a/0/00000.png": b"first" * 40, "b\u00e4r/1/00001.png": b"", "c": bytes(range(256))}


def read_all(data):
    file = io.BytesIO(data)
    return {name: read_entry(file, entry) for name, entry in list(list_zip(file))}


def by_zipfile(method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.comment = b"a comment"
        for name, data in FILES.items():
            archive.writestr(name, data)
    return file.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip64_from", [zipfile.ZIP64_LIMIT, 10])
def test_reads_what_zipfile_writes(method, zip64_from, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_from)
    assert read_all(by_zipfile(method)) == FILES


@pytest.mark.parametrize("padding", [0, 66_000])  # a plain zip counts to 65,535
def test_zipfile_reads_what_is_written(tmp_path, padding):
    files = {str(number): b"" for number in range(padding)} | FILES
    write_zip(tmp_path / "a.zip", files.items())
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.namelist() == list(files)
        assert {name: archive.read(name) for name in FILES} == FILES
    assert read_all((tmp_path / "a.zip").read_bytes()) == files


def test_other_compression_is_named():
    with pytest.raises(ValueError, match="other than deflate"):
        read_all(by_zipfile(zipfile.ZIP_BZIP2))


@given(st.data())
def test_damage_never_gives_wrong_content(data):
    damaged = bytearray(by_zipfile())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        contents = read_all(damaged).values()
    except ValueError:
        return
    assert set(contents) <= set(FILES.values())
