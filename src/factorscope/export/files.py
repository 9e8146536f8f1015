"""Write a file whole or not at all."""

import io
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4


def save_as(path: str | PathLike[str], content: Callable[[str], bytes]) -> Path:
    """Write what `content` makes for the file type that the path's ending names."""
    file = Path(path).expanduser()
    return write_atomically(file, content(file.suffix.lower().lstrip(".")))


def write_atomically(path: Path, content: bytes) -> Path:
    """Replace `path` only once the new content is safely written beside it."""
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    return path


def content_of(document: Any) -> bytes:
    """Return the file that a Word or Excel document would save."""
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def printable(text: str) -> str:
    """Blank the control characters, which XML and LaTeX cannot hold."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text)
