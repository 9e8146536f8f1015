"""Tables laid out for a printed page, in Word and LaTeX."""

from typing import Any

import numpy as np

from factorscope.characters import printable
from factorscope.core.linalg import Array
from factorscope.export.files import content_of
from factorscope.export.tables import ApaTable, Column
from factorscope.text import text_width

# In points. A page with margins of an inch, and the space on each side of a cell.
_ROOM, PAD = 450, 4
FONT, _CHARACTER = 10, 5.3
_NARROWEST_TEXT = 22  # Characters.


def layout(table: ApaTable) -> tuple[float, Array]:
    """Return a font size and the columns' widths. Headings wrap first, then text, never numbers."""

    def needs(column: Column) -> tuple[float, float, float]:
        cells = max(text_width(column.text(value)) for value in column.values)
        heading = max(map(text_width, column.heading.split()), default=0)
        least = max(heading, min(cells, _NARROWEST_TEXT))
        return least, max(least, cells), max(text_width(column.heading), cells)

    # One character more, for wide letters and bold digits.
    least, *wishes = (np.array(list(map(needs, table.columns))).T + 1) * _CHARACTER + 2 * PAD
    scale, widths = min(1.0, _ROOM / least.sum()), least
    for wish in wishes:
        if (spare := _ROOM - widths.sum()) > 0 and (wanted := np.maximum(wish - widths, 0)).any():
            widths = widths + wanted * min(1, spare / wanted.sum())
    return FONT * scale, widths * scale


def word(tables: list[ApaTable]) -> bytes:
    """Return a Word file with a table on each page."""
    document = new_document()
    for number, table in enumerate(tables, 1):
        add_table(document, table, str(number), new_page=number > 1)
    return content_of(document)


def new_document() -> Any:
    """Return an empty Word document with margins of an inch."""
    from docx import Document
    from docx.shared import Inches, Pt

    document: Any = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(FONT)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
    return document


def add_table(document: Any, table: ApaTable, number: str, new_page: bool = False) -> None:
    """Add a table to a Word document, with its number, title and note."""
    from docx.shared import Pt

    heading, title = document.add_paragraph(), document.add_paragraph()
    heading.add_run(f"Table {number}").bold = True
    heading.paragraph_format.page_break_before = new_page
    heading.paragraph_format.space_before = Pt(12)
    title.add_run(printable(table.title)).italic = True
    heading.paragraph_format.keep_with_next = title.paragraph_format.keep_with_next = True
    _fill(document.add_table(0, len(table.columns)), table)
    if table.note:
        note = document.add_paragraph()
        note.add_run("Note. ").italic = True
        note.add_run(printable(table.note))


def _fill(grid: Any, table: ApaTable) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Pt

    def element(name: str, content: str = "") -> Any:
        return parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")

    size, widths = layout(table)
    grid.autofit, pad = False, round(20 * PAD * size / FONT)
    margins = "".join(f'<w:{side} w:w="{pad}" w:type="dxa"/>' for side in ("left", "right"))
    grid._tbl.tblPr.insert_element_before(element("tblCellMar", margins), "w:tblLook")
    for strip, width in zip(grid.columns, widths, strict=True):
        strip.width = Pt(width)
    lines = [[(column, column.heading) for column in table.columns], *table.rows]
    unbroken = len(lines) <= 31  # A longer table may not fit on one page.
    for i, line in enumerate(lines):
        sides = ["top"] * (i == 0) + ["bottom"] * (i in (0, len(lines) - 1))
        rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(element("cantSplit" if i else "tblHeader"))
        for cell, (column, value) in zip(row.cells, line, strict=True):
            run = cell.paragraphs[0].add_run(printable(column.text(value)))
            run.bold, run.font.size = column.is_bold(value), Pt(size)
            cell.paragraphs[0].alignment = 0 if column.is_text else 2
            if unbroken and (table.note or i < len(lines) - 1):
                cell.paragraphs[0].paragraph_format.keep_with_next = True
            if rules:
                cell._tc.get_or_add_tcPr().append(element("tcBorders", rules))
