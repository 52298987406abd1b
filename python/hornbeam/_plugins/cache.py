"""The user's folder of compiled plugins, which any number of that user's processes may share.

What it holds is run as code, so nothing is taken from it that another user could have written.
"""

import hashlib
import os
import stat
import sys
import tempfile
from pathlib import Path

_ADVICE = "Hornbeam keeps plugins there. Name another folder in HORNBEAM_CACHE_DIR."


def cache_dir() -> Path:
    """Return the folder, after making it if need be."""
    if sys.platform == "win32":
        raise NotImplementedError(
            "Plugins are not supported on Windows. Write the criterion in Python, or use WSL."
        )
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    chosen = os.environ.get("HORNBEAM_CACHE_DIR") or Path(caches, "hornbeam")
    folder = Path(chosen).expanduser().absolute()
    try:
        # In a folder such as /tmp anyone can add a name, but only its owner can replace it.
        if folder.is_dir() and folder.stat().st_mode & stat.S_ISVTX:
            folder /= f"hornbeam-{os.geteuid()}"
        return private_folder(folder)
    except OSError as error:
        error.add_note(_ADVICE)
        raise


def private_folder(folder: Path) -> Path:
    """Make a folder that no other user can write to or replace, and give its path without links."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
    folder = folder.resolve(strict=True)
    # From the root down, since a folder that has passed keeps its entries in place.
    for each in (*reversed(folder.parents), folder):
        status = each.lstat()
        if not (_is_private(status) if each == folder else _protects_entries(status)):
            raise PermissionError(
                f"Another user could plant a library in {folder}, because {each} has the mode "
                f"{stat.filemode(status.st_mode)} and belongs to user {status.st_uid}. It must be "
                "yours, and writable by you alone (chmod go-w)."
            )
    return folder


def digest(*parts: object) -> str:
    """Name something by its content: text, bytes, numbers, and collections of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def fetch(path: Path) -> bytes | None:
    """Read a file of the cache. A link, or one that another user could write, counts as absent."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    return path.read_bytes() if stat.S_ISREG(status.st_mode) and _is_private(status) else None


def store(path: Path, content: bytes) -> None:
    """Write a file so that no other process ever sees a part of it."""
    with tempfile.TemporaryDirectory(dir=private_folder(path.parent)) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        draft.write_bytes(content)
        draft.replace(path)


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _protects_entries(status: os.stat_result) -> bool:
    """Tell whether only this user and root can rename what either of them has in a folder."""
    if status.st_uid not in (0, os.geteuid()) or not stat.S_ISDIR(status.st_mode):
        return False
    if status.st_mode & stat.S_ISVTX:
        return True
    if status.st_mode & stat.S_IWOTH:
        return False
    return not status.st_mode & stat.S_IWGRP or _is_own_group(status.st_gid)


def _is_own_group(gid: int) -> bool:
    """Recognise the group of one that many systems give each user, along with a umask of 002."""
    import grp  # Neither exists on Windows, where this module is imported too.
    import pwd

    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(gid)
    except KeyError:
        return False
    members = {*group.gr_mem, *(each.pw_name for each in pwd.getpwall() if each.pw_gid == gid)}
    return group.gr_name == user.pw_name and members == {user.pw_name}
