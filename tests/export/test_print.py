"""Figures at a journal's widths, and tables for pdflatex."""

import re
import shutil
import subprocess

import pytest

import factorscope as fs
from factorscope.export.catalogue import figure_of
from factorscope.export.figures import render
from factorscope.export.latex import latex
from factorscope.export.tables import ApaTable, Column

MODEL = "\n".join(f"{f} =~ " + " + ".join(f"{f}{i}" for i in range(1, 6)) for f in "ACENO")
RESULTS = {
    "tree": lambda data: fs.ackwards(data, 5).with_labels({"m5f3": "Conscientiousness"}).prune(),
    "loadings": lambda data: fs.efa(data, 5),
    "retention": lambda data: fs.suggest_k(data, criteria=["map", "vss", "pa_pc"], n_iter=5),
    "paths": lambda data: fs.cfa(data, MODEL),
}
SIGNS = "αβγδεζηθικλμνξοπρςστυφχψω ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ ά ≤ ≥ ≠ ≈ ± × → χ² ωₕ λ₁ −.3 5% & _"
TABLE = ApaTable(SIGNS, [Column(SIGNS, [SIGNS])], SIGNS)


@pytest.mark.parametrize("name", RESULTS)
def test_text_is_about_seven_points_or_more(bfi, name):
    figure = figure_of(RESULTS[name](bfi))
    for inches in (3.3, 6.5):
        svg = render(figure, "svg", width=f"{inches}in").decode()
        assert f'width="{72 * inches:.3f}pt"' in svg
        pixels = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        smallest = min(map(float, re.findall(r'font-size="([\d.]+)px"', svg)))
        assert smallest * 72 * inches / pixels >= 6.8


def test_a_width_that_no_layout_fits_is_pointed_out(bfi):
    with pytest.warns(fs.FactorscopeWarning, match=r"At 40 mm .* pt\. It needs up to \d+ mm"):
        render(figure_of(fs.efa(bfi, 5)), "svg", width=40)


def test_greek_letters_and_signs_become_macros():
    text = latex([TABLE]).decode()
    assert text.isascii()
    assert text.count(r"$\leq$") == text.count(r"$\lambda$$_1$") == 5


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_compiles_the_tables(tmp_path):
    start = rb"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}"
    (tmp_path / "a.tex").write_bytes(start + latex([TABLE]) + rb"\end{document}")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, check=True)
