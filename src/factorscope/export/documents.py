"""Tables in APA style, as Excel, Word, LaTeX and HTML."""

import io
import re
from collections.abc import Callable, Iterable
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.errors import check_choice
from factorscope.export.files import save_as
from factorscope.export.tables import Table, tables_of

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # XML cannot hold these.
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


def _excel(tables: list[Table]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Border, Font, Side
    from openpyxl.utils import get_column_letter

    book, rule = Workbook(), Side("thin")
    book.remove(book.active)
    for number, table in enumerate(tables, 1):
        sheet = book.create_sheet(f"{number} {table.title}"[:31])
        sheet.sheet_view.showGridLines = False
        last = 3 + len(table.columns[0].values)
        _put(sheet, 1, 1, f"Table {number}").font = Font(bold=True)
        _put(sheet, 2, 1, table.title).font = Font(italic=True)
        _put(sheet, last + 1, 1, table.note and f"Note. {table.note}")
        for j, column in enumerate(table.columns, 1):
            for i, value in enumerate([column.heading, *column.values], 3):
                cell = _put(sheet, i, j, column.text(value) if isinstance(value, bool) else value)
                cell.alignment = Alignment("left" if column.is_text else "right")
                cell.border = Border(
                    top=rule if i == 3 else None, bottom=rule if i in (3, last) else None
                )
                cell.font = Font(bold=column.is_bold(value))
                if column.digits:
                    cell.number_format = f"{'#,##0' * column.leading_zero}.{'0' * column.digits}"
            longest = max(len(column.text(value)) for value in [column.heading, *column.values])
            sheet.column_dimensions[get_column_letter(j)].width = min(longest + 3, 60)
    return _saved(book)


def _put(sheet: Any, row: int, column: int, value: Any) -> Any:
    is_text = isinstance(value, str)
    cell = sheet.cell(
        row, column, _CONTROL.sub(" ", value) if is_text else None if pd.isna(value) else value
    )
    if is_text:
        cell.data_type = "s"  # Never a formula, whatever it starts with.
    return cell


def _word(tables: list[Table]) -> bytes:
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Pt

    document: Any = Document()
    style = document.styles["Normal"]
    style.font.name, style.font.size, style.paragraph_format.space_after = (
        "Times New Roman",
        Pt(10),
        Pt(2),
    )
    for number, table in enumerate(tables, 1):
        heading = document.add_paragraph()
        heading.add_run(f"Table {number}").bold = True
        heading.paragraph_format.page_break_before = number > 1
        document.add_paragraph().add_run(table.title).italic = True
        lines = [[(column, column.heading) for column in table.columns], *table.rows]
        grid = document.add_table(0, len(table.columns))
        for i, line in enumerate(lines):
            sides = ["top"] * (i == 0) + ["bottom"] * (i in (0, len(lines) - 1))
            rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
            for cell, (column, value) in zip(grid.add_row().cells, line, strict=True):
                cell.width = Pt(
                    min(max(len(column.text(v)) for v in [column.heading, *column.values[:50]]), 36)
                    * 4.6
                    + 14
                )
                cell.paragraphs[0].add_run(
                    _CONTROL.sub(" ", column.text(value))
                ).bold = column.is_bold(value)
                cell.paragraphs[0].alignment = 0 if column.is_text else 2
                if rules:
                    cell._tc.get_or_add_tcPr().append(
                        parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>")
                    )
        if table.note:
            note = document.add_paragraph()
            note.add_run("Note. ").italic = True
            note.add_run(_CONTROL.sub(" ", table.note))
    return _saved(document)


def _latex(tables: list[Table]) -> bytes:
    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        alignment = "".join("l" if column.is_text else "r" for column in table.columns)
        lines += [
            r"\begin{table}",
            rf"\caption{{{table.title}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
        ]
        lines += [
            " & ".join(column.heading.translate(_LATEX) for column in table.columns) + r" \\",
            r"\midrule",
        ]
        for row in table.rows:
            cells = (
                (column.text(value).translate(_LATEX), column.is_bold(value))
                for column, value in row
            )
            lines.append(
                " & ".join(rf"\textbf{{{text}}}" if bold else text for text, bold in cells) + r" \\"
            )
        lines += [r"\bottomrule", r"\end{tabular}"]
        lines += [rf"\par\smallskip\textit{{Note.}} {table.note.translate(_LATEX)}"] * bool(
            table.note
        )
        lines += [r"\end{table}", ""]
    return "\n".join(lines).encode()


def html_table(table: Table, number: int) -> str:
    """Return one table for a page."""

    def cell(tag: str, text: str, left: bool, bold: bool = False) -> str:
        return f'<{tag} class="{"text" * left} {"bold" * bold}">{escape(text)}</{tag}>'

    head = "".join(cell("th", column.heading, column.is_text) for column in table.columns)
    rows = (
        "".join(cell("td", c.text(v), c.is_text, c.is_bold(v)) for c, v in row)
        for row in table.rows
    )
    note = f'<p class="note"><i>Note.</i> {escape(table.note)}</p>' * bool(table.note)
    return (
        '<p class="caption"><b>Table'
        f" {number}</b><br><i>{escape(table.title)}</i></p><table><thead><tr>{head}</tr></thead>"
        f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>{note}"
    )


def _saved(document: Any) -> bytes:
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


_WRITERS: dict[str, Callable[[list[Table]], bytes]] = {"xlsx": _excel, "docx": _word, "tex": _latex}


def render_tables(results: Iterable[Any], kind: str) -> bytes:
    """Return the content of a file with these results' tables."""
    check_choice("The tables' file type", kind, _WRITERS)
    return _WRITERS[kind](tables_of(results))


def save_tables(results: Iterable[Any], path: str | PathLike[str]) -> Path:
    return save_as(path, lambda kind: render_tables(results, kind))
