"""Who has which workspace and which uploads. A visitor is a browser, known by a cookie."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from earmark.api import Earmark
from earmark.studio.workspace import Workspace

IDLE_SECONDS = 4 * 3600


def cookie_for(host: str) -> str:
    """Browsers share cookies among a host's ports, so each port's has a name of its own."""
    port = host.rpartition(":")[2]
    return f"earmark-visitor-{port if port.isdecimal() else 0}"


@dataclass
class Visitor:
    workspace: Workspace
    uploads: set[str] = field(default_factory=set)
    seen: float = field(default_factory=time.monotonic)


class Visitors:
    def __init__(self, engine: Earmark, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self._engine_lock = threading.Lock()
        self._by_token: dict[str, Visitor] = {}

    def admit(self) -> str:
        token = secrets.token_urlsafe(24)
        workspace = Workspace(self._engine, self._engine_lock, self._folder / secrets.token_hex(8))
        self._by_token[token] = Visitor(workspace)
        return token

    def find(self, token: str | None) -> Visitor | None:
        if visitor := self._by_token.get(token or ""):
            visitor.seen = time.monotonic()
        return visitor

    def discard(self, visitor: Visitor, upload: str) -> None:
        """Gradio keeps equal uploads as one file, so it goes when its last owner is done."""
        visitor.uploads.discard(upload)
        if not any(upload in other.uploads for other in list(self._by_token.values())):
            Path(upload).unlink(missing_ok=True)

    def dismiss(self, idle_for: float = IDLE_SECONDS) -> None:
        """Forget whoever has been away that long, and delete their files."""
        for token, visitor in list(self._by_token.items()):
            if time.monotonic() - visitor.seen >= idle_for:
                del self._by_token[token]
                visitor.workspace.close()
                for upload in list(visitor.uploads):
                    self.discard(visitor, upload)
