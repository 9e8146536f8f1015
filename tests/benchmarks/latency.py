"""Gesture to paint in real JupyterLab, beside a JupyterChart that computes nothing."""

import re
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from tests.benchmarks.timing import header, line
from tests.browser.lab import Notebook, Server, chromium

# The baseline rebuilds the same tree. The minimal one has three layers where the tree has fourteen.
BASELINE = """
import altair as alt, ipywidgets as ui, pandas as pd, factorscope as fs
alt.JupyterChart.enable_offline()
whole = fs.ackwards(fs.datasets.bfi(), 6).chart()
tables = [pd.DataFrame(rows) for rows in whole.to_dict()["datasets"].values()]
nodes, edges = (next(t for t in tables if column in t) for column in ("variance", "source"))
def build(cut):
    if not MINIMAL:
        return whole.properties(title=str(cut))
    lines = alt.Chart(edges[edges.r.abs() >= cut]).mark_rule()
    dots = alt.Chart(nodes[["x", "y", "pick"]]).encode(x="x", y="y")
    layers = lines.encode(x="x", y="y", x2="x2", y2="y2"), dots.mark_point()
    return alt.layer(*layers, dots.mark_text().encode(text="pick")).properties(title=str(cut))
chart, slider = alt.JupyterChart(build(0.3)), ui.FloatSlider(0.3, min=0, max=1, step=0.01)
slider.observe(lambda change: setattr(chart, "chart", build(change.new)), "value")
ui.VBox([slider, chart]).add_class("baseline")
"""

# From the event until the frame after the chart has changed.
GESTURE = """(control, [watched, key]) => new Promise((resolve, reject) => {
  const target = document.querySelector(watched);
  const ours = target.matches(".fs-chart");
  const observer = new MutationObserver(() => {
    if (!ours && !target.querySelector("svg g, canvas")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  const what = ours ? { attributeFilter: ["data-paints"] } : { childList: true, subtree: true };
  observer.observe(target, what);
  setTimeout(() => resolve(NaN), 20000);
  const start = performance.now();
  if (control.tagName === "SELECT") {
    control.selectedIndex += key === "ArrowRight" ? 1 : -1;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else if (control.matches(".noUi-handle")) {
    control.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  } else if (control.tagName === "TD") {
    const code = key === "ArrowRight" ? "0" : "?";
    control.dispatchEvent(new KeyboardEvent("keydown", { key: code, bubbles: true }));
  } else if (control.matches("[type=text], [type=number]")) {
    control.value = key === "ArrowRight" ? control.dataset.next : control.dataset.first;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else control.click();
})"""
REPEATS = 8


class Case(NamedTuple):
    chart: str
    control: str
    start: str = ""  # Python, run first.
    fresh: bool = False  # Whether the cache is emptied before each gesture.
    target: float = 1  # The speed-up over the baseline that is asked for.


BOOTSTRAP = "wb.bootstrap = True"
PINNED = "wb.pin('level'); wb.pin_variant('one-factor'); wb.selected_model = min(wb.models)"
PANELS = {
    "Hierarchy": {
        "edge cut": Case("hierarchy", "edge_cut", target=5),
        "redundancy": Case("hierarchy", "redundancy", "wb.redundancy = .99", target=2.5),
        "cached k": Case("hierarchy", "k_range", target=2.5),
        "new k": Case("hierarchy", "k_range", fresh=True),
        "rule": Case("hierarchy", "criterion", "wb.k_range = 1, 8; wb.redundancy = .77"),
        "hide pruned": Case("hierarchy", "hide_pruned"),
        "factor": Case("hierarchy", "selected", "wb.selected = 'm2f1'"),
        "method": Case("hierarchy", "method", fresh=True),
        "correlations": Case("hierarchy", "cor", fresh=True),
        "missing": Case("hierarchy", "missing", fresh=True),
        "bootstrap": Case("hierarchy", "bootstrap", fresh=True),
        "resamples": Case("hierarchy", "n_boot", BOOTSTRAP),
        "confidence": Case("hierarchy", "conf", BOOTSTRAP),
    },
    "Replication": {
        "threshold": Case("replication", "replication_threshold"),
        "splits": Case("replication", "n_splits"),
        "new k, first splits": Case("replication", "k_range", fresh=True),
        "seed": Case("replication", "seed", fresh=True),
        "groups": Case("replication", "by", fresh=True),
    },
    "How many": {
        "up to k": Case("retention", "retention_k"),
        "random data sets": Case("retention", "n_iter"),
        "a criterion": Case("retention", "map"),
    },
    "Loadings": {
        "level": Case("loadings", "level", "wb.level = 2", fresh=True),
        "rotation": Case("loadings", "efa_rotation", fresh=True),
        "bold from": Case("loadings", "loading_cut"),
    },
    "Subjects": {
        "factor": Case("subjects", "subject_factor", "wb.selected = 'm3f1'"),
        "top share": Case("subjects", "top_share"),
        "resamples": Case("subjects", "n_boot"),
        "clusters": Case("subjects", "cluster", fresh=True),
        "strata": Case("subjects", "strata", fresh=True),
        "find": Case("ranks", "search"),
    },
    "Design": {
        "Q cell": Case("design", "grid", fresh=True),
        "PIP threshold": Case("design", "pip_threshold"),
        "structure": Case("design", "structure", fresh=True),
        "residual edges": Case("design", "ld", fresh=True),
        "more factors": Case("sweep", "sweep", fresh=True),
        "membership": Case("design", "soft_anchor", fresh=True),
    },
    "Compare": {
        "selected model": Case("nesting", "selected_model", PINNED),
        "estimator": Case("nesting", "estimator", PINNED + "; wb.estimator = 'ml'", fresh=True),
    },
}
LARGE = "fs.simulate(3000, n_factors=5, items_per_factor=31, phi=0.3, categories=5).responses"
FEW = "n_splits=20, n_iter=50, n_boot=100"  # This shortens only the waits between gestures.
DATA = {
    "bfi": ("fs.datasets.bfi()", 6, ""),
    "sim18": ("fs.simulate(cross_loading=0.3, phi=0.5)", 3, "Q cell"),
    "155 items": (f"fs.Dataset(x := {LARGE}, extra=x[[]].assign(site=x.index % 2)), {FEW}", 5, ""),
}


