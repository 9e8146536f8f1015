"""Find the front-end files and notebooks that ship with the package."""

from pathlib import Path


def asset(folder: str, name: str = "") -> Path:
    """Return a path in `widgets` or `examples`: inside a wheel, or at the top of a checkout."""
    package = Path(__file__).parent
    root = package if (package / folder).is_dir() else package.parents[1]
    return root / folder / name


def script(name: str) -> str:
    """Return a widget's ES module, with the shared helpers in front of it.

    anywidget loads a module from a blob, where no relative import resolves. Joining the two
    whole files spares a bundler, and so Node.
    """
    return "".join(asset("widgets", part).read_text("utf-8") for part in ("common.js", name))
