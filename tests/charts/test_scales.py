"""The figures of scales and outcomes show their results' numbers."""

import numpy as np
import pandas as pd

from factorscope.charts.scales import both_correlations
from factorscope.text import decimal


def test_each_coefficient_is_drawn_at_its_value(fitted):
    result = fitted("scales")
    data = result._figure().data
    ticks = [text for text in data["texts"] if text["align"] == "center"]
    x_of = np.poly1d(np.polyfit([float(t["text"]) for t in ticks], [t["x"] for t in ticks], 1))
    for key, shape in {"alpha": "circle", "omega": "square"}.items():
        _, *points = (point["x"] for point in data["points"] if point["shape"] == shape)
        ends = [(line["x"], line["x2"]) for line in data["intervals"] if line["shape"] == shape]
        limits = result.summary[[f"{key}_lo", f"{key}_hi"]].to_numpy()
        np.testing.assert_allclose(points, x_of(result.summary[key].to_numpy()), atol=0.2)
        np.testing.assert_allclose(ends, x_of(limits), atol=0.2)


def test_corrected_correlations_lie_above_the_diagonal(fitted):
    result = fitted("scales")
    both = both_correlations(result)
    assert both.iloc[2, 0] == result.correlations.iloc[2, 0]
    assert both.iloc[0, 2] == result.disattenuated.iloc[0, 2]


def test_each_cell_picks_its_outcome(fitted):
    result = fitted("validation")
    cells = pd.DataFrame(result._figure().data["cells"])
    cells["factor"] = cells["factor"].str.split().str[0]
    shown = cells.pivot(index="factor", columns="pick", values="text")
    expected = result.correlations.map(lambda r: decimal(r).replace("-", "−"))
    assert shown.to_dict() == expected.to_dict()


def test_the_curves_mark_the_best_levels(fitted):
    result = fitted("validation")
    points = pd.DataFrame(result._figure(view="r_squared").data["points"])
    marked = points[points["best"]].set_index("pick")["level"].astype(int)
    assert marked.to_dict() == result.best_level[lambda best: best > 0].to_dict() != {}
    assert np.corrcoef(points["y"], result.r_squared.T.to_numpy().ravel())[0, 1] < -0.9999
