"""Neither the items' units nor the way a factor gets its scale may change a conclusion."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.models.measurement import VARIANTS
from tests.analyses.test_cfa import PUPILS, THREE, simple_q

ANSWERS = PUPILS.responses
HOLED = ANSWERS.mask(np.random.default_rng(0).random(ANSWERS.shape) < 0.05)
MARKERS = THREE.replace("=~ ", "=~ 1*")
POWERS = st.lists(st.integers(-10, 10), min_size=9, max_size=9)


def in_units(kind, units):
    """Write a model so that it says the same in any units in which x5 and x6 are alike."""
    x1, _, _, x4, *_ = units
    return {
        "plain": THREE,
        "markers": MARKERS + "; x7 ~~ x8",
        "higher": "g =~ 1*visual + textual + speed\n" + MARKERS,
        "restricted": f"visual =~ {0.9 * x1}*x1 + x2 + x3; visual ~~ 1*visual\n"
        "textual =~ -1*x4 + a*x5 + a*x6; x5 ~~ b*x5; x6 ~~ b*x6\n"
        f"speed =~ x7 + x8 + x9; x4 ~~ {0.4 * x4**2}*x4; x1 ~~ {0.05 * x1 * x4}*x4",
    }[kind]


@pytest.mark.parametrize("kind", ["plain", "markers", "higher", "restricted"])
@settings(max_examples=8)
@given(POWERS, st.booleans())
@example([-4] + [0] * 8, True)
@example([4] * 9, True)
@example([8] * 9, False)
def test_every_result_follows_the_units(kind, powers, robust):
    units = 10.0 ** np.array(powers)
    units[5] = units[4]
    data = ANSWERS if robust else HOLED
    plain, other = (fs.cfa(data * u, in_units(kind, u), robust=robust) for u in (np.ones(9), units))
    assert other.status == "ok"
    for key in plain.fit.keys() - {"loglik", "aic", "bic", "deviance"}:
        assert other.fit[key] == pytest.approx(plain.fit[key], rel=1e-4, abs=1e-6), key
    a, b = (f.parameters.query("se > 0").eval("z = est / se") for f in (plain, other))
    assert_allclose(b[["std", "z"]], a[["std", "z"]], atol=1e-3)
    a, b = (
        f.modification_indices.set_index(["lhs", "op", "rhs"])["mi"].sort_index()
        for f in (plain, other)
    )
    assert a.index.equals(b.index)
    assert_allclose(b, a, atol=2e-3)
    assert_allclose(other.scores / other.scores.std(), plain.scores / plain.scores.std(), atol=1e-4)


@settings(max_examples=8)
@given(POWERS)
def test_nesting_and_identification_follow_the_units(powers):
    data = ANSWERS * 10.0 ** np.array(powers)
    fits = {kind: fs.cfa(data, MARKERS, variant=kind) for kind in VARIANTS[:3]}
    fits |= {"oblique": fs.cfa(data, MARKERS), "efa": fs.efa(data, 3, method="ml")}
    tests = fs.compare(**fits).tests.set_index(["restricted", "general"])
    pairs = [(kind, "oblique") for kind in VARIANTS[:3]] + [("oblique", "efa")]
    assert tests.loc[pairs, "relation"].tolist() == ["nested", "nested", "equivalent", "nested"]
    assert tests.loc[pairs, "boundary"].tolist() == [False, True, False, False]
    assert tests.loc[("orthogonal", "one-factor"), "relation"] == "not nested"
    with pytest.raises(fs.DataError, match="apart g =~ x5, x4 ~~ x4, x5 ~~ x5, g ~~ g\\."):
        fs.cfa(data, "f =~ x1 + x2 + x3; g =~ 1*x4 + x5; f ~~ 0*g")


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_a_scale_passes_through_equal_loadings_and_a_covariance_matrix(unit):
    model = "late =~ a*x4 + b*x5 + x6; late ~~ NA*late; early =~ 1*x1 + a*x2 + b*x3"
    expected = fs.cfa(ANSWERS, model).fit["chisq"]
    assert fs.cfa(ANSWERS * unit, model).fit["chisq"] == pytest.approx(expected)
    assert fs.cfa((ANSWERS * unit).cov(), model, n_obs=301).fit["chisq"] == pytest.approx(expected)


def test_a_marker_frees_the_variance_unless_the_syntax_fixes_it():
    fit = fs.cfa(PUPILS, MARKERS)
    assert [fit.fit["chisq"], fit.fit["df"]] == pytest.approx([85.306, 24], abs=1e-3)
    found = fit.parameters.set_index(["lhs", "op", "rhs"])[["est", "se"]]
    lavaan = {("visual", "=~", "x2"): [0.554, 0.100], ("visual", "~~", "visual"): [0.809, 0.145]}
    assert_allclose(found.loc[list(lavaan)], list(lavaan.values()), atol=1e-3)
    both = fs.cfa(PUPILS, MARKERS + "; visual ~~ 1*visual")
    assert both.fit["df"] == 25 and "restricts the model" in both.notes[-1]
    assert fs.cfa(PUPILS, THREE + "; visual =~ 0*x4").fit["df"] == 24


@settings(max_examples=25)
@given(st.integers(0, 8), st.sampled_from([1, -1, 0.01, -50]), st.sets(st.integers(0, 8)))
def test_any_marker_gives_the_same_fit(marker, value, turned):
    data = ANSWERS * [-1 if i in turned else 1 for i in range(9)]
    fit = fs.cfa(data, THREE.replace(f"x{marker + 1}", f"{value}*x{marker + 1}"))
    assert fit.fit["chisq"] == pytest.approx(85.306, abs=1e-3)
    assert np.sign(fit.loadings.iloc[marker].sum()) == np.sign(value)


@pytest.mark.parametrize("seed", range(10))
def test_a_marker_that_barely_loads_still_converges(seed):
    data = ANSWERS.assign(noise=np.random.default_rng(seed).normal(size=301))
    free, marked = (fs.cfa(data, f"{THREE}; visual =~ {term}") for term in ("noise", "1*noise"))
    assert marked.fit["chisq"] == pytest.approx(free.fit["chisq"], abs=1e-4)


@pytest.mark.parametrize("kind", VARIANTS)
def test_variants_do_not_depend_on_markers(kind):
    data = fs.simulate(1500, loading=0.45, general=[0.7, 0.5, 0.3] * 6)
    plain = fs.cfa(data, simple_q(data), variant=kind)
    q = simple_q(data)
    model = "\n".join(f"{f} =~ -1*{' + '.join(q.index[q[f] == 1])}" for f in q)
    marked = fs.cfa(data, model, variant=kind)
    assert [marked.fit[key] for key in ("chisq", "df")] == pytest.approx(
        [plain.fit[key] for key in ("chisq", "df")]
    )


@pytest.mark.parametrize(
    "model",
    [
        MARKERS,
        MARKERS + "; visual ~~ 1*visual",
        THREE + "; x4 ~~ a*x4; x5 ~~ a*x5; x1 ~~ 0.5*x1",
        "f =~ a*x1 + b*x2 + x3; h =~ a*x4 + b*x5 + x6; h ~~ NA*h",
        "f =~ x1 + x2 + x3 + 0*x4 + 0*x5 + 0*x6; h =~ x4 + x5 + x6",
    ],
)
def test_the_orthogonal_variant_only_removes_the_correlations(model):
    variant, direct = (
        fs.cfa(PUPILS, model, variant="orthogonal"),
        fs.cfa(PUPILS, model, orthogonal=True),
    )
    assert variant.syntax == direct.syntax
    if model == MARKERS:
        assert [variant.fit["chisq"], variant.fit["df"]] == pytest.approx([153.527, 27], abs=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        MARKERS,
        MARKERS + "; visual ~~ 1*visual",
        "f =~ x1 + x2 + x3; h =~ x4",
        "f =~ x1 + x2 + x3; h =~ 1*x4; x4 ~~ 0.3*x4",
        "f =~ x1 + x2 + x3; h =~ 1*x4; h ~~ 1*h; x4 ~~ x4",
        "g =~ -1*visual + textual + speed\n" + MARKERS,
    ],
)
def test_the_syntax_of_a_fit_is_the_same_model(model):
    fit = fs.cfa(PUPILS, model)
    assert fs.cfa(PUPILS, fit.syntax).model == fit.model
