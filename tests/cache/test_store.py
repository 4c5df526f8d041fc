import os
from concurrent.futures import ThreadPoolExecutor

from earmark.cache.keys import key_of
from earmark.cache.store import FolderStore


def test_the_store_stays_within_its_limit_and_drops_what_was_used_longest_ago(tmp_path):
    store = FolderStore(tmp_path, limit_bytes=20_000)
    (tmp_path / "ab").mkdir()
    (tmp_path / "ab" / "notes.txt").write_text("not earmark's")
    for number in range(100):
        store.put(key_of(number), bytes(1000))
        (file,) = tmp_path.glob(f"*/{key_of(number)}*")
        os.utime(file, (number, number))
        assert store.get(key_of(0))
        assert sum(f.stat().st_size for f in tmp_path.glob("*/*.stage")) <= 20_000
    assert store.get(key_of(1)) is None and store.get(key_of(99))
    assert (tmp_path / "ab" / "notes.txt").exists()


def test_a_damaged_entry_is_a_miss(tmp_path):
    store = FolderStore(tmp_path)
    store.put(key_of("a"), b"some masks")
    (file,) = tmp_path.glob("*/*")
    for damaged in (file.read_bytes()[:-1], b""):
        file.write_bytes(damaged)
        assert store.get(key_of("a")) is None


def test_writers_that_share_a_folder_never_see_a_partial_entry(tmp_path):
    def work(_):
        store = FolderStore(tmp_path, limit_bytes=100_000)
        for number in range(100):
            data = bytes([number]) * 10_000
            store.put(key_of(number), data)
            assert store.get(key_of(number)) in (data, None)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
