"""A report as one self-contained HTML page."""

from html import escape

from factorscope.characters import printable
from factorscope.export.html import apa_table
from factorscope.export.report_blocks import (
    Block,
    Document,
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
)

_STYLE = """
body { max-width: 920px; margin: 2em auto; padding: 0 1em; }
body { font: 16px/1.5 Georgia, serif; color: #1a1a1a; background: #fff; }
header, h1, h2 { font-family: Arial, sans-serif; font-weight: bold; break-after: avoid; }
header { font-size: 30px; } h2 { font-size: 18px; margin: 1.8em 0 0.4em; }
h1 { font-size: 23px; margin: 1.5em 0 0.5em; border-bottom: 1px solid #bbb; }
figure { margin: 1.6em 0; break-inside: avoid; } svg { max-width: 100%; height: auto; }
figcaption, .note { font-size: 14px; } .note { margin: 0.4em 0; }
.table { overflow-x: auto; margin: 1.6em 0; }
table { border-collapse: collapse; border-block: 1px solid; font: 13px Arial, sans-serif; }
thead { border-bottom: 1px solid; } th { font-weight: normal; }
td, th { padding: 2px 9px; text-align: right; }
.text { text-align: left; } .bold { font-weight: bold; }
.caption { margin: 0 0 0.3em; break-after: avoid; } .new-page { break-before: page; }
.reference { padding-left: 2em; text-indent: -2em; margin: 0.4em 0; }
@media print { .table { overflow: visible; } }
"""


def html_report(document: Document) -> bytes:
    title = escape(document.title)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f"<title>{title}</title><style>{_STYLE}</style><header>{title}</header>",
        *map(_markup, document.blocks),
        "</html>",
    ]
    return printable("\n".join(parts)).encode()


def _markup(block: Block) -> str:
    match block:
        case Heading(text, level, new_page):
            attribute = ' class="new-page"' if new_page else ""
            return f"<h{level}{attribute}>{escape(text, quote=False)}</h{level}>"
        case Paragraph(text, kind):
            return f'<p class="{kind}">{escape(text)}</p>'
        case NumberedFigure(number, svg, caption):
            legend = f"<figcaption><b>Figure {number}.</b> {escape(caption)}</figcaption>"
            return f"<figure>{svg}{legend}</figure>"
        case NumberedTable(number, table):
            return f'<div class="table">{apa_table(table, number)}</div>'
