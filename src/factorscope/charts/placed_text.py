"""Text at positions in pixels, for figures that are laid out like tables."""

from factorscope.charts.figure import Records
from factorscope.charts.grammar import VegaLite, at, expr, marks
from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.text import text_width


def text_at(x: float, y: float, text: str, align: str = "left", **more: object) -> Records:
    """Return the one record that places a text."""
    return [{"x": x, "y": y, "text": text, "align": align, **more}]


def text_marks() -> VegaLite:
    """Draw the dataset "texts", whose records say how each is aligned and whether it is bold."""
    weight = expr("datum.bold ? 'bold' : 'normal'")
    return marks("texts", "text", at(text="text"), align=expr("datum.align"), fontWeight=weight)


def room_for(texts: list[str]) -> float:
    """Return the width of a column that holds these texts."""
    return round(max(map(text_width, texts)) * CHARACTER_WIDTH) + 8
