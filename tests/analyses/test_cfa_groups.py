"""Confirmatory models in several groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import reference, table

MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
TRAITS = "E =~ E1 + E2 + E3 + E4 + E5; N =~ N1 + N2 + N3 + N4 + N5"
CONTINUOUS = ["loadings", "intercepts", "residuals"]
ORDINAL = ["thresholds", "loadings", "intercepts"]


@pytest.mark.parametrize("name", ["ml", "ml_partial", "mlr_fiml", "wlsmv"])
def test_invariance_steps_agree_with_lavaan(name):
    case = reference("sem")["invariance"][name]
    data = table("holzinger1939") if case["by"] == "school" else fs.datasets.bfi()
    options = {key: case[key] for key in ("by", "estimator", "missing", "free") if key in case}
    kinds, fits = ORDINAL if name == "wlsmv" else CONTINUOUS, {}
    for i, (step, expected) in enumerate(case["steps"].items()):
        fit = fits[step] = fs.cfa(data, case["syntax"], equal=kinds[:i], **options)
        for key, value in expected["fit"].items():
            if name == "wlsmv" and key in ("cfi_robust", "tli_robust"):
                continue  # These differ: see docs/methods.md.
            tolerance = 0.02 if key.startswith(("chisq", "loglik", "aic", "bic")) else 1e-4
            wanted = np.nan if value is None else value
            assert fit.fit[key] == pytest.approx(wanted, abs=tolerance, nan_ok=True), (step, key)
    keys = ["lhs", "op", "rhs", "group"]
    expected = pd.DataFrame(case["scalar_parameters"]).set_index(keys)
    found = fits["scalar"].parameters.set_index(keys).loc[expected.index, expected.columns]
    assert_allclose(found, expected, atol=1e-3)
    tests = fits["scalar"].score_tests.set_index(keys[:3])["chisq"]
    for row in case.get("scalar_score_tests") or []:
        assert tests[row["lhs"], row["op"], row["rhs"]] == pytest.approx(row["chisq"], abs=0.02)


def traits(cuts=None):
    bfi = fs.datasets.bfi()
    frame = bfi.responses.filter(regex="^[EN]").dropna()
    if cuts:
        frame = frame.map(lambda answer: float(np.searchsorted(cuts, answer)))
    return frame.join(bfi.extra["gender"])


@pytest.mark.parametrize(
    ("cuts", "dfs"), [([3], [68, 68, 68, 74]), ([2, 4], [68, 68, 76, 84]), (None, [68, 76, 84, 94])]
)
def test_steps_are_nested_and_markers_change_nothing(cuts, dfs):
    data, kinds = traits(cuts), ORDINAL if cuts else CONTINUOUS
    marked = TRAITS.replace("E1", "1*E1").replace("N1", "1*N1")
    fits = [fs.cfa(data, TRAITS, by="gender", equal=kinds[:i]) for i in range(4)]
    assert [fit.fit["df"] for fit in fits] == dfs
    for i, fit in enumerate(fits):
        other = fs.cfa(data, marked, by="gender", equal=kinds[:i])
        assert other.fit["chisq"] == pytest.approx(fit.fit["chisq"], abs=0.01)
    assert_allclose(other.score_tests["chisq"], fit.score_tests["chisq"], rtol=0.01, atol=0.01)
    assert "~1" in set(fit.score_tests["op"])
    assert fs.compare(a=fits[3], b=fits[2]).tests["relation"].item() == "nested"


def test_a_higher_order_model_of_three_factors_is_the_oblique_one():
    data = fs.datasets.holzinger()
    higher = fs.cfa(data, MODEL, by="school", variant="higher-order")
    assert higher.fit["chisq"] == pytest.approx(115.851, abs=0.01)
    scalar = fs.cfa(data, MODEL, by="school", variant="higher-order", equal=CONTINUOUS[:2])
    assert scalar.fit["df"] == 62


def test_an_unchosen_category_is_merged_and_every_part_works(tmp_path):
    data = traits().astype(float)
    data.loc[(data["gender"] == 1) & (data["E1"] == 6), "E1"] = 5
    data.iloc[:3, -1] = np.nan
    fit = fs.cfa(data, TRAITS, by="gender", equal=ORDINAL, estimator="wlsmv")
    assert "5 + 6 on E1" in repr(fit)
    assert "3 rows with no value of gender" in repr(fit)
    assert_allclose(fit.predict(data), fit.scores)
    assert fit.scores.isna().any(axis=1).sum() == 3
    for part in (fit.loadings, fit.phi, fit.residuals, fit.reliability, fit.determinacy):
        assert tuple(part.index.unique("group")) == fit.groups
    assert set(fit.modification_indices["group"]) == {"1", "2"}
    assert "Group: 2" in fit.chart(group=2).to_json()
    assert "Thresholds: 2" in fit.save_tables(tmp_path / "fit.tex").read_text()


def test_unusable_groups_are_named():
    data = traits()
    for by, message in [
        (np.arange(len(data)), "2 to 50 groups"),
        (np.arange(len(data)) < 4, "'True' has 4 usable rows"),
        (data["E1"] == 1, "constant in the group 'True': E1"),
    ]:
        with pytest.raises(fs.DataError, match=message):
            fs.cfa(data, TRAITS, by=by)


def test_numbered_groups_keep_their_order_however_the_rows_are_sorted():
    fit = fs.cfa(fs.datasets.bfi(), TRAITS, by="education")
    assert list(fit.groups) == ["1", "2", "3", "4", "5"]
