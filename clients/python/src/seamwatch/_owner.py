"""The token by which a service on this machine knows its owner, if it cannot tell by account."""

import os
from pathlib import Path


def owner_token() -> str | None:
    moved = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME")
    try:
        state = Path(moved) if moved else Path.home() / ".local/state"
        return (state / "seamwatch/owner.token").read_text("ascii").strip()
    except (OSError, RuntimeError, ValueError):
        return None
