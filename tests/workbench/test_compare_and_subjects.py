import numpy as np
import pytest

import factorscope as fs
from factorscope.charts.subjects import stability_figures
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.parts.pinned_fits import with_poles
from factorscope.workbench.session import Session

FEWER = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6"


@pytest.fixture
def session():
    session = Session(fs.datasets.holzinger(), panels=["Compare"], k_range=(1, 3))
    session.get("pin")(FEWER, "fewer")
    session.get("pin_usual")()
    return session


def test_a_model_on_fewer_items_keeps_its_own_fit_beside_the_rest(session):
    fits = session.part(ComparePart).fits(session.waiting)
    assert [len(comparison.fits) for comparison in fits.comparisons] == [6, 1]
    assert session.get("comparison").table.loc["level 3", "chisq"] == pytest.approx(
        85.306, abs=1e-3
    )
    assert fits.holding("fewer").table["chisq"].item() == pytest.approx(24.361, abs=1e-3)
    findings = session.findings()
    assert [finding.result for finding in findings.found] == fits.comparisons
    assert "Model fewer: Not compared with level 3: it lacks 3 items" in findings.choices[-1]


def test_an_unticked_item_leaves_the_models_that_name_it(session):
    session.set("items", [f"x{i}" for i in range(1, 10) if i != 4])
    fits = session.part(ComparePart).fits(session.waiting)
    direct = fs.cfa(fs.datasets.holzinger(), "a =~ x1 + x2 + x3; b =~ x5 + x6; c =~ x7 + x8 + x9")
    assert fits.holding("level 3").fits["level 3"].fit["chisq"] == pytest.approx(
        direct.fit["chisq"]
    )
    assert "without x4" in fits.notes["level 3"] and "EFA 3" not in fits.notes
    session.set("items", [f"x{i}" for i in range(1, 7)])
    fits = session.part(ComparePart).fits(session.waiting)
    assert "unticked" in fits.refused["level 3"] and fits.holding("fewer")


@pytest.mark.parametrize("pole", [1, -1])
def test_a_pinned_level_has_the_signs_of_the_tree(pole):
    data = fs.datasets.bfi().responses.dropna()
    tree = fs.ackwards(data, 5)
    q, loadings = tree.to_q(5, design="simple"), pole * tree.level_loadings(5)
    fit = fs.cfa(data, with_poles(q, loadings).syntax)
    assert (np.sign(fit.loadings) == np.sign(loadings) * q).all(axis=None)
    assert fit.fit["chisq"] == pytest.approx(fs.cfa(data, q).fit["chisq"])


@pytest.mark.parametrize(
    ("settings", "scheme", "n"),
    [
        ({"cluster": "site"}, "30 whole clusters", 300),
        ({"strata": "site"}, "rows within 21 strata", 300),
        ({"cluster": "site", "ungrouped": "drop"}, "20 whole clusters", 290),
    ],
)
def test_rows_with_no_group(settings, scheme, n):
    table = fs.simulate(300, n_factors=1).responses
    site = np.where(np.arange(300) < 10, np.nan, np.arange(300) % 20)
    data = fs.Dataset(table, extra=table[[]].assign(site=site))
    session = Session(data, panels=["Subjects"], k_range=(1, 1), n_boot=20, **settings)
    study = session.get("stability").study
    assert (study.scheme, len(study.subjects)) == (scheme, n)
    assert "10 rows with no site" in session.findings().choices[-1]


def test_long_ids_stay_distinct_and_the_found_one_is_marked():
    table = fs.simulate(100, n_factors=1).responses.rename(index="university-hospital-{:03}".format)
    result = fs.score_stability(table, 1, n_boot=20)
    figures = stability_figures(result, "F1", 0.1, list(table.index[:5]), [table.index[50]])
    for view in ("ranks", "ordering"):
        names = figures[view].params["rowNames"]
        assert len(set(names)) == 6
        assert [name[-3:] for name in names if name.startswith("►")] == [table.index[50][-3:]]
    assert figures["overview"].data["found"][0]["rank"] == result.summary("F1")["rank"].iloc[50]


@pytest.mark.parametrize("option", ["cluster", "strata"])
def test_a_script_can_rebuild_the_groups_of_blank_rows(option):
    session = Session(fs.datasets.bfi(), k_range=(1, 1), n_boot=20, **{option: "education"})
    data = session.get("stability").spec.sample.data
    assert eval(data.origin, {"fs": fs}).extra.equals(data.extra)
