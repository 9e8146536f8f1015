"""Keep labels from covering each other."""

from collections.abc import Iterable

Spot = tuple[float, float]  # The centre of a box, in pixels.


class LabelSpace:
    """The boxes placed so far, all of one height. First come, first served."""

    def __init__(self, height: float) -> None:
        self._height = height
        self._taken: list[tuple[float, float, float]] = []

    def reserve(self, spot: Spot, width: float) -> None:
        """Keep later labels off this box."""
        self._taken.append((*spot, width))

    def claim(self, candidates: Iterable[Spot], width: float) -> Spot | None:
        """Reserve and return the first candidate that is free, if any is."""
        for x, y in candidates:
            if not any(
                abs(y - other_y) < self._height and abs(x - other_x) < (width + other_width) / 2
                for other_x, other_y, other_width in self._taken
            ):
                self.reserve((x, y), width)
                return x, y
        return None
