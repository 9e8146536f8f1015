"""Progress bars for calls that take a while."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")


def progress_bar(total: int, label: str) -> "tqdm":
    """Return a bar that appears only after two seconds."""
    from tqdm import tqdm

    return tqdm(total=total, desc=label, leave=False, delay=2)


def finish(steps: Iterable[tuple[float, T]], label: str) -> T:
    """Run a generator of (share done, result so far) to its end, showing progress."""
    with progress_bar(100, label) as bar:
        for share, result in steps:  # noqa: B007
            bar.update(round(100 * share) - bar.n)
    return result
