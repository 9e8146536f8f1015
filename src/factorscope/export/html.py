"""The one writer of HTML tables. All text is escaped here."""

from collections.abc import Iterable
from html import escape

from factorscope.export.tables import ApaTable, Column


def text_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Return plain text as a table for a panel."""
    head = [_cell("th", heading) for heading in headings]
    body = ([_cell("td", text) for text in row] for row in rows)
    return f"<div>{_table(head, body)}</div>"


def apa_table(table: ApaTable, number: str) -> str:
    """Return a numbered table for a page, with its title and note."""
    head = [_cell("th", column.heading, _classes(column, None)) for column in table.columns]
    body = (
        [_cell("td", column.text(value), _classes(column, value)) for column, value in row]
        for row in table.rows
    )
    html = f'<p class="caption"><b>Table {number}</b><br><i>{escape(table.title)}</i></p>'
    html += _table(head, body)
    if table.note:
        html += f'<p class="note"><i>Note.</i> {escape(table.note)}</p>'
    return html


def _classes(column: Column, value: object) -> str:
    if column.is_text:
        return "text"
    return "bold" if column.is_bold(value) else ""


def _cell(tag: str, text: str, classes: str = "") -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def _table(head: list[str], body: Iterable[list[str]]) -> str:
    rows = "".join(f"<tr>{''.join(cells)}</tr>" for cells in body)
    return f"<table><thead><tr>{''.join(head)}</tr></thead><tbody>{rows}</tbody></table>"
