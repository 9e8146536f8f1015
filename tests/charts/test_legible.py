"""No text in an exported figure covers another or leaves the canvas, as Chromium lays it out."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.rotation import criterion_figure, plane_figure
from factorscope.export.figures import render
from tests.browser.lab import chromium, find_chromium
from tests.charts.test_paths import MODELS, fitted
from tests.shared import unavailable

# Every visible line of text as [text, left, top, right, bottom]. A line's box includes leading,
# so it is narrowed to the height of the letters.
BOXES = """() => {
  const svg = document.querySelector("svg"), canvas = svg.getBoundingClientRect();
  const lines = [...svg.querySelectorAll("text:not(:has(tspan)), tspan")].filter(
    (line) => line.textContent.trim() && line.checkVisibility({ opacityProperty: true }));
  const boxes = lines.map((line) => {
    const box = line.getBBox(), size = parseFloat(getComputedStyle(line).fontSize);
    const corners = [[0, -0.4], [1, -0.4], [0, 0.4], [1, 0.4]].map(([across, down]) =>
      new DOMPoint(box.x + across * box.width, box.y + box.height / 2 + down * size)
        .matrixTransform(line.getScreenCTM()));
    const x = corners.map((p) => p.x - canvas.x), y = corners.map((p) => p.y - canvas.y);
    return [line.textContent, Math.min(...x), Math.min(...y), Math.max(...x), Math.max(...y)];
  });
  return [boxes, canvas.width, canvas.height];
}"""
# Patterns for the names of items, of factors and models, and of people.
NAMES = {
    "ordinary": ("y{}", "F{}", "{}"),
    "long": (
        "How much do you agree with the following statement - Question {} - (first wave)",
        "Openness to Experience and Imagination, facet {}",
        "participant-2024-site-Amsterdam-{:06}",
    ),
    "CJK": (
        "请问您在多大程度上同意以下关于您自己的说法第{}题",
        "对新经验的开放性与想象力维度{}",
        "北京市海淀区参与者编号{}",
    ),
}


def simple_structure(loadings, factor="F{}"):
    """Return a design with each item on its main factor."""
    main = np.eye(loadings.shape[1], dtype=int)[loadings.abs().to_numpy().argmax(axis=1)]
    return pd.DataFrame(main, loadings.index).rename(columns=factor.format)


class Study:
    """Simulated data under one kind of names."""

    def __init__(self, names="ordinary", k=3, per_factor=4):
        item, self.factor, person = NAMES[names]
        self.k = k
        simulated = fs.simulate(
            400, n_factors=k, items_per_factor=per_factor, phi=0.3, categories=5, missing=0.01
        )
        items = [item.format(i + 1) for i in range(k * per_factor)]
        table = simulated.responses.set_axis(items, axis=1)
        self.data = table.set_axis([person.format(i) for i in range(400)])

    @cache  # noqa: B019 (a study lives as long as the tests)
    def hierarchy(self):
        tree = fs.ackwards(self.data, self.k)
        if self.factor == "F{}":
            return tree
        return tree.with_labels(
            {name: self.factor.format(i) for i, name in enumerate(tree.factors)}
        )

    @cache  # noqa: B019
    def q(self):
        q = fs.efa(self.data, self.k).to_q()
        return q.set_axis([self.factor.format(j + 1) for j in range(self.k)], axis=1)

    @cache  # noqa: B019
    def cfa(self):
        return fs.cfa(self.data, simple_structure(fs.efa(self.data, self.k).loadings, self.factor))

    @cache  # noqa: B019
    def stability(self):
        return fs.score_stability(self.data, self.k, n_boot=10)

    @cache  # noqa: B019
    def comparison(self):
        models = {self.factor.format(k): fs.efa(self.data, k, method="ml") for k in (1, 2, 3)}
        return fs.compare(**models)

    @cache  # noqa: B019
    def scales(self):
        groups = np.array_split(self.data.columns, self.k)
        keys = {self.factor.format(j): list(items) for j, items in enumerate(groups)}
        return fs.scales(self.data, keys, n_boot=20)

    @cache  # noqa: B019
    def validation(self, of="hierarchy"):
        noise = np.random.default_rng(0).normal(size=(len(self.data), self.k))
        outcomes = pd.DataFrame(noise, self.data.index).add(self.data.mean(axis=1), axis=0)
        outcomes = outcomes.rename(columns=self.factor.format)
        return fs.validate(getattr(self, of)(), outcomes, n_folds=3)

    def coloured(self):
        outcome, r = next(self.validation().correlations.items())
        return self.hierarchy().prune()._figure(colour_by=(-r).to_dict(), colour_title=outcome)


VIEWS = {
    "items": lambda s: fs.check_items(s.data)._figure(),
    "correlations": lambda s: matrix_heatmap(fs.correlations(s.data).matrix, caption="Items"),
    "hierarchy": lambda s: s.hierarchy()._figure(),
    "pruning": lambda s: s.hierarchy().prune()._figure(),
    "pruned": lambda s: s.hierarchy().prune()._figure(hide_pruned=True),
    "intervals": lambda s: s.hierarchy().boot_edges(20)._figure(),
    "comparability": lambda s: fs.comparability(s.data, s.k, n_splits=4)._figure(),
    "efa": lambda s: fs.efa(s.data, s.k)._figure(),
    "vbfa": lambda s: fs.vbfa(s.data, s.q())._figure(),
    "paths": lambda s: s.cfa()._figure(),
    "residuals": lambda s: s.cfa()._figure(view="residuals"),
    "cfa loadings": lambda s: s.cfa()._figure(view="loadings"),
    "nesting": lambda s: s.comparison()._figure(),
    "criteria": lambda s: s.comparison()._figure(view="criteria"),
    "subjects": lambda s: s.stability()._figure(),
    "ranks": lambda s: s.stability()._figure(view="ranks"),
    "ordering": lambda s: s.stability()._figure(view="ordering"),
    "rho": lambda s: s.stability()._figure(view="rho"),
    "reliability": lambda s: s.scales()._figure(),
    "scale items": lambda s: s.scales()._figure(view="items"),
    "scale correlations": lambda s: s.scales()._figure(view="correlations"),
    "outcomes": lambda s: s.validation()._figure(),
    "r squared": lambda s: s.validation()._figure(view="r_squared"),
    "r squared of scales": lambda s: s.validation("scales")._figure(view="r_squared"),
    "coloured tree": Study.coloured,
    "plane": lambda s: plane_figure(fs.efa(s.data, 2, rotation="none").loadings, 35),
}
STUDIES = {name: (name, 3, 4) for name in NAMES} | {"10 levels, 70 items": ("long", 10, 7)}
study = cache(Study)


def one_factor(analyse, code, **view):
    data = fs.simulate(300, n_factors=1)
    q = pd.DataFrame({"F": [1, 1, 1, code, code, code]}, data.responses.columns)
    return analyse(data, q)._figure(**view)


@cache
def deep_bfi():
    """Real items give long wordings, and crossing edges that simulated ones do not."""
    return fs.ackwards(fs.datasets.bfi(), 10)


def without_aic():
    two = fitted("ordinal")
    return fs.compare(two=two, one=fs.cfa(two.spec.data, two.syntax, variant="one-factor"))


# Figures that show no names, real data, and groups of cells narrower than their titles.
OTHERS = {
    "retention": lambda: fs.suggest_k(study().data, n_iter=20)._figure(),
    "retention, 30 levels": lambda: fs.suggest_k(
        study("long", 10, 7).data, 30, n_iter=20
    )._figure(),
    "profile": lambda: fs.comparison_data(study().data, 4, n_samples=20, n_pop=500)._figure(),
    "sweep": lambda: fs.pefa(study().data, study().q(), 3, 5)._figure(),
    "unnamed 10 levels": lambda: fs.ackwards(study("long", 10, 7).data, 10)._figure(),
    "bfi": lambda: deep_bfi()._figure(cut=0.2),
    "bfi pruned": lambda: deep_bfi().prune()._figure(hide_pruned=True),
    "bfi intervals": lambda: deep_bfi().down_to(6).boot_edges(20)._figure(),
    "bfi items": lambda: fs.check_items(fs.datasets.bfi())._figure(),
    "bfi paths": lambda: fs.cfa(
        fs.datasets.bfi(), simple_structure(deep_bfi().level_loadings(5))
    )._figure(),
    **{f"{name} paths": lambda name=name: fitted(name)._figure() for name in [*MODELS, "ordinal"]},
    "criteria without AIC": lambda: without_aic()._figure(view="criteria"),
    "nesting without AIC": lambda: without_aic()._figure(),
    "profile, 30 levels": lambda: fs.comparison_data(
        study("long", 10, 7).data, 30, n_samples=10, n_pop=500
    )._figure(),
    "comparability, five groups": lambda: fs.comparability(
        fs.datasets.bfi(), 6, by="education"
    )._figure(),
    "one level": lambda: fs.ackwards(study().data, 1)._figure(),
    "vbfa beside truth": lambda: one_factor(fs.vbfa, -1),
    "cfa beside truth": lambda: one_factor(fs.cfa, 1, view="loadings"),
    "varimax": lambda: criterion_figure(pd.Series([0.1, 0.3, 0.1], [-90, 0, 90]), 10, 0.1),
}


@pytest.fixture(scope="module")
def page():
    if not find_chromium():
        unavailable("needs Chromium on the PATH, or its path in CHROMIUM")
    with chromium() as browser:
        yield browser.new_page()


def faults(page, svg):
    page.set_content(svg)
    boxes, width, height = page.evaluate(BOXES)
    texts = [box[0] for box in boxes]
    left, top, right, bottom = np.array([box[1:] for box in boxes]).T
    outside = (left < 0) | (top < 0) | (right > width) | (bottom > height)
    across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    down = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    pairs = np.argwhere(np.triu((across > 0.5) & (down > 0.5), 1))
    return [f"{texts[i]} is clipped" for i in np.flatnonzero(outside)] + [
        f"{texts[i]} covers {texts[j]}" for i, j in pairs
    ]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("case", STUDIES)
def test_text_is_legible_under_any_names(page, case, view):
    figure = VIEWS[view](study(*STUDIES[case]))
    assert faults(page, render(figure, "svg").decode()) == []


@pytest.mark.parametrize("view", OTHERS)
def test_text_is_legible_at_any_size(page, view):
    assert faults(page, render(OTHERS[view](), "svg").decode()) == []


@cache
def five_groups(names, estimator):
    """Split one population at random, so that the means can be compared."""
    data = fs.simulate(2500, n_factors=2, items_per_factor=4, phi=0.3, categories=4)
    item, factor, group = NAMES[names]
    table = data.responses.set_axis([item.format(i) for i in range(8)], axis=1)
    design = simple_structure(fs.efa(table, 2).loadings, factor)
    by = [group.format(i % 5) for i in range(len(table))]
    return fs.invariance(table, design, by=by, estimator=estimator)


@pytest.mark.parametrize("view", ["steps", "items", "means"])
@pytest.mark.parametrize("case", [("ordinary", "wlsmv"), ("long", "ml"), ("CJK", "ml")], ids=str)
def test_invariance_is_legible_in_five_groups(page, case, view):
    figure = five_groups(*case)._figure(view=view)
    assert faults(page, render(figure, "svg").decode()) == []


@pytest.mark.parametrize("view", ["items", "efa", "vbfa", "residuals", "ranks", "ordering"])
@pytest.mark.parametrize("case", ["long", "CJK"])
def test_rows_with_long_names_can_be_told_apart(case, view):
    labels = VIEWS[view](study(*STUDIES[case])).params["rowNames"]
    assert len(set(labels)) == len(labels)


def test_the_check_sees_both_faults(page):
    svg = """<svg width="100" height="60"><text y="20">one</text><text x="9" y="24">two</text>
        <text x="90" y="50">three</text></svg>"""
    assert faults(page, svg) == ["three is clipped", "one covers two"]
