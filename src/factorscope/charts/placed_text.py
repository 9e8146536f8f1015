"""Text at positions in pixels, for figures that are laid out like tables."""

from factorscope.charts.figure import Records
from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.text import decimal, text_width


def text_at(x: float, y: float, text: str, align: str = "left", **more: object) -> Records:
    """Return the one record that places a text."""
    return [{"x": x, "y": y, "text": text, "align": align, **more}]


def room_for(texts: list[str]) -> float:
    """Return the width of a column that holds these texts."""
    return round(max(map(text_width, texts)) * CHARACTER_WIDTH) + 8


def coefficient(value: float, digits: int = 2) -> str:
    """Format a coefficient with a true minus sign."""
    return decimal(value, digits).replace("-", "−")
