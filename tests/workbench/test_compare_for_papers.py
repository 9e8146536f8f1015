"""The Compare panel shows what a paper reports of a model, and what justifies a change."""

import pytest

import factorscope as fs
from factorscope.text import decimal
from factorscope.workbench.widgets.modifications import Modifications

MODEL = "N =~ N1 + N2 + N3 + N4 + N5"


@pytest.mark.parametrize(("estimator", "suffix"), [("ml", ""), ("wlsmv", "_scaled")])
def test_the_fit_table_has_the_rmsea_interval_and_the_tli(estimator, suffix):
    data = fs.datasets.bfi()
    wb = fs.explore(data, models={"m": MODEL}, estimator=estimator, panel="Compare", k_range=(1, 2))
    panel = wb._panels["Compare"]
    panel.draw(wb.session.waiting)
    fit = fs.cfa(data, MODEL, estimator=estimator).fit
    rmsea, low, high, cfi, tli = (
        decimal(fit[key + suffix], 3) for key in ("rmsea", "rmsea_lo", "rmsea_hi", "cfi", "tli")
    )
    assert "</td><td>".join([rmsea, f"[{low}, {high}]", cfi, tli]) in panel._table.value


def test_a_modification_quotes_its_items_as_text():
    indices = fs.cfa(fs.datasets.bfi(), MODEL).modification_indices
    shown = Modifications(print)
    gain = shown._rows[0].children[1]
    shown.show(indices, {"N1": "Angry <b>", "N2": "Irritated"})
    assert gain.value.endswith("“Angry &lt;b&gt;” and “Irritated”</span>")
    shown.show(indices, {"N1": "N1", "N2": "N2"})
    assert "“" not in gain.value
