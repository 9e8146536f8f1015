"""Writable copies of the notebooks that ship with the package. None is ever overwritten."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from factorscope.assets import asset
from factorscope.reading.files import read

_BUNDLED = "fs.datasets.bfi()"
_KEPT = '"tour.settings.json"'


def copy_lessons(folder: Path) -> Iterator[str]:
    """Copy the lessons and the worked studies, and say what became of each."""
    folder.mkdir(parents=True, exist_ok=True)
    examples = asset("examples")
    for lesson in sorted([*examples.glob("lesson-*.ipynb"), *examples.glob("study-*.ipynb")]):
        try:
            with (folder / lesson.name).open("xb") as output:
                output.write(lesson.read_bytes())
            yield f"Copied {folder / lesson.name}"
        except FileExistsError:
            yield f"Kept your {folder / lesson.name}"


def app_notebook(file: Path | None, folder: Path) -> Path:
    """Write a notebook that shows the workbench and nothing else."""
    import nbformat

    source = _BUNDLED if file is None else read(file).origin
    kept = user_state_path("factorscope") / "settings"
    with suppress(OSError):  # The workbench says so if it cannot keep its settings.
        kept.mkdir(mode=0o700, parents=True, exist_ok=True)
    opening = f"wb = fs.explore({source}, keep={str(kept)!r})"
    cell = nbformat.v4.new_code_cell(f"import factorscope as fs\n{opening}\ndisplay(wb.widget)")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}),
        folder / "factorscope.ipynb",
    )
    return folder / "factorscope.ipynb"


def tour_copy(file: Path | None, folder: Path) -> Path:
    """Return a notebook in `folder` for this file, writing one only under a free name."""
    import nbformat

    notebook: Any = nbformat.read(asset("examples", "tour.ipynb"), 4)
    origin = None
    if file is not None:
        read(file)
        path = file.expanduser().resolve()
        origin = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
        notebook.cells = [c for c in notebook.cells if "bundled" not in c.metadata.get("tags", [])]
        for cell in notebook.cells:
            cell.source = cell.source.replace(_BUNDLED, f"fs.read({origin!r})")
    notebook.metadata["factorscope"] = {"data": origin}
    stem = f"factorscope-{file.stem if file else 'tour'}"
    opening = next(cell for cell in notebook.cells if _KEPT in cell.source)
    template = opening.source
    for number in count(1):
        target = folder / (f"{stem}.ipynb" if number == 1 else f"{stem}-{number}.ipynb")
        opening.source = template.replace(_KEPT, repr(f"{target.stem}.settings.json"))
        try:
            with target.open("x", encoding="utf-8") as output:
                nbformat.write(notebook, output)
        except FileExistsError:
            if not _is_copy_for(target, origin):
                continue
        break
    return target


def _is_copy_for(path: Path, origin: str | None) -> bool:
    import nbformat

    try:
        return bool(nbformat.read(path, 4).metadata.get("factorscope") == {"data": origin})
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return False
