"""Gesture to paint in real JupyterLab, beside a JupyterChart that computes nothing."""

import re
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.timing import header, line
from tests.browser.lab import Notebook, Server, chromium

# The baseline rebuilds the same tree. The minimal one has three layers where the tree has fourteen.
BASELINE = """
import altair as alt, ipywidgets as ui, pandas as pd, factorscope as fs
alt.JupyterChart.enable_offline()
whole = fs.ackwards(fs.datasets.bfi(), 6).chart()
tree = whole.to_dict()["datasets"]
nodes, edges = pd.DataFrame(tree["nodes"]), pd.DataFrame(tree["edges"])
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
  setTimeout(() => reject(new Error("no paint")), 20000);
  const start = performance.now();
  if (control.tagName === "SELECT") {
    control.selectedIndex += key === "ArrowRight" ? 1 : -1;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else if (control.matches(".noUi-handle")) {
    control.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  } else if (control.tagName === "TD") {
    const code = key === "ArrowRight" ? "0" : "?";
    control.dispatchEvent(new KeyboardEvent("keydown", { key: code, bubbles: true }));
  } else control.click();
})"""
REPEATS = 8
FRESH = "wb._runner.cache.clear(); wb.hierarchy"

PINNED = "wb.models or (wb.pin('level'), wb.pin_variant('one-factor'))"

# Name: panel, chart, control, Python run before a gesture, required speed-up.
CASES = {
    "edge cut": ("Hierarchy", "hierarchy", "edge_cut", "", 5),
    "redundancy": ("Hierarchy", "hierarchy", "redundancy", "wb.redundancy = .99", 2.5),
    "cached k": ("Hierarchy", "hierarchy", "k_range", "", 2.5),
    "new k": ("Hierarchy", "hierarchy", "k_range", FRESH, 1),
    "hide pruned": ("Hierarchy", "hierarchy", "hide_pruned", "wb.redundancy = .9", 1),
    "method": ("Hierarchy", "hierarchy", "method", FRESH, 1),
    "correlations": ("Hierarchy", "hierarchy", "cor", FRESH, 1),
    "bootstrap": ("Hierarchy", "hierarchy", "bootstrap", FRESH, 1),
    "replication threshold": ("Replication", "replication", "replication_threshold", "", 1),
    "splits": ("Replication", "replication", "n_splits", "", 1),
    "new k, first splits": ("Replication", "replication", "k_range", FRESH, 1),
    "criteria up to k": ("How many", "retention", "retention_k", "", 1),
    "rotation": ("Loadings", "loadings", "efa_rotation", FRESH, 1),
    "top share": ("Subjects", "subjects", "top_share", "", 1),
    "PIP threshold": ("Design", "design", "pip_threshold", "", 1),
    "Q cell": ("Design", "design", "grid", FRESH, 1),
    "selected model": ("Compare", "nesting", "selected_model", PINNED, 1),
}
DATA = {
    "bfi": ("fs.datasets.bfi()", 6, list(CASES)),
    "sim18": ("fs.simulate(cross_loading=0.3, phi=0.5)", 3, ["Q cell"]),
    "155 items": (
        "fs.simulate(3000, n_factors=5, items_per_factor=31, phi=0.3, categories=5)",
        5,
        [
            "edge cut",
            "redundancy",
            "new k",
            "replication threshold",
            "rotation",
            "top share",
            "Q cell",
        ],
    ),
}


def timings(control, watched, between):
    times = []
    for i in range(REPEATS + 2):
        between(i)
        times.append(control.evaluate(GESTURE, [watched, "ArrowLeft" if i % 2 else "ArrowRight"]))
    return np.percentile(times[2:], [50, 95])


def baseline(browser, server, minimal):
    nb = Notebook(browser, server, [f"MINIMAL = {minimal}{BASELINE}"]).run_all()
    nb.page.wait_for_selector(".baseline .vega-embed :is(svg g, canvas)", state="attached")
    handle = nb.page.locator(".baseline .noUi-handle")
    result = timings(handle, ".baseline .vega-embed", lambda _: nb.page.wait_for_timeout(400))
    nb.close()
    return result


def measure(nb, k, panel, chart, setting, before):
    bench = nb.bench()
    nb.python("0", f"wb.panel = {panel!r}; wb.k_range = (1, {k}); {before * (before == PINNED)}")
    if setting == "selected_model":
        nb.python("0", "wb.selected_model = next(iter(wb.models))")

    def between(i):
        if before == FRESH or (before and not i % 2):
            nb.python("0", before)
        bench.settle()

    kinds = "tr:nth-child(4) td" if setting == "grid" else ":is(.noUi-handle, select, input)"
    control = bench.settle().find(f".fs-{setting} {kinds}").last
    return timings(control, f".fs-chart[data-chart='{chart}']", between)


def run(only):
    with TemporaryDirectory() as folder, Server(folder).lab() as server, chromium() as browser:
        header("Data", "Control", "Median (ms)", "95th percentile", "Against baseline")
        base, minimal = (baseline(browser, server, minimal) for minimal in (False, True))
        line("bfi", "Baseline: JupyterChart, the same tree", *base.round().astype(int), "")
        line("bfi", "JupyterChart, a minimal chart", *minimal.round().astype(int), "")
        for data, (source, k, names) in DATA.items():
            if names := [name for name in names if re.search(only, f"{data} {name}")]:
                nb = Notebook(
                    browser, server, [f"import factorscope as fs\nwb = fs.explore({source})\nwb"]
                ).run_all()
                for name in names:
                    *case, target = CASES[name]
                    ours = measure(nb, k, *case)
                    missed = f", under {target}x" * bool(
                        data != "155 items" and base[0] < target * ours[0]
                    )
                    line(data, name, *ours.round().astype(int), f"{base[0] / ours[0]:.1f}x{missed}")
                nb.close()
