"""Tables in LaTeX."""

from typing import Any

from factorscope.characters import printable
from factorscope.export.paged import FONT, PAD, layout
from factorscope.export.tables import ApaTable, Column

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


def latex(tables: list[ApaTable]) -> bytes:
    """Return LaTeX tables that go on over the page, where a float would lose its last rows."""
    lines = [r"% Needs \usepackage{array,booktabs,longtable}."]
    for table in tables:
        size, widths = layout(table)
        pad = PAD * size / FONT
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
