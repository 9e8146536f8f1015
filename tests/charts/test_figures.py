"""Each figure shows its result's numbers, on the right channels."""

from html import unescape

import numpy as np
import pandas as pd
import pytest
import vl_convert

import factorscope as fs
from factorscope.charts.labels import LabelSpace
from factorscope.text import decimal
from tests.charts.conftest import MAKERS

ROUNDING = 5e-5  # Figures hold four decimals.


def table(result, dataset, **view):
    return pd.DataFrame(result._figure(**view).data[dataset])


def fields(result, mark, **view):
    """Return the field on each channel of a named mark."""
    spec = result._figure(**view).spec()
    (layer,) = (layer for layer in spec.get("spec", spec)["layer"] if layer.get("name") == mark)
    return {channel: how["field"] for channel, how in layer["encoding"].items() if "field" in how}


def cells(chart, group):
    """Return a heatmap's group of cells as a table, by the first word of each row label."""
    rows = pd.DataFrame(chart.data["values"]).query("group == @group")
    rows = rows.assign(item=rows["row"].str.split().str[0])
    return rows.pivot(index="item", columns="column", values="value")


def assert_shows(shown, expected):
    shown = shown.reindex(index=expected.index, columns=expected.columns.astype(str))
    np.testing.assert_allclose(shown, expected, atol=ROUNDING)


@pytest.mark.parametrize("name", MAKERS)
def test_every_result_describes_itself_and_saves_its_figure(name, fitted, tmp_path):
    result = fitted(name)
    sample_size = "N = 2,"
    assert sample_size in repr(result) and sample_size in result._repr_html_()
    for kind, start in {"png": b"\x89PNG", "pdf": b"%PDF"}.items():
        assert (
            result.save_figure(tmp_path / f"figure.{kind}", dpi=72).read_bytes().startswith(start)
        )
    svg = unescape(result.save_figure(tmp_path / "figure.svg").read_text(encoding="utf-8"))
    assert "</text>" in svg and "NaN" not in svg and "undefined" not in svg


@pytest.mark.parametrize("name", MAKERS)
def test_every_result_opens_on_a_chart_that_draws(name, fitted):
    svg = vl_convert.vegalite_to_svg(fitted(name).explore().chart().to_dict(validate=False))
    assert "</text>" in svg and "NaN" not in svg


@pytest.mark.parametrize("name", ["pruning", "efa", "vbfa", "items"])
def test_exploring_a_result_draws_its_numbers(name, fitted):
    result = fitted(name)
    own, explored = (
        each.chart().to_dict(validate=False)["datasets"] for each in (result, result.explore())
    )
    assert max(own.values(), key=len) in explored.values()


def test_heatmaps_hold_one_row_for_each_number(fitted):
    efa, vbfa, cfa, check = map(fitted, ("efa", "vbfa", "cfa", "items"))
    assert_shows(cells(efa.chart(), "Loadings"), efa.loadings)
    assert_shows(cells(efa.chart(), ""), efa.communalities.to_frame("h²"))
    assert_shows(cells(vbfa.chart(), "Loadings"), vbfa.loadings.mask(vbfa.q == 0))
    assert_shows(cells(vbfa.chart(), "Inclusion probability"), vbfa.pip.where(vbfa.q == -1))
    assert_shows(cells(cfa.chart(view="residuals"), ""), cfa.residuals)
    assert_shows(cells(check.chart(), "Share giving each answer"), check.shares)


def test_the_tree_joins_factors_by_their_correlations(fitted):
    hierarchy = fitted("hierarchy")
    edges, nodes = table(hierarchy, "edges"), table(hierarchy, "nodes").set_index("pick")
    assert nodes.index.tolist() == list(hierarchy.factors)
    source, target = (hierarchy.positions(edges[end].tolist()) for end in ("source", "target"))
    np.testing.assert_allclose(edges["r"], hierarchy.tree.r[source, target], atol=ROUNDING)
    np.testing.assert_allclose(edges[["x", "y"]], nodes.loc[edges["source"], ["x", "bottom"]])
    np.testing.assert_allclose(edges[["x2", "y2"]], nodes.loc[edges["target"], ["x", "top"]])
    assert fields(hierarchy, "edge") == {"x": "x", "y": "y", "x2": "x2", "y2": "y2"}


def test_replication_plots_the_medians(fitted):
    result = fitted("comparability")
    np.testing.assert_allclose(table(result, "factors")["r"], result.medians[0], atol=ROUNDING)
    np.testing.assert_allclose(table(result, "levels")["r"], result.level_minima, atol=ROUNDING)
    assert fields(result, "median") == {"x": "x", "y": "r", "fill": "kind", "shape": "kind"}


def test_retention_plots_eigenvalues_by_the_number_of_factors(fitted):
    result = fitted("retention")
    first = table(result, "points").query("order == 0")
    np.testing.assert_allclose(first["value"], result.observed[0], atol=ROUNDING)
    assert first["pick"].tolist() == [1, 2, 3]
    assert fields(result, "point") == {"x": "pick", "y": "value"}


def test_the_path_diagram_labels_each_path_with_its_standardised_estimate(fitted):
    result = fitted("cfa")
    paths = result.parameters.query("op != '~1' and lhs != rhs")
    expected = [decimal(value).replace("-", "−") for value in paths["std"]]
    assert table(result, "texts")["text"].tolist() == expected
    assert table(result, "curves")["angle"].count() == 12  # Loadings and residuals have arrowheads.


def test_the_comparison_points_from_the_restricted_model_to_the_freer(fitted):
    result = fitted("comparison")
    x = table(result, "models").set_index("pick")["x"]
    assert table(result, "arrows")[["x", "x2"]].to_numpy().tolist() == [[x["k1"], x["k2"]]]
    bic = table(result, "points", view="criteria").query("criterion == 'BIC'")
    np.testing.assert_allclose(bic["value"], result.table["delta_bic"][bic["name"]], atol=ROUNDING)


def test_a_label_takes_the_first_free_spot_or_none():
    space = LabelSpace(height=10)
    space.reserve((0, 0), width=20)
    assert space.claim([(14, 9), (15, 0), (50, 0)], width=10) == (15, 0)
    assert space.claim([(20, 0), (0, 5)], width=10) is None
    assert space.claim([(0, 10)], width=10) == (0, 10)


def test_a_refused_save_leaves_the_old_file(bfi, tmp_path):
    (tmp_path / "figure.docx").write_text("mine")
    with pytest.raises(fs.DataError, match="'svg', 'png'"):
        fs.ackwards(bfi, 2).save_figure(tmp_path / "figure.docx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
