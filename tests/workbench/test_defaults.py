import numpy as np
import pytest

import factorscope as fs
from factorscope.cli import main
from tests.shared import shared
from tests.synthetic import draw, implied, ordinal, simple_structure


def test_the_workbench_opens_on_the_big_five():
    wb = fs.explore()
    assert (wb.k_range, wb.level, wb.comparability.hierarchy.k_max) == ((1, 5), 5, 7)
    assert (wb.hierarchy.spec.method, wb.efa.spec.method, wb.cor) == ("pca", "minres", "pearson")
    assert {f"m5f{j}" for j in range(1, 6)} <= set(wb.pruning.kept)
    wb.k_range, wb.method = (1, 3), "pca"
    assert (wb.hierarchy.k_max, wb.efa.spec.method) == (3, "pca")
    wb.k_range = None
    assert wb.hierarchy.k_max == 5


def test_the_depth_stops_where_replication_does():
    wb = fs.explore(fs.datasets.holzinger(), replication_threshold=0.993, n_splits=40)
    assert wb.recommendation.n_factors == 3 > wb.k_range[1] == wb.comparability.floor(0.993)
    assert "within the recommended 3" in wb.depth_reason


def test_few_categories_get_polychorics_unless_the_user_chose(tmp_path):
    latent = draw(implied(simple_structure([4, 4])), 600)
    wb = fs.explore(ordinal(latent, (0.5,)), n_splits=20, n_iter=50, criteria=["pa_pc"])
    assert wb.efa.loadings.abs().max(axis=1).mean() == pytest.approx(0.7, abs=0.03)
    assert "polychoric, because" in wb.save_report(tmp_path / "a.html").read_text("utf-8")
    wb.data = ordinal(latent)
    assert wb.cor == "pearson"
    wb.cor, wb.data = "spearman", ordinal(latent, (0.5,))
    assert wb.efa.sample.cor == "spearman"


def report_on(table, folder, *options):
    table.to_csv(folder / "survey.csv", index=False)
    main(["report", str(folder / "survey.csv"), "--out", str(folder / "out"), *options])
    return (folder / "out/report.html").read_text("utf-8")


def test_a_report_leads_with_the_answer_and_leaves_nothing_of_the_last(tmp_path):
    page = report_on(fs.datasets.holzinger().responses, tmp_path)
    assert (
        "criteria supported 3 factors." in page
        and "3 factors was extracted by minimum residuals" in page
    )
    page = report_on(draw(np.eye(12), 300), tmp_path, "--overwrite")
    assert "No factor structure." in page and "<h2>Loadings" not in page
    assert {path.name for path in tmp_path.glob("out/*.svg")} == {"items.svg", "retention.svg"}


def test_a_report_on_right_or_wrong_items(tmp_path):
    main(["report", str(shared("data/ability16.csv")), "--out", str(tmp_path)])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "criteria supported 2 factors." in page and "polychoric, because" in page
