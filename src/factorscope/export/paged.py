"""Tables laid out for a printed page, in Word and LaTeX."""

from typing import Any

import numpy as np

from factorscope.characters import printable
from factorscope.core.linalg import Array
from factorscope.export.files import content_of
from factorscope.export.tables import ApaTable, Column
from factorscope.text import text_width

# In points. A page with margins of an inch, and the space on each side of a cell.
_ROOM, _PAD = 450, 4
_FONT, _CHARACTER = 10, 5.3
_NARROWEST_TEXT = 22  # Characters.

_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "[": "{[}",
        "*": "{*}",
    }
    | {c: f"${c}$" for c in "<>|"}
    | {
        "−": "$-$",
        "≥": r"$\geq$",
        "χ": r"$\chi$",
        "²": "$^2$",
        "Δ": r"$\Delta$",
        "α": r"$\alpha$",
        "ω": r"$\omega$",
        "·": r"$\cdot$",
    }
)


def _layout(table: ApaTable) -> tuple[float, Array]:
    """Return a font size and the columns' widths. Headings wrap first, then text, never numbers."""

    def needs(column: Column) -> tuple[float, float, float]:
        cells = max(text_width(column.text(value)) for value in column.values)
        heading = max(map(text_width, column.heading.split()), default=0)
        least = max(heading, min(cells, _NARROWEST_TEXT))
        return least, max(least, cells), max(text_width(column.heading), cells)

    # One character more, for wide letters and bold digits.
    least, *wishes = (np.array(list(map(needs, table.columns))).T + 1) * _CHARACTER + 2 * _PAD
    scale, widths = min(1.0, _ROOM / least.sum()), least
    for wish in wishes:
        if (spare := _ROOM - widths.sum()) > 0 and (wanted := np.maximum(wish - widths, 0)).any():
            widths = widths + wanted * min(1, spare / wanted.sum())
    return _FONT * scale, widths * scale


def word(tables: list[ApaTable]) -> bytes:
    """Return a Word file with a table on each page."""
    from docx import Document
    from docx.shared import Inches, Pt

    document: Any = Document()
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(_FONT)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
    for number, table in enumerate(tables, 1):
        heading = document.add_paragraph()
        heading.add_run(f"Table {number}").bold = True
        heading.paragraph_format.page_break_before = number > 1
        document.add_paragraph().add_run(table.title).italic = True
        _fill(document.add_table(0, len(table.columns)), table)
        if table.note:
            note = document.add_paragraph()
            note.add_run("Note. ").italic = True
            note.add_run(printable(table.note))
    return content_of(document)


def _fill(grid: Any, table: ApaTable) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Pt

    def element(name: str, content: str = "") -> Any:
        return parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")

    size, widths = _layout(table)
    grid.autofit, pad = False, round(20 * _PAD * size / _FONT)
    margins = "".join(f'<w:{side} w:w="{pad}" w:type="dxa"/>' for side in ("left", "right"))
    grid._tbl.tblPr.insert_element_before(element("tblCellMar", margins), "w:tblLook")
    for strip, width in zip(grid.columns, widths, strict=True):
        strip.width = Pt(width)
    lines = [[(column, column.heading) for column in table.columns], *table.rows]
    for i, line in enumerate(lines):
        sides = ["top"] * (i == 0) + ["bottom"] * (i in (0, len(lines) - 1))
        rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
        row = grid.add_row()
        row._tr.get_or_add_trPr().append(element("cantSplit" if i else "tblHeader"))
        for cell, (column, value) in zip(row.cells, line, strict=True):
            run = cell.paragraphs[0].add_run(printable(column.text(value)))
            run.bold, run.font.size = column.is_bold(value), Pt(size)
            cell.paragraphs[0].alignment = 0 if column.is_text else 2
            if rules:
                cell._tc.get_or_add_tcPr().append(element("tcBorders", rules))


def latex(tables: list[ApaTable]) -> bytes:
    """Return LaTeX tables that go on over the page, where a float would lose its last rows."""
    lines = [r"% Needs \usepackage{array,booktabs,longtable}."]
    for table in tables:
        size, widths = _layout(table)
        pad = _PAD * size / _FONT
        kinds = "".join(
            rf">{{\ragged{'right' if column.is_text else 'left'}\arraybackslash}}"
            f"p{{{width - 2 * pad:.0f}pt}}"
            for column, width in zip(table.columns, widths, strict=True)
        )
        unbroken = "*" if len(table.columns[0].values) <= 30 else ""
        head = rf"\toprule {_latex_row([(c, c.heading) for c in table.columns])} \midrule"
        lines += [
            rf"{{\fontsize{{{size:.1f}}}{{{1.2 * size:.1f}}}\selectfont"
            rf"\setlength{{\tabcolsep}}{{{pad:.1f}pt}}",
            rf"\begin{{longtable}}{{{kinds}}}",
            rf"\caption{{{table.title}}} \\",
            rf"{head} \endfirsthead",
            rf"{head} \endhead",
            *(_latex_row(row) + unbroken for row in table.rows),
            r"\bottomrule",
        ]
        if table.note:
            span = rf"\multicolumn{{{len(widths)}}}{{p{{{widths.sum() - 2 * pad:.0f}pt}}}}"
            lines.append(rf"{span}{{\raggedright\textit{{Note.}} {_escaped(table.note)}}}")
        lines += [r"\end{longtable}}", ""]
    return "\n".join(lines).encode()


def _latex_row(row: list[tuple[Column, Any]]) -> str:
    cells = ((_escaped(column.text(value)), column.is_bold(value)) for column, value in row)
    return " & ".join(rf"\textbf{{{text}}}" if bold else text for text, bold in cells) + r" \\"


def _escaped(text: str) -> str:
    return " ".join(printable(text).split()).translate(_LATEX)
