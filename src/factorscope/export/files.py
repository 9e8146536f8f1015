"""Write a file whole or not at all."""

import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4


def save_as(path: str | PathLike[str], content: Callable[[str], bytes]) -> Path:
    """Write what `content` makes for the file type that the path's ending names."""
    file = Path(path).expanduser()
    return write_atomically(file, content(file.suffix.lower().lstrip(".")))


def write_atomically(path: Path, content: bytes) -> Path:
    """Replace `path`, or what it links to, only once the new content is safely written."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    return path


def _replace(file: Path, content: bytes) -> None:
    old = file.stat() if file.exists() else None
    draft = file.with_name(f".{uuid4().hex}.part")
    # The draft of an existing file is its owner's alone until it has that file's group.
    mode = old.st_mode & 0o600 if old else 0o666
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as output:
            output.write(content)
        if old:
            _copy_access(old, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if draft.stat().st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # One group's rights must not pass to another.
    with suppress(PermissionError):  # Some drives have no modes.
        draft.chmod(mode)


def content_of(document: Any) -> bytes:
    """Return the file that a Word or Excel document would save."""
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()
