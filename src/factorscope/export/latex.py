"""Tables in LaTeX."""

from typing import Any
from unicodedata import normalize

from factorscope.characters import printable
from factorscope.export.paged import FONT, PAD, layout
from factorscope.export.tables import ApaTable, Column

_NAMES = (
    "α alpha, β beta, γ gamma, δ delta, ε varepsilon, ζ zeta, η eta, θ theta, ι iota, κ kappa,"
    " λ lambda, μ mu, ν nu, ξ xi, π pi, ρ rho, σ sigma, ς varsigma, τ tau, υ upsilon, φ varphi,"
    " χ chi, ψ psi, ω omega, Γ Gamma, Δ Delta, Θ Theta, Λ Lambda, Ξ Xi, Π Pi, Σ Sigma, Υ Upsilon,"
    " Φ Phi, Ψ Psi, Ω Omega, ϵ epsilon, ϕ phi, ϑ vartheta, ≤ leq, ≥ geq, ≠ neq, ≈ approx, ± pm,"
    " × times, · cdot, → to, ← gets, ↔ leftrightarrow, ∞ infty, ∑ Sigma, √ surd, ∈ in, ′ prime"
)
# What plain pdflatex cannot take as it is. TeX has no macro for Greek letters that look Latin.
_MATHS = (
    {c: rf"\{name}" for c, name in map(str.split, _NAMES.split(","))}
    | {c: rf"\mathrm{{{x}}}" for c, x in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)}
    | {c: f"^{x}" for c, x in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
    | {c: f"_{x}" for c, x in zip("₀₁₂₃₄₅₆₇₈₉ₕₜ", "0123456789ht", strict=True)}
    | {"−": "-", "∆": r"\Delta"}
)
# Accented Greek, such as ά, keeps its letter.
_MATHS |= {c: _MATHS[normalize("NFD", c)[0]] for c in "άέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫ"}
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
    | {c: f"${macro}$" for c, macro in _MATHS.items()}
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
            rf"\caption{{{_escaped(table.title)}}} \\",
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
    return " ".join(normalize("NFC", printable(text)).split()).translate(_LATEX)
