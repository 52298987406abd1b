"""The user's folder of compiled plugins, which any number of processes may share."""

import hashlib
import os
import tempfile
from pathlib import Path


def cache_dir() -> Path:
    """Return the folder, after making it if need be."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    chosen = os.environ.get("HORNBEAM_CACHE_DIR") or Path(caches, "hornbeam")
    folder = Path(chosen).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        error.add_note("Hornbeam keeps plugins there. Name another folder in HORNBEAM_CACHE_DIR.")
        raise
    return folder


def digest(*parts: object) -> str:
    """Name something by its content: text, bytes, numbers, and collections of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def store(path: Path, content: bytes) -> None:
    """Write a file so that no other process ever sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_dir()) as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        draft.replace(path)
