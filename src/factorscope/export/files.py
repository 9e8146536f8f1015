"""Write a file whole or not at all."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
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