def timings(control, watched, between):
    times = []
    for i in range(REPEATS + 2):
        between()
        times.append(control.evaluate(GESTURE, [watched, "ArrowLeft" if i % 2 else "ArrowRight"]))
        if np.isnan(times[-1]):
            return np.full(2, np.nan)
    # Unticking a box is the cheap way, so it would flatter the median.
    return np.percentile(times[2 :: 1 + (control.get_attribute("type") == "checkbox")], [50, 95])


def baseline(browser, server, minimal):
    nb = Notebook(browser, server, [f"MINIMAL = {minimal}{BASELINE}"]).run_all()
    nb.page.wait_for_selector(".baseline .vega-embed :is(svg g, canvas)", state="attached")
    handle = nb.page.locator(".baseline .noUi-handle")
    result = timings(handle, ".baseline .vega-embed", lambda: nb.page.wait_for_timeout(400))
    nb.close()
    return result


def measure(browser, server, source, k, panel, case):
    code = f"import factorscope as fs\nwb = fs.explore({source}, k_range=(1, {k}))"
    nb = Notebook(browser, server, [f"{code}\nwb.panel = {panel!r}\n{case.start}\nwb"]).run_all()
    bench = nb.bench()

    def between():
        if case.fresh:
            nb.python("0", "wb.session.runner.cache.clear(); wb.hierarchy")
        bench.settle()

    kinds = "tr:nth-child(4) td" if case.control == "grid" else ":is(.noUi-handle, select, input)"
    typed = nb.python("wb.data.responses.index[[7, 70]].tolist()")
    with bench.settle().control(case.control) as box:
        control = box.locator(kinds).locator("visible=true").last
        control.evaluate("(el, [first, next]) => Object.assign(el.dataset, { first, next })", typed)
        result = timings(control, f".fs-chart[data-chart='{case.chart}']", between)
    nb.close()
    return result


def run(only):
    with TemporaryDirectory() as folder, Server(folder).lab() as server, chromium() as browser:
        header("Data", "Panel", "Control", "Median (ms)", "95th percentile", "Against baseline")
        base, minimal = (baseline(browser, server, minimal) for minimal in (False, True))
        line("bfi", "", "Baseline: JupyterChart, the same tree", *base.round().astype(int), "")
        line("bfi", "", "JupyterChart, a minimal chart", *minimal.round().astype(int), "")
        for data, (source, k, some) in DATA.items():
            for panel, cases in PANELS.items():
                for name, case in cases.items():
                    if some in name and re.search(only, f"{data} {panel} {name}"):
                        ours = measure(browser, server, source, k, panel, case)
                        ratio = base[0] / ours[0]
                        missed = data != "155 items" and ratio < case.target
                        verdict = f"{ratio:.1f}x" + f", under {case.target}x" * bool(missed)
                        cells = [*(f"{ms:.0f}" for ms in ours), verdict]
                        line(data, panel, name, *(cells if ratio > 0 else ["no repaint", "", ""]))
