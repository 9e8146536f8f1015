"""What the guides' prose says of their examples is true, and the built pages show the results."""

import runpy
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[1] / "docs"
HOOK = runpy.run_path(str(DOCS / "show_examples.py"))

# A phrase of the guide, and the fact behind it in the names of the guide's examples.
READINGS = {
    "exploring": {
        "keeps the six": "advice.suggested['pa_pc'] == advice.suggested['pa_fa'] == 6",
        "lowest at five": "advice.suggested['map'] == advice.n_factors == 5",
        "no item of its own": "'no item of its own' in advice.reason",
        "five neuroticism items": "all(i[0] == 'N' for i in fit.loadings.F1.nlargest(5).index)",
        "introversion": "fit.loadings.F2.idxmax() == 'E2'",
        "above .40 on both": "fit.loadings.loc['N4', ['F1', 'F2']].min() > 0.4",
        "by .03": "round(fit.fit['srmr'], 2) == 0.03",
    },
    "hierarchies": {
        "above .95": "splits.level_minima.loc[:6].min() > 0.95",
        "under .50": "splits.level_minima.loc[7] < 0.5",
        "from level 2 down": "h.predict(data)[['m2f2', 'm3f2', 'm4f2', 'm5f1']].corr().min().min()"
        " > 0.95",
        "part only at level 5": "h.predict(data).corr().m4f1[['m5f2', 'm5f4']].min() > 0.5",
        "load negatively": "(h.top_items(5).query('factor == \"m5f1\"').loading < 0).all()",
        "Six of the 15": "len(pruned.flagged) == 6",
        "all of level 4": "sum(f.startswith('m4') for f in pruned.flagged) == 4",
    },
    "subjects": {
        "1,840th": "round(result.summary('F1').loc[some[0], 'rank'], -1) == 1840",
        "some 60 places": "100 < np.ptp(result.summary('F1').loc[some[0], ['rank_lo', 'rank_hi']])"
        " < 140",
        "always the highest": "result.ordering('F1', some).iloc[2].sum() == 4.5",
        "ever change places": "list(np.flatnonzero((result.ordering('F1', some) % 0.5).any()))"
        " == [3, 4]",
    },
    "designs": {
        "nothing false": "np.array_equal(fit.pip >= 0.5, data.truth.loadings != 0)",
        "gains hundreds": "sweep.table.loc[3, ['elbo_gain', 'bic_gain']].min() > 200",
        "fourth loses": "sweep.table.loc[4, ['elbo_gain', 'bic_gain']].max() < 0",
    },
    "models": {
        "above .80": "fit.loadings.textual[['x4', 'x5', 'x6']].min() > 0.8",
        ".42, is the weakest": "round(fit.loadings.max(axis=1).min(), 2) == 0.42"
        " == round(fit.loadings.visual.x2, 2)",
        "Too high": "fit.fit['rmsea'] > 0.06 and fit.fit['p'] < 0.05",
        "Too low": "max(fit.fit['cfi'], fit.fit['tli']) < 0.95",
        "Acceptable": "fit.fit['srmr'] < 0.08",
        "x9 also": "list(fit.modification_indices.iloc[0, :3]) == ['visual', '=~', 'x9']",
        "fit far worse": "result.table.delta_bic.orthogonal > 20",
        "AIC prefers": "result.table.aic.idxmin() == 'exploratory'",
        "the oblique one.": "result.table.delta_bic[['oblique', 'higher']].max() < 1e-6",
    },
    "groups": {
        "almost no fit": "list(result.table.holds[:3]) == [True, True, False]",
        "stand out": "list(result.score_tests.parameter[:2]) == ['x3~1', 'x7~1']",
        "0.4 to 0.5 SD lower": "result.effects.signed[['x3', 'x7']].between(-0.5, -0.4).all()",
        "0.6 SD ahead": "round(partial.means.d[1], 1) == 0.6 and result.groups[0] == 'Pasteur'",
        "other two intervals": "list(partial.means.query('lo * hi > 0').factor) == ['textual']",
    },
    "scales": {
        ".77 for Extraversion and .81": "list(scales.summary.omega.round(2)) == [0.77, 0.81]",
        "N5 has the weakest": "scales.items.set_index('item').item_rest_r[5:].idxmin() == 'N5'",
        "as reliable without": "round(scales.items.omega_if_dropped.iloc[-1], 2) == 0.81",
    },
    "outcomes": {
        "are small": "result.correlations.abs().max().max() < 0.3",
        "The largest is": "result.correlations.abs().stack().idxmax() == ('m6f4', 'gender')",
        "under 1%": "result.r_squared.gender[1] < 0.01",
        "about 10%": "abs(result.r_squared.gender[6] - 0.1) < 0.01",
        "under 2%": "result.r_squared.education.max() < 0.02",
    },
}


@pytest.mark.parametrize("guide", READINGS)
def test_a_guide_reads_its_results_truly(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (DOCS / f"{guide}.md").read_text("utf-8"), {"np": np}
    for block in HOOK["BLOCK"].finditer(text):
        if block["show"]:
            exec(block["code"], names)
    for phrase, fact in READINGS[guide].items():
        assert phrase in " ".join(text.split())
        assert eval(fact, names), phrase


def test_only_marked_examples_show_their_output():
    page = HOOK["on_page_markdown"](
        "```python\nx = 6 * 7\nx + 1\n```\n\n<!-- show -->\n```python\nf'<{x}>'\n```\n"
    )
    assert "<p>&lt;42&gt;</p>" in page and "43" not in page


def test_a_guide_is_built_with_its_table_and_figure():
    page = HOOK["on_page_markdown"]((DOCS / "scales.md").read_text("utf-8"))
    assert "<td>N5</td>" in page and "data:image/svg+xml" in page
