"""A report as a Word document, with styles that a journal's template can replace."""

import io
import struct
from typing import Any

import vl_convert

from factorscope.characters import printable
from factorscope.export.files import content_of
from factorscope.export.paged import add_table, new_document
from factorscope.export.report_blocks import (
    Document,
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
)

# In points. Word's pages end at 22 inches.
_PORTRAIT, _LANDSCAPE, _LONGEST_SIDE = (612.0, 792.0), (792.0, 612.0), 1584.0
_MARGINS, _CAPTION = 144, 72
_POINTS_PER_PIXEL, _SHARPNESS = 0.75, 3  # A pixel of the screen is three of the picture: 288 dpi.
_LEAST_SCALE = 0.75  # Of a figure on paper. Its labels, 11 pixels high, then have 6 points.

# Size, and the space before and after, in points.
_STYLES = {
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 14, 4),
    "Body Text": (11, 0, 8),
    "Caption": (10, 4, 12),
    "Note": (10, 0, 6),
    "Bibliography": (11, 0, 4),
}
_STYLE_OF = {"body": "Body Text", "note": "Note", "reference": "Bibliography"}


def word_report(document: Document) -> bytes:
    file = new_document()
    _set_styles(file)
    file.core_properties.title = printable(document.title)[:255]  # The most that Word stores.
    file.add_paragraph(printable(document.title), "Title")
    for block in document.blocks:
        if not isinstance(block, NumberedFigure):
            _turn_to(file, _PORTRAIT)
        match block:
            case Heading(text, level, new_page):
                heading = file.add_heading(printable(text), level)
                heading.paragraph_format.page_break_before = new_page
            case Paragraph(text, kind):
                file.add_paragraph(printable(text), _STYLE_OF[kind])
            case NumberedFigure():
                _add_figure(file, block)
            case NumberedTable(number, table):
                add_table(file, table, number)
    return content_of(file)


def _set_styles(file: Any) -> None:
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt

    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = file.styles[name]
        style.base_style = file.styles["Normal"]
        # The template's own look is blue, and in other typefaces.
        for look in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            look.getparent().remove(look)
        style.font.size, style.font.bold = Pt(size), name.startswith(("Title", "Heading"))
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
    hanging = file.styles["Bibliography"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Pt(36), Pt(-36)


def _add_figure(file: Any, figure: NumberedFigure) -> None:
    from docx.shared import Pt

    png = vl_convert.svg_to_png(figure.svg, scale=_SHARPNESS)
    pixels = struct.unpack(">II", png[16:24])
    width, height = (side / _SHARPNESS * _POINTS_PER_PIXEL for side in pixels)
    page = _page_for(width, height)
    _turn_to(file, page)
    frame = file.add_paragraph()
    frame.paragraph_format.keep_with_next, frame.paragraph_format.space_before = True, Pt(8)
    shown = Pt(width * _scale_on(page, width, height))
    picture = frame.add_run().add_picture(io.BytesIO(png), width=shown)
    picture._inline.docPr.set("descr", printable(figure.caption))  # For screen readers.
    caption = file.add_paragraph(style="Caption")
    caption.paragraph_format.keep_together = True
    caption.add_run(f"Figure {figure.number}. ").bold = True
    caption.add_run(printable(figure.caption))


def _scale_on(page: tuple[float, float], width: float, height: float) -> float:
    return min(1, (page[0] - _MARGINS) / width, (page[1] - _MARGINS - _CAPTION) / height)


def _page_for(width: float, height: float) -> tuple[float, float]:
    """Return a page on which a figure can be read: upright, else turned, else enlarged."""
    for page in (_PORTRAIT, _LANDSCAPE):
        if _scale_on(page, width, height) >= _LEAST_SCALE:
            return page
    across = max(_PORTRAIT[0], _LEAST_SCALE * width + _MARGINS)
    down = max(_LANDSCAPE[1], _LEAST_SCALE * height + _MARGINS + _CAPTION)
    return min(round(across), _LONGEST_SIDE), min(round(down), _LONGEST_SIDE)


def _turn_to(file: Any, page: tuple[float, float]) -> None:
    """Begin a page of this size, unless the present one has it."""
    from docx.enum.section import WD_ORIENT
    from docx.shared import Pt

    width, height = map(Pt, page)
    if (file.sections[-1].page_width, file.sections[-1].page_height) != (width, height):
        section = file.add_section()
        section.page_width, section.page_height = width, height
        section.orientation = WD_ORIENT.LANDSCAPE if width > height else WD_ORIENT.PORTRAIT
