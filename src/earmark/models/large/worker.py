"""Talks to a model that runs in its own process. `workers/serving.py` is the other end."""

import contextlib
import json
import os
import queue
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from earmark.errors import ModelFailure
from earmark.models.large.workers.serving import MARK


class Worker:
    """Starts when first called, and again after a crash or hang. Dropping it ends the process."""

    def __init__(
        self,
        name: str,
        command: list[str | Path],
        setup: Mapping[str, Any],
        timeout: float,
        load_timeout: float,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._name, self._command, self._setup = name, command, setup
        self._timeout, self._load_timeout = timeout, load_timeout
        self._environment = {**os.environ, **(environment or {})}
        self._process: _Process | None = None
        self._load_failure: str | None = None

    def call(self, request: Mapping[str, Any]) -> Any:
        if self._load_failure:  # trying again would cost minutes for every query
            raise ModelFailure(self._load_failure)
        if self._process is None:
            try:
                self._process = _Process(self._command, self._environment)
                self._exchange(self._setup, self._load_timeout)
            except (ModelFailure, OSError) as error:
                self.stop()
                self._load_failure = f"{self._name} could not load: {error}"
                raise ModelFailure(self._load_failure) from None
        try:
            return self._exchange(request, self._timeout)
        except ModelFailure as error:
            raise ModelFailure(f"{self._name} failed: {error}") from None

    def stop(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None

    def _exchange(self, message: Mapping[str, Any], timeout: float) -> Any:
        assert self._process
        try:
            reply = self._process.exchange(message, timeout)
        except BaseException:  # Ctrl-C too: its late reply must not answer the next request
            self.stop()
            raise
        if "error" in reply:
            if "CUDA" in reply["error"]:  # many of these leave the process unable to use the GPU
                self.stop()
            raise ModelFailure(reply["error"])
        return reply["result"]


class _Process:
    def __init__(self, command: list[str | Path], environment: Mapping[str, str]) -> None:
        self._child = child = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self.stop = weakref.finalize(self, _kill, child)  # also runs when Python exits
        self._replies: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._last_words: deque[str] = deque([""], maxlen=1)
        _start(_read_replies, child.stdout, self._replies)
        self._log_reader = _start(_read_log, child.stderr, self._last_words)

    def exchange(self, message: Mapping[str, Any], timeout: float) -> dict[str, Any]:
        # From a thread, because a worker that has stopped reading would block this one.
        _start(_write, self._child.stdin, json.dumps(message) + "\n")
        try:
            line = self._replies.get(timeout=timeout)
        except queue.Empty:
            raise ModelFailure(f"no reply within {timeout:g} s") from None
        if line is None or not line.endswith("\n"):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(5)
            self._log_reader.join(1)
            status, said = self._child.returncode, self._last_words[0]
            raise ModelFailure(f"its process ended with status {status}. {said}".strip())
        return json.loads(line)


def _start(task: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=task, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[str], line: str) -> None:
    with contextlib.suppress(OSError, ValueError):  # the reader reports a dead worker
        pipe.write(line)
        pipe.flush()


def _read_replies(pipe: IO[str], replies: queue.SimpleQueue[str | None]) -> None:
    with pipe:
        for line in pipe:
            if line.startswith(MARK):
                replies.put(line.removeprefix(MARK))
    replies.put(None)


def _read_log(pipe: IO[str], last_words: deque[str]) -> None:
    with pipe:
        last_words.extend(line.strip()[:300] for line in pipe if line.strip())


def _kill(child: subprocess.Popen[str]) -> None:
    child.kill()
    child.wait()
    assert child.stdin
    with contextlib.suppress(OSError):
        child.stdin.close()
